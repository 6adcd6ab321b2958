package selector

import (
	"bytes"
	"regexp"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/xmlscan"
)

var cdataSection = regexp.MustCompile(`(?s)<!\[CDATA\[.*?\]\]>`)

// xhtmlAsHTML rewrites what the HTML parser would misread: empty-element tags
// such as <script/>, CDATA sections and declared entities. The page then has the
// tree of its HTML twin, and need not be well formed.
func xhtmlAsHTML(data []byte) ([]byte, error) {
	text, err := xmlscan.ExpandEntities(string(data))
	if err != nil {
		return nil, err
	}
	data = []byte(text)
	// The tokenizer would end a doctype at the first > of its declarations.
	_, start, _ := rootElement(data)
	out := append(make([]byte, 0, len(data)+len(data)/8), "<!DOCTYPE html>"...)
	z, inCode := html.NewTokenizer(bytes.NewReader(data[start:])), false
	z.AllowCDATA(true)
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		raw := z.Raw()
		if kind == html.TextToken && !inCode && bytes.Contains(raw, []byte("<![CDATA[")) {
			raw = cdataSection.ReplaceAllFunc(raw, func(section []byte) []byte {
				return []byte(html.EscapeString(string(section[len("<![CDATA[") : len(section)-len("]]>")])))
			})
		}
		out = append(out, raw...)
		if inCode = false; kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := z.TagName()
		tag := atom.Lookup(name)
		inCode = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
		if kind == html.SelfClosingTagToken || tag == atom.Noscript {
			z.NextIsNotRawText()
		}
		// HTML ignores the end tag of a void element, except that it reads </br> as <br>.
		if kind == html.SelfClosingTagToken && tag != atom.Br {
			out = append(append(append(out[:len(out)-len("/>")], "></"...), name...), '>')
		}
	}
	return out, nil
}
