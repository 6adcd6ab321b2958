package specedit

import (
	"errors"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	bom   = "\ufeff"
	blank = " \t\r\n"
)

// source is YAML text and its tree. The parser says where a node begins; where it ends is worked out here.
type source struct {
	text string
	root *yaml.Node
	// lines has the offset at which each line begins.
	lines []int
}

func parse(text string) (*source, error) {
	body := strings.TrimPrefix(text, bom)
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(body), &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is not a map of keys")
	}
	s := &source{text: text, root: doc.Content[0], lines: []int{len(text) - len(body)}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && s.at(i+1) != '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	return s, nil
}

// at gives 0 past the end.
func (s *source) at(i int) byte {
	if i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

// skip gives the first offset from i on whose byte is not in set, and until the first whose byte is.
func (s *source) skip(i int, set string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[i:], set))
}

func (s *source) until(i int, set string) int {
	if n := strings.IndexAny(s.text[i:], set); n >= 0 {
		return i + n
	}
	return len(s.text)
}

func (s *source) lineEnd(i int) int { return s.until(i, "\r\n") }

func (s *source) lineStart(i int) int {
	return max(strings.LastIndexAny(s.text[:i], "\r\n")+1, s.lines[0])
}

// nextLine gives the start of the line after the one that i is on.
func (s *source) nextLine(i int) int {
	if i = s.lineEnd(i); strings.HasPrefix(s.text[i:], "\r\n") {
		i++
	}
	return min(i+1, len(s.text))
}

func (s *source) column(i int) int { return i - s.lineStart(i) }

// token gives the first offset from i on that is neither white space nor in a comment.
func (s *source) token(i int) int {
	for i = s.skip(i, blank); s.at(i) == '#'; {
		i = s.skip(s.lineEnd(i), blank)
	}
	return i
}

// start gives the offset of a node, after its anchor and tag.
func (s *source) start(n *yaml.Node) int {
	if n.Line > len(s.lines) {
		return len(s.text)
	}
	i := s.lines[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[i:])
		i += size
	}
	for !isEmpty(n) && (s.at(i) == '&' || s.at(i) == '!') {
		i = s.token(s.until(i, blank))
	}
	return i
}

// isEmpty is true of the value of a key that has nothing after its colon.
func isEmpty(n *yaml.Node) bool { return n.Tag == "!!null" && n.Value == "" }

// end gives the offset after a node's last character.
func (s *source) end(n *yaml.Node) int {
	i := s.start(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return i + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n, i)
	case isBlock(n):
		return s.end(last(n))
	case len(n.Content) == 0:
		i++
	default:
		i = s.end(last(n))
	}
	if i = s.token(i); s.at(i) == ',' {
		i = s.token(i + 1)
	}
	return min(i+1, len(s.text))
}

func last(n *yaml.Node) *yaml.Node { return n.Content[len(n.Content)-1] }

func (s *source) scalarEnd(n *yaml.Node, i int) int {
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		quote := s.at(i)
		for i++; i < len(s.text); i++ {
			if c := s.at(i); quote == '"' && c == '\\' || quote == '\'' && c == quote && s.at(i+1) == quote {
				i++
			} else if c == quote {
				return i + 1
			}
		}
		return len(s.text)
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		i = s.lineEnd(i)
	}
	// Text with no quotes has no escapes, so only its white space differs from the source.
	for _, word := range strings.FieldsFunc(n.Value, func(r rune) bool { return strings.ContainsRune(blank, r) }) {
		i = min(s.skip(i, blank)+len(word), len(s.text))
	}
	return i
}

// lineBreak is the one that the first line ends in.
func (s *source) lineBreak() string {
	if len(s.lines) == 1 {
		return "\n"
	}
	return s.text[s.lineEnd(0):s.lines[1]]
}

// step is the file's indentation of a map inside a map.
func (s *source) step() int {
	for _, n := range s.root.Content {
		if n.Kind == yaml.MappingNode && isBlock(n) {
			return max(n.Content[0].Column-s.root.Content[0].Column, 1)
		}
	}
	return 2
}
