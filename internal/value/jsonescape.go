package value

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// isStandardEscape reports whether JSON allows text after a backslash.
func isStandardEscape(text []byte) bool {
	if len(text) > 0 && text[0] == 'u' {
		_, ok := hexRune(text[1:], 4)
		return ok
	}
	return len(text) > 0 && strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
}

func hexRune(text []byte, digits int) (rune, bool) {
	if digits < 0 || len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[:digits]), 16, 31)
	return rune(n), err == nil
}

// appendUnescaped adds the text between a string's quotes, with the escapes of JSON and JavaScript replaced.
func appendUnescaped(b, text []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(text, []byte(`\`))
		if b = append(b, plain...); !found {
			return b
		}
		c, size := escaped(rest)
		if c >= 0 {
			b = utf8.AppendRune(b, c)
		}
		text = rest[size:]
	}
}

// escaped reads what follows a backslash, and gives -1 if it stands for nothing. Before a
// letter or digit that is no escape the backslash stays, as its writer meant in C:\dir or \d+.
func escaped(text []byte) (c rune, size int) {
	if i := strings.IndexByte("nrtbfv", text[0]); i >= 0 {
		return rune("\n\r\t\b\f\v"[i]), 1
	}
	switch c, size = utf8.DecodeRune(text); {
	case c == 'u':
		return unicodeEscape(text)
	case c == 'x':
		if code, ok := hexRune(text[1:], 2); ok {
			return code, 3
		}
	case bytes.HasPrefix(text, []byte("\r\n")):
		return -1, 2
	case c == '\n', c == '\r':
		return -1, 1
	case !unicode.IsLetter(c) && !unicode.IsDigit(c):
		return c, size
	}
	return '\\', 0
}

func unicodeEscape(text []byte) (c rune, size int) {
	if braced, ok := bytes.CutPrefix(text, []byte("u{")); ok {
		digits := bytes.IndexByte(braced[:min(len(braced), 7)], '}')
		if c, ok := hexRune(braced, digits); ok {
			return c, len("u{}") + digits
		}
	}
	c, ok := hexRune(text[1:], 4)
	if !ok {
		return '\\', 0
	}
	if next, ok := bytes.CutPrefix(text[5:], []byte(`\u`)); ok && utf16.IsSurrogate(c) {
		low, _ := hexRune(next, 4)
		if pair := utf16.DecodeRune(c, low); pair != utf8.RuneError {
			return pair, len(`uD83D\uDE00`)
		}
	}
	return c, len("u0041")
}
