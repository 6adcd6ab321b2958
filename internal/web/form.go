package web

import (
	"crypto/sha256"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
)

// Form is an HTML form at the moment that it is sent. Its lists may be shared, so nothing changes them.
type Form struct {
	// Action is as the page wrote it.
	Action string
	IsPost bool
	// Type and Charset are the form's enctype, in lower case, and its accept-charset.
	Type, Charset string
	Entries       []FormEntry
	// Clicked is what the button adds, before the entry with the index ClickedAt.
	Clicked   []FormEntry
	ClickedAt int
	// Buttons names all the form's buttons, if the one that is clicked is only the default.
	Buttons []string
}

// FormEntry is one value of a form. A file input is sent as one with no file chosen.
type FormEntry struct {
	Name, Value string
	IsFile      bool
}

// EventTarget is the entry in which ASP.NET names the control that posts back.
const EventTarget = "__EVENTTARGET"

// The types in which a form is sent.
const (
	FormURLEncoded = "application/x-www-form-urlencoded"
	FormMultipart  = "multipart/form-data"
	FormPlain      = "text/plain"
)

// CharsetOn gives the encoding that the form is sent in, from a page with the given one.
func (f *Form) CharsetOn(page string) string {
	for label := range strings.FieldsSeq(strings.ReplaceAll(f.Charset, ",", " ")) {
		if CheckEncoding(label) == nil {
			return label
		}
	}
	return page
}

var nameEscape = strings.NewReplacer("\n", "%0A", "\r", "%0D", `"`, "%22")

// FormBody writes a form in the given type, from what EncodeQuery made of it. files names its file inputs.
// The same form always gives the same body, so that dedup can compare it.
func FormBody(query, kind string, files []string) (body, contentType string) {
	if kind != FormMultipart && kind != FormPlain {
		return query, FormURLEncoded
	}
	var out strings.Builder
	parts := multipart.NewWriter(&out)
	boundary := "----crawlrunFormBoundary"
	if strings.Contains(query, boundary) {
		boundary += fmt.Sprintf("%.16x", sha256.Sum256([]byte(query)))
	}
	// The boundary and the escapes are valid, and a Builder cannot fail.
	_ = parts.SetBoundary(boundary)
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, text, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		text, _ = url.QueryUnescape(text)
		if kind == FormPlain {
			out.WriteString(name + "=" + text + "\r\n")
			continue
		}
		disposition := `form-data; name="` + nameEscape.Replace(name) + `"`
		header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
		if slices.Contains(files, name) {
			header = textproto.MIMEHeader{"Content-Disposition": {disposition + `; filename=""`}, "Content-Type": {"application/octet-stream"}}
		}
		part, _ := parts.CreatePart(header)
		_, _ = part.Write([]byte(text))
	}
	if kind == FormPlain {
		return out.String(), kind
	}
	_ = parts.Close()
	return out.String(), kind + "; boundary=" + boundary
}
