package xmlscan

import (
	"encoding/binary"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func isControl(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }

// withoutControls makes each line end a \n, as XML does, and each control character a space.
func withoutControls(text string) string {
	var clean []byte
	done := 0
	for i := 0; i < len(text); i++ {
		const ones, highs = 0x0101010101010101, 0x8080808080808080
		for ; i+8 < len(text); i += 8 {
			if w := binary.LittleEndian.Uint64([]byte(text[i : i+8])); (w-ones*' ')&^w&highs != 0 {
				break
			}
		}
		for end := min(i+8, len(text)-1); i < end && text[i] >= ' '; {
			i++
		}
		c := text[i]
		if c != '\r' && !isControl(rune(c)) {
			continue
		}
		if clean == nil {
			clean = make([]byte, 0, len(text))
		}
		switch clean, done = append(clean, text[done:i]...), i+1; {
		case c != '\r':
			clean = append(clean, ' ')
		case byteAt(text, i+1) != '\n':
			clean = append(clean, '\n')
		}
	}
	if clean == nil {
		return text
	}
	return string(append(clean, text[done:]...))
}

func unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	return string(appendUnescaped(make([]byte, 0, 256), text))
}

// appendUnescaped replaces the references of XML and HTML. One without its semicolon is text, as in ?a=1&copy=2.
func appendUnescaped(b []byte, text string) []byte {
	for {
		i := strings.IndexByte(text, '&')
		if i < 0 {
			return append(b, text...)
		}
		b, text = append(b, text[:i]...), text[i:]
		ref := reference(text)
		switch text = text[len(ref):]; ref {
		case "&lt;":
			b = append(b, '<')
		case "&gt;":
			b = append(b, '>')
		case "&amp;", "&":
			b = append(b, '&')
		case "&quot;":
			b = append(b, '"')
		default:
			c, isNumber := character(ref)
			if !isNumber {
				b = append(b, htmlEntity(ref)...)
				break
			}
			// Some writers give a character beyond 16 bits as its two halves.
			if utf16.IsSurrogate(c) && strings.HasPrefix(text, "&#") {
				if low, _ := character(reference(text)); utf16.DecodeRune(c, low) != utf8.RuneError {
					c, text = utf16.DecodeRune(c, low), text[len(reference(text)):]
				}
			}
			b = utf8.AppendRune(b, c)
		}
	}
}

// reference is the reference that text begins with, or if there is none, just its &.
func reference(text string) string {
	start := 1
	if byteAt(text, 1) == '#' {
		start++
	}
	if end := nameEnd(text, start); end > start && byteAt(text, end) == ';' {
		return text[:end+1]
	}
	return text[:1]
}

// character reads a reference such as &#233; or &#xE9;.
func character(ref string) (rune, bool) {
	digits, ok := strings.CutPrefix(ref, "&#")
	if !ok {
		return 0, false
	}
	base := 10
	if digits[0]|0x20 == 'x' {
		digits, base = digits[1:], 16
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(digits, ";"), base, 21)
	if isControl(rune(n)) || n == 0xFFFE || n == 0xFFFF {
		n = ' '
	}
	return rune(n), err == nil
}

// htmlEntity leaves an unknown name as it is. The library would read the start of &notice; as &not.
func htmlEntity(ref string) string {
	if text := html.UnescapeString(ref); ref[1] != '#' && (len(text) == 1 || !strings.HasSuffix(text, ";")) {
		return text
	}
	return ref
}
