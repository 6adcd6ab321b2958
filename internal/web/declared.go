package web

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"crawlrun/internal/xmlscan"
)

var xmlDeclaration = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"'>]*)`)

// declaredEncoding returns the label of the encoding that a response declares, or "".
// As in a browser, a label that names no encoding is no declaration.
func declaredEncoding(contentType string, body []byte) string {
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(body, bom.mark) {
			return bom.name
		}
	}
	label := charsetParameter(contentType)
	if enc, name := charset.Lookup(label); enc != nil && !isServerDefault(contentType, label, name) {
		return label
	}
	body = withoutNotice(bytes.TrimLeft(body, " \t\r\n"))
	if !isMarkup(contentType, body) {
		return ""
	}
	if label := metaCharset(body); label != "" {
		return label
	}
	if m := xmlDeclaration.FindSubmatch(body); m != nil {
		return documentLabel(string(m[1]))
	}
	return ""
}

// isServerDefault reports whether the label is the Latin-1 that servers add to any answer, on JSON, which is UTF-8.
// Latin-1 and ASCII are other names for windows-1252, but one who writes that name means it.
func isServerDefault(contentType, label, name string) bool {
	return name == "windows-1252" && !strings.Contains(label, "1252") && strings.HasSuffix(mediaType(contentType), "json")
}

// withoutNotice drops what a server has written in front of an XML declaration.
func withoutNotice(body []byte) []byte {
	head := body[:min(len(body), xmlscan.MaxNotice)]
	if len(head) < 2 || head[0] == '{' || head[0] == '[' || head[1] == '!' {
		return body
	}
	if at := bytes.Index(head, []byte("<?xml")); at > 0 {
		if root, name := xmlscan.Root(string(head)); root > at && name != "svg" && name != "html" {
			return body[at:]
		}
	}
	return body
}

// isMarkup reports whether to look for a <meta>. One that is quoted in JSON or a script must not count.
func isMarkup(contentType string, body []byte) bool {
	if len(body) == 0 || body[0] == '{' || body[0] == '[' {
		return false
	}
	return body[0] == '<' || strings.Contains(strings.ToLower(contentType), "html")
}

// charsetParameter does not use mime.ParseMediaType, which gives up if any other parameter is malformed.
func charsetParameter(contentType string) string {
	_, rest, _ := strings.Cut(strings.ToLower(contentType), "charset")
	rest, ok := strings.CutPrefix(strings.TrimSpace(rest), "=")
	if !ok {
		return ""
	}
	rest = strings.TrimLeft(rest, " \t\"'")
	if end := strings.IndexAny(rest, " \t\"';,"); end >= 0 {
		return rest[:end]
	}
	return rest
}

// documentLabel corrects a label found inside a document, as the HTML standard says. For one, a label
// that could be read as ASCII cannot be in UTF-16.
func documentLabel(label string) string {
	switch enc, name := charset.Lookup(label); {
	case enc == nil:
		return ""
	case strings.HasPrefix(name, "utf-16"):
		return utf8Name
	case name == "x-user-defined":
		return "windows-1252"
	}
	return label
}

// metaCharset finds the encoding in a <meta> before <body>. It ignores feeds, whose entries may quote HTML.
func metaCharset(body []byte) string {
	if !mentionsCharset(body) {
		return ""
	}
	mustBeHTML := bytes.HasPrefix(body, []byte("<?xml"))
	z := html.NewTokenizer(bytes.NewReader(body))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, hasAttributes := z.TagName()
		if mustBeHTML && string(name) != "html" {
			return ""
		}
		mustBeHTML = false
		switch string(name) {
		case "body", "rss", "feed":
			return ""
		case "meta":
			if label := documentLabel(metaLabel(z, hasAttributes)); label != "" {
				return label
			}
		}
	}
	return ""
}

// mentionsCharset looks for "charset=", which is far quicker than reading tags.
func mentionsCharset(body []byte) bool {
	const word = "charset"
	for {
		before, after, found := bytes.Cut(body, []byte("="))
		if !found {
			return false
		}
		before = bytes.TrimSpace(before)
		if at := len(before) - len(word); at >= 0 && bytes.EqualFold(before[at:], []byte(word)) {
			return true
		}
		body = after
	}
}

func metaLabel(z *html.Tokenizer, more bool) string {
	var content string
	var isContentType bool
	for more {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "charset":
			return string(value)
		case "content":
			content = string(value)
		case "http-equiv":
			isContentType = bytes.EqualFold(value, []byte("content-type"))
		}
	}
	if !isContentType {
		return ""
	}
	return charsetParameter(content)
}
