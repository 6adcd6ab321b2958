package selector

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// parseMarkup reads HTML or XML, depending on the root element.
func parseMarkup(data []byte) (*tree, error) {
	root, start, declared := rootElement(data)
	switch tag := atom.Lookup(bytes.ToLower(root)); {
	case len(root) == 0, tag == atom.Html:
	case declared, !isHTMLElement(tag) && !bytes.Contains(root, []byte("-")):
		return parseXML(data[start:])
	case isTablePart(tag):
		return parseHTML(data, true)
	}
	return parseHTML(data, false)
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

// parseHTML builds the tree that a browser would. With tablePart, the text
// begins with a tag that a whole page may have only inside a table.
func parseHTML(data []byte, tablePart bool) (*tree, error) {
	root := &html.Node{Type: html.DocumentNode}
	var err error
	if tablePart {
		err = parseInto(root, data)
	} else {
		root, err = html.Parse(bytes.NewReader(data))
	}
	if err == nil {
		err = finishHTML(root)
	}
	switch {
	case err == nil:
		return &tree{root: root}, nil
	case strings.Contains(err.Error(), "open stack of elements"):
		return nil, fmt.Errorf("the HTML is %w", ErrTooDeep)
	}
	return nil, fmt.Errorf("the HTML cannot be read: %w", err)
}

// parseInto reads a fragment as the content of a template, which may be anything.
func parseInto(parent *html.Node, data []byte) error {
	template := &html.Node{Type: html.ElementNode, Data: "template", DataAtom: atom.Template}
	nodes, err := html.ParseFragmentWithOptions(bytes.NewReader(data), template, html.ParseOptionEnableScripting(false))
	for _, n := range nodes {
		parent.AppendChild(n)
	}
	return err
}

// finishHTML drops the doctype, which XPath has no node for, and parses what
// noscript elements hold. Parsing the whole page with scripting off would do
// that too, but a tracking image in the head would then end the head early.
func finishHTML(root *html.Node) error {
	for n := range root.ChildNodes() {
		if n.Type == html.DoctypeNode {
			root.RemoveChild(n)
			break
		}
	}
	for n := root; n != nil; {
		if n.DataAtom != atom.Noscript || !hasOnlyText(n) {
			n = nextUnder(n, root)
			continue
		}
		text := n.FirstChild
		n.RemoveChild(text)
		if err := parseInto(n, []byte(text.Data)); err != nil {
			return err
		}
		n = nextAfter(n, root)
	}
	return nil
}
