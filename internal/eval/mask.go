package eval

import (
	"encoding/binary"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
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
	func(s string) string { b := appendJSONString(nil, s); return string(b[1 : len(b)-1]) },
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

// spelling is one form of a variable's value.
type spelling struct {
	name string
	form int
	text string
}

func (s spelling) label() string {
	if s.name == "" {
		return "[secret]"
	}
	return "[env." + s.name + "]"
}

func spell(name, value string) []spelling {
	if len(value) < minSecret {
		return nil
	}
	var spellings []spelling
	for i, form := range forms {
		text := form(value)
		if len(text) >= minSecret && !slices.ContainsFunc(spellings, func(s spelling) bool { return s.text == text }) {
			spellings = append(spellings, spelling{name, i, text})
		}
	}
	return spellings
}

// Mask writes values for the queue, with a reference wherever text holds an env
// value. References lie outside the text, so no site can forge one. A Reader
// puts back the values of its own environment. The nil Mask hides nothing.
type Mask struct{ spellings []spelling }

// AppendString is AppendValue for a string.
func (m *Mask) AppendString(b []byte, s string) []byte {
	if m == nil {
		return appendBytes(append(b, tagString), s)
	}
	return appendMasked(b, s, m.spellings)
}

// appendMasked writes the pieces around one spelling, which may hold later ones.
func appendMasked(b []byte, s string, spellings []spelling) []byte {
	for i, sp := range spellings {
		if !strings.Contains(s, sp.text) {
			continue
		}
		pieces := strings.Split(s, sp.text)
		b = append(appendBytes(append(b, tagMasked), sp.name), byte(sp.form))
		b = binary.AppendUvarint(b, uint64(len(pieces)))
		for _, piece := range pieces {
			b = appendMasked(b, piece, spellings[i+1:])
		}
		return b
	}
	return appendBytes(append(b, tagString), s)
}

func (r *Reader) masked() string {
	name, form := r.bytes(), int(r.Take(1)[0])
	value, set := r.Globals.env(name)
	switch {
	case r.Err != nil || form >= len(forms):
		r.Fail(errDamaged)
		return ""
	case !set || !r.Globals.isNamed(name):
		r.Fail(&UnsetError{name})
		return ""
	}
	var pieces []string
	for n := r.Count(); n > 0 && r.Err == nil; n-- {
		pieces = append(pieces, r.Text())
	}
	return strings.Join(pieces, forms[form](value))
}

// isNamed keeps stored data from reading a variable that the spec does not.
func (g *Globals) isNamed(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, ok := g.named[name]
	return ok
}
