package secret

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"crawlrun/internal/value"
)

// escaped finds a secret in JSON or HTML. Each encoder escapes a different set
// of characters, so no list of whole spellings would do.
type escaped struct {
	plain value.Reference
	// pattern is compiled at its first use, which most runs never come to.
	pattern func() *regexp.Regexp
}

var entities = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\'': "&apos;"}

func newEscaped(s value.Reference) escaped {
	var pattern strings.Builder
	for _, r := range s.Text {
		if r < utf8.RuneSelf && Escape(string(r)) == string(r) {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
			continue
		}
		var units string
		for _, unit := range utf16.AppendRune(nil, r) {
			units += fmt.Sprintf(`\\+u%04x`, unit)
		}
		if entity, ok := entities[r]; ok {
			units += "|" + entity
		}
		// JSON inside JSON has several backslashes.
		fmt.Fprintf(&pattern, `(?:(?i:%s|&#0*%d;|&#x0*%[2]x;)|\\*%s)`, units, r, regexp.QuoteMeta(string(r)))
	}
	return escaped{s, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern.String()) })}
}

func hideEscaped(s string, secrets []escaped) string {
	if mayBeEscaped(s) {
		for _, e := range secrets {
			s = e.hide(s)
		}
	}
	return s
}

// mayBeEscaped keeps the patterns, which are slow, away from URLs and most messages.
func mayBeEscaped(s string) bool {
	return strings.Contains(s, `\`) || strings.Contains(s, "&") && strings.Contains(s, ";")
}

// hide leaves the plain spelling, which may be part of a longer secret's.
func (e escaped) hide(s string) string {
	return e.pattern().ReplaceAllStringFunc(s, func(found string) string {
		if found == e.plain.Text {
			return found
		}
		return label(e.plain)
	})
}
