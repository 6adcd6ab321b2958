package html5

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// rawTextElement inserts an element whose content is not markup, with that
// content. It stands for the standard's "text" insertion mode, and the
// tokenizer's RCDATA, RAWTEXT and script data states.
func (p *parser) rawTextElement() {
	t := p.token.tag
	element := p.insertEmptyElement()
	start := p.pos
	var end int
	if t.atom == atom.Script {
		end = scriptEnd(p.input, start)
	} else {
		end = rawTextEnd(p.input, start, t.name)
	}

	text := p.input[start:end]
	switch t.atom {
	case atom.Title:
		text = p.decode(start, end, false)
	case atom.Textarea:
		text = strings.TrimPrefix(p.decode(start, end, false), "\n")
	case atom.Noscript:
		p.noscripts = append(p.noscripts, element)
	}
	p.addText(location{parent: element}, p.replaceNUL(text, replacementCharacter))

	if p.pos = end; end < len(p.input) {
		// The end tag is read only to pass it. If the input cuts it short, the
		// main loop must still find the end of the file for itself.
		p.readTag(endTagToken, end+len("</"))
		p.token.kind = endTagToken
	}
}

// hasTag reports whether s begins with the opening, "<" or "</", and the whole name.
func hasTag(s, opening, name string) bool {
	n := len(opening) + len(name)
	return len(s) > n && s[:len(opening)] == opening && hasPrefixFold(s[len(opening):], name) && byteClasses[s[n]]&endsTagName != 0
}

// rawTextEnd finds the end tag from i on, or the end of s.
func rawTextEnd(s string, i int, name string) int {
	for i = indexFrom(s, i, '<'); i < len(s) && !hasTag(s[i:], "</", name); {
		i = indexFrom(s, i+1, '<')
	}
	return i
}

// scriptEnd is rawTextEnd for a script. There "<!--" starts an escape, inside
// which "<script>" starts a double escape that hides the next "</script>".
func scriptEnd(s string, i int) int {
	var escaped, doubleEscaped bool
	for ; ; i++ {
		from := i
		if i = indexFrom(s, i, '<'); i+1 >= len(s) {
			return len(s)
		}
		if escaped && strings.Contains(s[from:i], "-->") {
			escaped, doubleEscaped = false, false
		}
		switch rest := s[i:]; {
		case rest[1] == '/' && hasTag(rest, "</", "script"):
			if !doubleEscaped {
				return i
			}
			doubleEscaped = false
		case escaped:
			doubleEscaped = doubleEscaped || hasTag(rest, "<", "script")
		default:
			escaped = strings.HasPrefix(rest, "<!--")
		}
	}
}

// readPlainText reads all that is left, as the PLAINTEXT state does.
func (z *tokenizer) readPlainText() string {
	text := z.input[z.pos:]
	z.pos = len(z.input)
	return z.replaceNUL(text, replacementCharacter)
}
