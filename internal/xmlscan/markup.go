package xmlscan

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// markup is what begins with a <.
type markup struct {
	kind markupKind
	// data is a tag's name, or the content of anything else.
	data string
	// size is its length, or for notMarkup, how far it was read.
	size int
}

type markupKind uint8

const (
	notMarkup markupKind = iota
	startTag
	emptyTag
	endTag
	comment
	cdata
	// declaration is a doctype, a part of one, or a processing instruction.
	declaration
	endOfText
)

// readMarkup reads the markup that text begins with, and appends a tag's attributes to attrs.
func readMarkup(text string, attrs []Attr) (markup, []Attr) {
	switch second := byteAt(text, 1); {
	case isNameStart(second):
		return readStartTag(text, attrs)
	case second == '/':
		end := nameEnd(text, 2)
		if i := spaceEnd(text, end); byteAt(text, i) == '>' {
			return markup{endTag, text[2:end], i + 1}, attrs
		}
	case second == '?' && isNameStart(byteAt(text, 2)):
		return readInstruction(text), attrs
	case strings.HasPrefix(text, "<![CDATA["):
		return enclosed(cdata, text, len("<![CDATA["), "]]>"), attrs
	case strings.HasPrefix(text, "<!--"):
		return enclosed(comment, text, len("<!--"), "-->"), attrs
	case second == '!' && isNameStart(byteAt(text, 2)):
		return readDeclaration(text), attrs
	}
	return markup{}, attrs
}

func enclosed(kind markupKind, text string, start int, closer string) markup {
	size := strings.Index(text[start:], closer)
	if size < 0 {
		return markup{size: len(text)}
	}
	return markup{kind, text[start : start+size], start + size + len(closer)}
}

// readInstruction stops at a tag, so that a stray <? cannot take the entries up to some later ?>.
func readInstruction(text string) markup {
	end := 1 + strings.IndexAny(text[1:], "<>")
	if end == 0 || text[end] == '<' {
		return markup{}
	}
	return markup{declaration, text[1:end], end + 1}
}

// readDeclaration ends a doctype where its [ begins. The declarations inside are then read one by one.
func readDeclaration(text string) markup {
	for i := 2; i < len(text); i++ {
		switch c := text[i]; c {
		case '>', '[':
			return markup{declaration, text[1:i], i + 1}
		case '<':
			return markup{size: i}
		case '"', '\'':
			i += 1 + strings.IndexByte(text[i+1:], c)
		}
	}
	return markup{size: len(text)}
}

func readStartTag(text string, attrs []Attr) (markup, []Attr) {
	i := nameEnd(text, 1)
	name, hasValue := text[1:i], false
	for {
		i = spaceEnd(text, i)
		switch c := byteAt(text, i); {
		case c == '>' && (hasValue || !isProse(attrs)):
			return markup{startTag, name, i + 1}, attrs
		case c == '/' && byteAt(text, i+1) == '>':
			return markup{emptyTag, name, i + 2}, attrs
		case !nameBytes[c]:
			return markup{size: i}, attrs
		}
		end := nameEnd(text, i)
		a := Attr{text[i:end], text[i:end]}
		if i = spaceEnd(text, end); byteAt(text, i) == '=' {
			a.Value, i = readValue(text, spaceEnd(text, i+1))
			hasValue = true
		}
		attrs = append(attrs, a)
	}
}

// isProse reports whether attributes without values are words, as in "x<y and y>z", and not HTML's, as in <td nowrap>.
func isProse(attrs []Attr) bool {
	return slices.ContainsFunc(attrs, func(a Attr) bool {
		return atom.Lookup([]byte(strings.ToLower(a.Name))) == 0 && !strings.EqualFold(a.Name, "nowrap")
	})
}

func readValue(text string, start int) (value string, end int) {
	if quote := byteAt(text, start); quote == '"' || quote == '\'' {
		size := strings.IndexByte(text[start+1:], quote)
		if size < 0 {
			return "", len(text)
		}
		return unescape(text[start+1 : start+1+size]), start + size + 2
	}
	end = start
	for byteAt(text, end) > ' ' && text[end] != '>' && text[end] != '<' && !strings.HasPrefix(text[end:], "/>") {
		end++
	}
	return unescape(text[start:end]), end
}

// byteAt gives 0 past the end.
func byteAt(text string, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

func isNameStart(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || c >= utf8.RuneSelf }

var nameBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = isNameStart(byte(c)) || strings.IndexByte("0123456789:.-", byte(c)) >= 0
	}
	return table
}()

func nameEnd(text string, i int) int {
	for i < len(text) && nameBytes[text[i]] {
		i++
	}
	return i
}

func spaceEnd(text string, i int) int {
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}
