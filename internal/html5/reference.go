package html5

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"
)

// decode gives input[start:end] with its character references replaced. Calls
// come in the input's order, so one search for "&" serves all until it is passed.
func (z *tokenizer) decode(start, end int, inAttribute bool) string {
	if end <= z.ampersand {
		return z.input[start:end]
	}
	return z.decodeReferences(start, end, inAttribute)
}

func (z *tokenizer) decodeReferences(start, end int, inAttribute bool) string {
	if z.ampersand < start {
		z.ampersand = indexFrom(z.input, start, '&')
	}
	out, begun := &z.rewritten, -1
	for at := z.ampersand; at < end; at = z.ampersand {
		z.ampersand = indexFrom(z.input, at+1, '&')
		var text string
		char, size := numericReference(z.input[at:end])
		if size == 0 {
			if text, size = z.references.named(z.input[at:end], inAttribute); size == 0 {
				continue
			}
		}
		if begun < 0 {
			begun = out.begin(end - start)
		}
		out.WriteString(z.input[start:at])
		if text == "" {
			out.WriteRune(char)
		} else {
			out.WriteString(text)
		}
		start = at + size
	}
	if begun < 0 {
		return z.input[start:end]
	}
	out.WriteString(z.input[start:end])
	return out.since(begun)
}

// numericReference reads the reference that begins s. Its size is zero if there is none.
func numericReference(s string) (char rune, size int) {
	if len(s) < len("&#0") || s[1] != '#' {
		return 0, 0
	}
	base, digits := rune(10), len("&#")
	if toLower(s[digits]) == 'x' {
		base, digits = 16, len("&#x")
	}
	for size = digits; size < len(s); size++ {
		digit := rune(strings.IndexByte("0123456789abcdef"[:base], toLower(s[size])))
		if digit < 0 {
			break
		}
		char = min(char*base+digit, unicode.MaxRune+1)
	}
	if size == digits {
		return 0, 0
	}
	if size < len(s) && s[size] == ';' {
		size++
	}
	switch {
	case char == 0, !utf8.ValidRune(char):
		char = utf8.RuneError
	case 0x80 <= char && char <= 0x9F:
		if meant := charmap.Windows1252.DecodeByte(byte(char)); meant != utf8.RuneError {
			char = meant
		}
	}
	return char, size
}

// referenceCache remembers what html.UnescapeString, which has the table of
// names but allocates, made of each reference. It holds no part of any page.
type referenceCache map[string]string

// longestName is the length of "&CounterClockwiseContourIntegral".
const longestName = 32

// named reads the reference that begins s. Its size is zero if there is none.
func (c *referenceCache) named(s string, inAttribute bool) (text string, size int) {
	if strings.HasPrefix(s, "&amp;") {
		return "&", len("&amp;")
	}
	size = len("&")
	for size < min(len(s), longestName) && (isLetter(s[size]) || isDigit(s[size])) {
		size++
	}
	if size < len("&lt") || inAttribute && strings.HasPrefix(s[size:], "=") {
		return "", 0
	}
	// A whole name gives one character, or two if it ends with a semicolon.
	// More than that means that at most its start was a name, as in "&copyright".
	whole := 1
	if strings.HasPrefix(s[size:], ";") {
		size, whole = size+1, 2
	}
	text = c.unescape(s[:size])
	if text == s[:size] || inAttribute && utf8.RuneCountInString(text) > whole {
		return "", 0
	}
	return text, size
}

func (c *referenceCache) unescape(reference string) string {
	text, ok := (*c)[reference]
	if !ok {
		if len(*c) == 0 || len(*c) >= keptEntries {
			*c = referenceCache{}
		}
		reference = strings.Clone(reference)
		text = html.UnescapeString(reference)
		(*c)[reference] = text
	}
	return text
}
