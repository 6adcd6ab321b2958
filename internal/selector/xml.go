package selector

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// parseXML reads from the root element on. Like a feed reader, it forgives
// HTML entities, bare ampersands, control characters, undeclared prefixes and
// stray end tags. It does not forgive a missing end, which loses items.
func parseXML(data []byte) (*tree, error) {
	if bytes.ContainsFunc(data, illegalInXML) {
		data = bytes.Map(func(r rune) rune {
			if illegalInXML(r) {
				return ' '
			}
			return r
		}, data)
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	root := &html.Node{Type: html.DocumentNode}
	b := xmlBuilder{tree: &tree{root: root, xml: true, unprefixed: map[string]bool{}}, open: []*html.Node{root}}
	for {
		token, err := decoder.RawToken()
		closed := len(b.open) == 1 && root.FirstChild != nil
		switch {
		case err != nil && closed:
			return b.tree, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("the XML ends before </%s>", b.open[len(b.open)-1].Namespace)
		case err != nil:
			return nil, fmt.Errorf("the XML cannot be read: %w", err)
		}
		if b.add(token); len(b.open) > maxDepth+1 {
			return nil, fmt.Errorf("the XML is %w", ErrTooDeep)
		}
	}
}

func illegalInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

type xmlBuilder struct {
	*tree
	open []*html.Node
	// pending joins text and CDATA sections into the one node that XPath expects.
	pending []byte
}

func (b *xmlBuilder) add(token xml.Token) {
	if text, ok := token.(xml.CharData); ok {
		b.pending = append(b.pending, text...)
		return
	}
	parent := b.open[len(b.open)-1]
	if len(b.pending) > 0 && parent != b.root {
		parent.AppendChild(&html.Node{Type: html.TextNode, Data: string(b.pending)})
	}
	b.pending = b.pending[:0]
	switch token := token.(type) {
	case xml.StartElement:
		n := b.element(token)
		parent.AppendChild(n)
		b.open = append(b.open, n)
	case xml.EndElement:
		name := qualified(token.Name)
		for i, n := range slices.Backward(b.open[1:]) {
			if strings.EqualFold(n.Namespace, name) {
				b.open = b.open[:i+1]
				break
			}
		}
	case xml.Comment:
		parent.AppendChild(&html.Node{Type: html.CommentNode, Data: string(token)})
	}
}

func (b *xmlBuilder) element(start xml.StartElement) *html.Node {
	name := qualified(start.Name)
	n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(name), Namespace: name}
	if start.Name.Space == "" {
		b.unprefixed[n.Data] = true
	}
	for _, a := range start.Attr {
		key := qualified(a.Name)
		n.Attr = append(n.Attr, html.Attribute{Key: strings.ToLower(key), Namespace: key, Val: a.Value})
	}
	return n
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// writeInnerXML exists because the HTML renderer refuses a link element with text in it.
func writeInnerXML(b *strings.Builder, parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch n.Type {
		case html.TextNode:
			b.WriteString(html.EscapeString(n.Data))
		case html.ElementNode:
			b.WriteString("<" + n.Namespace)
			for _, a := range n.Attr {
				b.WriteString(" " + a.Namespace + `="` + html.EscapeString(a.Val) + `"`)
			}
			if n.FirstChild == nil {
				b.WriteString("/>")
				continue
			}
			b.WriteByte('>')
			writeInnerXML(b, n)
			b.WriteString("</" + n.Namespace + ">")
		}
	}
}
