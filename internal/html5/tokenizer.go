package html5

import (
	"strings"

	"golang.org/x/net/html"
)

// tokenizer reads a token at a time. It has the whole input, so it searches for
// the end of each token where the standard steps through states, and the text
// of a token is a part of the input unless something in it must change.
type tokenizer struct {
	input string
	pos   int
	token token
	// ampersand is the first at or after the text last decoded, or the input's length.
	ampersand int
	hasNUL    bool
	// nodesLeft counts down for each node and attribute. Below zero, parsing stops.
	nodesLeft int

	attributes slab[html.Attribute]
	rewritten  textSlab
	references referenceCache
}

func (z *tokenizer) start(text string) {
	z.input, z.pos, z.ampersand = normalizeNewlines(text), 0, -1
	z.hasNUL = strings.IndexByte(text, 0) >= 0
}

func (z *tokenizer) recycle() {
	z.attributes.recycle()
	*z = tokenizer{attributes: z.attributes, references: z.references}
}

func normalizeNewlines(text string) string {
	end := indexFrom(text, 0, '\r')
	if end == len(text) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for start := 0; ; end = indexFrom(text, start, '\r') {
		b.WriteString(text[start:end])
		if end == len(text) {
			return b.String()
		}
		if start = end + 1; start == len(text) || text[start] != '\n' {
			b.WriteByte('\n')
		}
	}
}

func (z *tokenizer) replaceNUL(s, with string) string {
	if !z.hasNUL {
		return s
	}
	return strings.ReplaceAll(s, "\x00", with)
}

// readToken reads in the data state.
func (p *parser) readToken() {
	for strings.HasPrefix(p.input[p.pos:], "</>") {
		p.pos += len("</>")
	}
	switch rest := p.input[p.pos:]; {
	case rest == "":
		p.token.kind = endOfFileToken
	case !opensMarkup(rest):
		p.token.kind, p.token.text = textToken, p.readText()
	case isLetter(rest[1]):
		p.readTag(startTagToken, p.pos+len("<"))
	case rest[1] == '/' && isLetter(rest[2]):
		p.readTag(endTagToken, p.pos+len("</"))
	case rest[1] == '?':
		p.readToClosingBracket(commentToken, len("<"))
	case strings.HasPrefix(rest, "<!--"):
		p.readComment()
	case hasPrefixFold(rest, "<!doctype"):
		p.readToClosingBracket(doctypeToken, len("<!doctype"))
	case strings.HasPrefix(rest, "<![CDATA[") && p.adjustedCurrentTag().is(foreign):
		p.readCDATA()
	default:
		p.readToClosingBracket(commentToken, len("<!"))
	}
}

// opensMarkup reports whether s begins with anything but text.
func opensMarkup(s string) bool {
	return len(s) > 1 && s[0] == '<' && (isLetter(s[1]) || s[1] == '/' && len(s) > 2 || s[1] == '!' || s[1] == '?')
}

// readText reads at least one byte, and stops at markup.
func (z *tokenizer) readText() string {
	start := z.pos
	end := indexFrom(z.input, start+1, '<')
	for end < len(z.input) && !opensMarkup(z.input[end:]) {
		end = indexFrom(z.input, end+1, '<')
	}
	z.pos = end
	return z.decode(start, end, false)
}

// readToClosingBracket reads a doctype or a bogus comment, past its opening.
func (z *tokenizer) readToClosingBracket(kind tokenKind, opening int) {
	end := indexFrom(z.input, z.pos+opening, '>')
	z.token.kind, z.token.text = kind, z.replaceNUL(z.input[z.pos+opening:end], replacementCharacter)
	z.pos = min(end+1, len(z.input))
}

func (z *tokenizer) readComment() {
	rest := z.input[z.pos+len("<!--"):]
	text, after := cutComment(rest)
	z.token.kind, z.token.text = commentToken, z.replaceNUL(text, replacementCharacter)
	z.pos = len(z.input) - len(after)
}

// cutComment splits what follows "<!--" at the comment's end.
func cutComment(s string) (text, after string) {
	for end := indexFrom(s, 0, '>'); end < len(s); end = indexFrom(s, end+1, '>') {
		switch text = s[:end]; {
		case text == "", text == "-":
			return "", s[end+1:]
		case strings.HasSuffix(text, "--"):
			return text[:end-len("--")], s[end+1:]
		case strings.HasSuffix(text, "--!"):
			return text[:end-len("--!")], s[end+1:]
		}
	}
	for _, unfinished := range []string{"--!", "--", "-"} {
		if text, ok := strings.CutSuffix(s, unfinished); ok {
			return text, ""
		}
	}
	return s, ""
}

// readCDATA may give an empty text token, which changes nothing.
func (z *tokenizer) readCDATA() {
	text, after, _ := strings.Cut(z.input[z.pos+len("<![CDATA["):], "]]>")
	z.token.kind, z.token.text = textToken, text
	z.pos = len(z.input) - len(after)
}

// readTag reads a tag whose name begins at i. One that the input cuts short is dropped.
func (p *parser) readTag(kind tokenKind, i int) {
	name, i := p.readName(i, endsTagName)
	t := &p.token
	if t.tag = knownTag(name); t.tag == nil {
		t.tag = p.pageTag("", name)
	}
	t.kind, t.selfClosing, t.attributes = kind, false, nil
	if i < len(p.input) && p.input[i] != '>' {
		i = p.readAttributes(i)
	}
	if i >= len(p.input) {
		t.kind, p.pos = endOfFileToken, len(p.input)
		return
	}
	p.pos = i + 1
}

// readName reads at least one byte, and gives the name in lower case.
func (z *tokenizer) readName(start int, ends byteClass) (name string, end int) {
	input := z.input
	seen := byteClasses[input[start]]
	for end = start + 1; end < len(input); end++ {
		class := byteClasses[input[end]]
		if class&ends != 0 {
			break
		}
		seen |= class
	}
	if seen&changesInName != 0 {
		return z.lowerName(input[start:end]), end
	}
	return input[start:end], end
}

func (z *tokenizer) lowerName(name string) string {
	start := z.rewritten.begin(len(name))
	for i := range len(name) {
		z.rewritten.WriteByte(toLower(name[i]))
	}
	return z.replaceNUL(z.rewritten.since(start), replacementCharacter)
}

// readAttributes returns the index of the tag's ">", or one past the input.
func (z *tokenizer) readAttributes(i int) int {
	input, list := z.input, z.attributes.spare()
	var keys map[string]bool
	for z.nodesLeft >= 0 {
		if i = skipSpace(input, i); i >= len(input) || input[i] == '>' {
			break
		}
		if input[i] == '/' {
			i++
			z.token.selfClosing = i < len(input) && input[i] == '>'
			continue
		}
		var key, value string
		key, i = z.readName(i, endsAttributeName)
		if i = skipSpace(input, i); i < len(input) && input[i] == '=' {
			value, i = z.readValue(skipSpace(input, i+1))
		}
		if len(list) < fewAttributes {
			if hasAttribute(list, key) {
				continue
			}
		} else if keys = keysOf(list, keys); keys[key] {
			continue
		}
		list = append(list, html.Attribute{Key: key, Val: value})
		z.nodesLeft--
	}
	if len(list) > 0 {
		z.token.attributes = z.attributes.keep(list)
	}
	return i
}

// fewAttributes is how many are quicker to search for a repeated key than to index.
const fewAttributes = 32

func hasAttribute(list []html.Attribute, key string) bool {
	for i := range list {
		if list[i].Key == key {
			return true
		}
	}
	return false
}

// keysOf brings the set of a growing list's keys up to date.
func keysOf(list []html.Attribute, keys map[string]bool) map[string]bool {
	if keys == nil {
		keys = map[string]bool{}
	}
	for _, a := range list[len(keys):] {
		keys[a.Key] = true
	}
	return keys
}

func (z *tokenizer) readValue(start int) (value string, next int) {
	input, end := z.input, start
	if start < len(input) && (input[start] == '"' || input[start] == '\'') {
		end = indexFrom(input, start+1, input[start])
		start, next = start+1, end+1
	} else {
		for end < len(input) && byteClasses[input[end]]&endsUnquotedValue == 0 {
			end++
		}
		next = end
	}
	return z.replaceNUL(z.decode(start, end, true), replacementCharacter), next
}
