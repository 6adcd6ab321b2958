package request

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"crawlrun/internal/web"
)

// formStyle is how a page's form asks to be sent. It is zero for a form that the spec writes.
type formStyle struct{ kind, charset string }

var lineBreaks = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")

// takeForm gives r the method and the values of a page's form, for the template's own to be laid over.
func (t *Template) takeForm(r *Request, from From) {
	form := from.Form
	r.style, r.bodyKind, r.method = formStyle{form.Type, form.CharsetOn(from.PageEncoding)}, formBody, http.MethodPost
	if !form.IsPost {
		// A browser drops the action's own query.
		r.address, _, _ = strings.Cut(web.WithoutFragment(r.address), "?")
		r.method = http.MethodGet
	}
	entries := form.Entries
	// A spec that names a button, or the control that posts back, has said what is clicked.
	if form.Buttons == nil || !slices.ContainsFunc(t.body, func(p pieceTemplate) bool {
		return p.name == web.EventTarget || p.name != "" && slices.Contains(form.Buttons, strings.TrimSuffix(p.name, ".x"))
	}) {
		entries = slices.Concat(entries[:form.ClickedAt], form.Clicked, entries[form.ClickedAt:])
	}
	r.body = make([]piece, len(entries))
	for i, e := range entries {
		if e.Name == "_charset_" && e.Value == "" {
			e.Value = strings.ToUpper(r.formCharset())
		}
		r.body[i] = piece{name: e.Name, value: lineBreaks.Replace(e.Value), raw: e.IsFile}
	}
}

// formCharset is the encoding that the request's query and form are sent in.
func (r *Request) formCharset() string { return cmp.Or(r.Encoding, r.style.charset) }

// fileInputs names the entries of the form that stand for a file.
func (r *Request) fileInputs() (names []string) {
	for _, p := range r.body {
		if p.raw && p.kind == fixedPiece && p.value == "" {
			names = append(names, p.name)
		}
	}
	return names
}
