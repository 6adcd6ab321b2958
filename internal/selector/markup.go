package selector

import (
	"bytes"
	"fmt"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/html5"
)

// parseMarkup reads HTML or XML, depending on the root element.
func parseMarkup(arena *html5.Arena, data []byte) (*tree, error) {
	root, start, declared := rootElement(data)
	switch tag := atom.Lookup(bytes.ToLower(root)); {
	case len(root) == 0, tag == atom.Html:
	case declared, !isHTMLElement(tag) && !bytes.Contains(root, []byte("-")):
		return parseXML(data[start:])
	case isTablePart(tag):
		// A whole page may have such a tag only inside a table.
		return parseHTML(arena.ParseFragment, data)
	}
	return parseHTML(arena.Parse, data)
}

// rootElement finds the name and offset of the first tag, if only a prolog
// comes before it, and whether that has an XML declaration.
func rootElement(data []byte) (name []byte, start int, declared bool) {
	for rest := data; ; {
		rest = bytes.TrimLeft(rest, " \t\r\n\ufeff")
		end := ">"
		switch {
		case len(rest) < 2 || rest[0] != '<':
			return nil, 0, false
		case bytes.HasPrefix(rest, []byte("<!--")):
			end = "-->"
		case rest[1] == '?':
			declared = declared || bytes.HasPrefix(rest, []byte("<?xml"))
		case rest[1] == '!':
			doctype, _, _ := bytes.Cut(rest, []byte(">"))
			if words := bytes.Fields(doctype); len(words) > 1 && bytes.EqualFold(words[1], []byte("html")) {
				return nil, 0, false
			}
			if bytes.Contains(doctype, []byte("[")) {
				end = "]>"
			}
		default:
			return rest[1 : 1+max(0, bytes.IndexAny(rest[1:], " \t\r\n/>"))], len(data) - len(rest), declared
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
