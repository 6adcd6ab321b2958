package web

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// Refresh gives the absolute URL that a 2xx response sends a browser to at once, by a Refresh header
// or a <meta> outside noscript. It gives "" for a refresh that waits, reloads the page, or opens an app.
// encoding is the spec's, if it sets one.
func (r *Response) Refresh(encoding string) string {
	if !IsSuccess(r.Status) || r.Rendered {
		return ""
	}
	content, base, pageEncoding := r.Header.Get("Refresh"), r.URL, ""
	if content == "" {
		if !r.MayBeHTML() || lastRefresh(r.Body) == 0 {
			return ""
		}
		text, err := Decode(r, encoding)
		if err != nil {
			text.UTF8 = r.Body // a stub often declares no encoding, and its address seldom needs one
		}
		var href string
		content, href = metaRefresh(text.UTF8)
		if abs, err := Resolve(base, href, text.Encoding); err == nil {
			base, pageEncoding = abs, text.Encoding
		}
	}
	link := immediateTarget(content)
	if link == "" {
		return ""
	}
	abs, err := Resolve(base, link, pageEncoding)
	if abs = WithoutFragment(abs); err != nil || abs == r.URL || !Split(abs).IsHTTP() && (!IsSaved(abs) || !IsSaved(r.URL)) {
		return ""
	}
	return abs
}

// MayBeHTML reports whether the response is sent as HTML, or has no type and does not look like anything else.
func (r *Response) MayBeHTML() bool {
	kind := r.MediaType()
	if kind == "" {
		return len(r.Body) == 0 || strings.HasPrefix(http.DetectContentType(r.Body), "text/html") || bytes.HasPrefix(r.Body, []byte("<meta"))
	}
	return strings.Contains(kind, "html")
}

// lastRefresh gives an offset inside the last "equiv" that "refresh" follows, or 0. That is far quicker
// than reading tags. Every page is searched, so it goes by their rarest letter.
func lastRefresh(body []byte) (last int) {
	for _, q := range []byte("qQ") {
		for rest := body; ; {
			at := bytes.IndexByte(rest, q)
			if at < 0 {
				break
			}
			if rest = rest[at+1:]; beginsWith(rest, "uiv") && beginsWith(bytes.TrimLeft(rest[len("uiv"):], "\"'= \t\r\n"), "refresh") {
				last = max(last, len(body)-len(rest))
			}
		}
	}
	return last
}

func beginsWith(text []byte, word string) bool {
	return len(text) >= len(word) && bytes.EqualFold(text[:len(word)], []byte(word))
}

// metaRefresh gives the content of a page's first refresh, and the href of a <base> before it.
// The tokenizer takes what is inside noscript for text, as a browser with scripts does.
func metaRefresh(page []byte) (content, base string) {
	z, templates := html.NewTokenizer(bytes.NewReader(page)), 0
	for left := lastRefresh(page); left > 0 && z.Next() != html.ErrorToken; {
		left -= len(z.Raw())
		switch t := z.Token(); {
		case t.Data == "template" && t.Type == html.StartTagToken:
			templates++
		case t.Data == "template" && t.Type == html.EndTagToken:
			templates = max(0, templates-1)
		case templates > 0:
		case t.Data == "base":
			base = cmp.Or(base, attributeOf(t, "href"))
		case t.Data == "meta" && strings.EqualFold(attributeOf(t, "http-equiv"), "refresh") && attributeOf(t, "content") != "":
			return attributeOf(t, "content"), base
		}
	}
	return "", ""
}

func attributeOf(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// immediateRefresh is the HTML standard's syntax, with a wait of under a second.
var immediateRefresh = regexp.MustCompile(`(?is)^\s*(?:0+(?:\.[\d.]*)?|\.[\d.]*)(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)`)

func immediateTarget(content string) string {
	m := immediateRefresh.FindStringSubmatch(content)
	if m == nil || m[1] == "" {
		return ""
	}
	link := m[1]
	if quote := link[:1]; quote == `"` || quote == "'" {
		link, _, _ = strings.Cut(link[1:], quote)
	}
	return strings.TrimSpace(link)
}
