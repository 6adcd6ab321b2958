package selector

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/html5"
	"crawlrun/internal/xmlscan"
)

// parseMarkup reads XML or XHTML if the media type says so. Otherwise the root element
// decides, since feeds are often served as HTML, and markup inside a page has no type.
func parseMarkup(arena *html5.Arena, data []byte, mediaType string) (*tree, error) {
	text := unsafe.String(unsafe.SliceData(data), len(data))
	root, _, declared := rootElement(data)
	if root != "html" && !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		if _, name := xmlscan.Root(text); name == "html" {
			root = name
		} else if name != "" && !isHTMLElement(atom.Lookup([]byte(name))) {
			return parseXML(arena, text)
		}
	}
	saysXML := strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
	switch tag := atom.Lookup([]byte(root)); {
	case saysXML && (tag == atom.Html || strings.Contains(mediaType, "xhtml")):
		var err error
		if data, err = xhtmlAsHTML(data); err != nil {
			return nil, err
		}
	case saysXML && strings.Contains(text, "<"):
		return parseXML(arena, text)
	case root == "", tag == atom.Html:
	case declared, !isHTMLElement(tag) && !strings.Contains(root, "-"):
		return parseXML(arena, text)
	case isTablePart(tag):
		// A whole page may have such a tag only inside a table.
		return parseHTML(arena.ParseFragment, data)
	}
	return parseHTML(arena.Parse, data)
}

// rootElement finds the lower-case name and the offset of the first tag, if only a prolog comes
// before it, and whether that has an XML declaration. After HTML's doctype, the name is html.
func rootElement(data []byte) (name string, start int, declared bool) {
	for rest := data; ; {
		rest = bytes.TrimLeft(rest, " \t\r\n\ufeff")
		end := ">"
		switch {
		case len(rest) < 2 || rest[0] != '<':
			return name, 0, false
		case bytes.HasPrefix(rest, []byte("<!--")):
			end = "-->"
		case rest[1] == '?':
			declared = declared || bytes.HasPrefix(rest, []byte("<?xml"))
		case rest[1] == '!':
			doctype, _, _ := bytes.Cut(rest, []byte(">"))
			if words := bytes.Fields(doctype); len(words) > 1 && bytes.EqualFold(words[1], []byte("html")) {
				name = "html"
			}
			if bytes.Contains(doctype, []byte("[")) {
				_, rest, _ = bytes.Cut(rest, []byte("]"))
			}
		default:
			tag := rest[1 : 1+max(0, bytes.IndexAny(rest[1:], " \t\r\n/>"))]
			return cmp.Or(name, strings.ToLower(string(tag))), len(data) - len(rest), declared
		}
		_, rest, _ = bytes.Cut(rest, []byte(end))
	}
}

// parseHTML builds the tree that a browser would, without the doctype, which XPath has no node for.
func parseHTML(parse func([]byte) (*html.Node, error), data []byte) (*tree, error) {
	root, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("the HTML has %w", err)
	}
	for n := range root.ChildNodes() {
		if n.Type == html.DoctypeNode {
			root.RemoveChild(n)
			break
		}
	}
	return &tree{root: root}, nil
}
