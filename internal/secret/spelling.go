package secret

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// forms are the ways in which a value turns up in other text. Their positions
// are stored, so new ones go at the end.
var forms = []func(string) string{
	func(s string) string { return s },
	url.QueryEscape,
	Escape,
	url.PathEscape,
	func(s string) string { return escapeSome(s, "\"#<>'") },
	func(s string) string { return escapeSome(s, "\"#<>?^`{}") },
	func(s string) string { return strings.ReplaceAll(Escape(s), "%2F", "/") },
	func(s string) string { return anyEscape.ReplaceAllStringFunc(url.QueryEscape(s), strings.ToLower) },
	func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
	func(s string) string { b := value.AppendJSON(nil, s); return string(b[1 : len(b)-1]) },
	html.EscapeString,
	passwordOf,
	func(s string) string { return strings.ReplaceAll(s, "/", `\/`) },
}

// passwordOf finds the part of a URL that relative links inherit without the rest.
func passwordOf(s string) string {
	if m := urlPassword.FindStringSubmatch(s); m != nil {
		return escapeSome(m[1], "\"<>^`{}:;=@[]|")
	}
	return ""
}

var (
	anyEscape   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	urlPassword = regexp.MustCompile(`^\w+://[^/?#:]*:([^/?#]*)@`)
)

// Escape percent-encodes all but the characters that mean nothing in a URL.
func Escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// escapeSome percent-encodes as a URL parser does: special, and all that is not visible ASCII.
func escapeSome(s, special string) string {
	var out strings.Builder
	for i := range len(s) {
		if c := s[i]; c <= ' ' || c > '~' || strings.IndexByte(special, c) >= 0 {
			out.WriteString(Escape(s[i : i+1]))
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// label is what a message shows in place of a secret.
func label(s value.Reference) string {
	if s.Name == "" || strings.HasPrefix(s.Name, computedPrefix) {
		return "[secret]"
	}
	return "[env." + s.Name + "]"
}

// spell lists the distinct forms of a variable's value.
func spell(name, plain string) []value.Reference {
	if len(plain) < minSecret {
		return nil
	}
	var spellings []value.Reference
	for i, form := range forms {
		text := form(plain)
		if len(text) >= minSecret && !slices.ContainsFunc(spellings, func(s value.Reference) bool { return s.Text == text }) {
			spellings = append(spellings, value.Reference{Name: name, Form: i, Text: text})
		}
	}
	return spellings
}
