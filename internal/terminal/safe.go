// Package terminal writes logs and a live status line.
//
// Nothing that it writes can move the cursor, recolour the screen, reorder a
// line or forge one, whatever a site or a row put in the text. Secrets are
// removed before text is escaped, since an escaped secret would not be recognised.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s as one line in which control characters, direction overrides
// and bytes that are not UTF-8 are spelled out, as in \n, \x1b and \u202e.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// isControl reports whether a terminal would obey r instead of showing it.
func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
