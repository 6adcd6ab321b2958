package specedit

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/xslices"
)

// Value is something to write. Inside braces or brackets, every Value is written on one line.
type Value struct{ node *yaml.Node }

// Pair is a key of a map, and its value.
type Pair struct {
	Key   string
	Value Value
}

// Text is written with quotes if YAML would read it as anything else, or if the text that it replaces has them.
func Text(s string) Value { return Value{&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}} }

// Literal is Text for a key that takes placeholders, such as a URL, in which `${{` is to mean itself.
func Literal(s string) Value { return Text(Escape(s)) }

// Escape is the text of a Literal.
func Escape(s string) string { return strings.ReplaceAll(s, "${{", `${{ "${{" }}`) }

// Word is a number, true, false or null.
func Word(s string) Value {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	n.Tag = n.ShortTag()
	return Value{n}
}

// Texts is a list of texts, or the text alone if there is one, as a chain of selectors is written.
func Texts(texts ...string) Value {
	if len(texts) == 1 {
		return Text(texts[0])
	}
	return List(xslices.Map(texts, Text)...)
}

// List is written in brackets.
func List(values ...Value) Value {
	nodes := xslices.Map(values, func(v Value) *yaml.Node { return v.node })
	return Value{&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: nodes}}
}

// Map is written in braces.
func Map(pairs ...Pair) Value {
	n := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, p := range pairs {
		n.Content = append(n.Content, Text(p.Key).node, p.Value.node)
	}
	return Value{n}
}

// Block is the list or map with a line for each of its members.
func (v Value) Block() Value {
	n := *v.node
	n.Style &^= yaml.FlowStyle
	return Value{&n}
}

func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

// inline writes a node on one line. inFlow says that it stands inside braces or brackets.
func inline(n *yaml.Node, inFlow bool) string {
	var parts []string
	switch n.Kind {
	case yaml.AliasNode:
		return "*" + n.Value
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, inline(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, inline(pair[0], true)+": "+inline(pair[1], true))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	s, quoted := n.Value, n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	switch {
	case n.Tag != "!!str":
		return s
	case strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.Quote(s) // YAML has Go's escapes
	case !quoted && staysText(s, inFlow):
		return s
	case n.Style&yaml.SingleQuotedStyle != 0 || strings.ContainsAny(s, `"\`):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return `"` + s + `"`
}

// staysText asks the parser whether it reads s, with no quotes, as that text.
func staysText(s string, inFlow bool) bool {
	text := "k: " + s
	if inFlow {
		text = "{" + text + "}"
	}
	src, err := parse(text)
	// Other editors take a backslash or a last colon less kindly, and the s may be a key or follow a dash.
	return err == nil && len(src.root.Content) == 2 && same(src.root.Content[1], Text(s).node) &&
		!strings.Contains(s, `\`) && !strings.HasSuffix(s, ":") && !strings.HasPrefix(s, "-")
}

// same reports whether two trees mean the same, however they are written.
func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && (a.Kind != yaml.ScalarNode || a.Tag == b.Tag) &&
		slices.EqualFunc(a.Content, b.Content, same)
}

// Equal reports whether two values mean the same.
func (v Value) Equal(other Value) bool { return same(v.node, other.node) }

// String is the value on one line.
func (v Value) String() string { return inline(v.node, false) }
