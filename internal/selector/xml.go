package selector

import (
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/html5"
	"crawlrun/internal/xmlscan"
	"crawlrun/internal/xslices"
)

func parseXML(arena *html5.Arena, text string) (*tree, error) {
	root := &html.Node{Type: html.DocumentNode}
	b := xmlBuilder{tree: &tree{root: root, xml: true, unprefixed: map[string]bool{}}, lower: map[string]string{}}
	s, parent := xmlscan.New(text), root
	for s.Next() {
		if s.Kind == xmlscan.End {
			parent = parent.Parent
			continue
		}
		n := arena.NewNode()
		parent.AppendChild(n)
		switch s.Kind {
		case xmlscan.Start:
			n.Type, n.Data, n.Namespace, n.Attr = html.ElementNode, b.elementName(s.Data), s.Data, b.attributes(s.Attrs)
			parent = n
		case xmlscan.Text:
			n.Type, n.Data = html.TextNode, s.Data
		default:
			n.Type, n.Data = html.CommentNode, s.Data
		}
	}
	if err := s.Err(); err != nil {
		return nil, err
	}
	return b.tree, nil
}

type xmlBuilder struct {
	*tree
	// lower has each element name in lower case, and spare is room for attributes.
	lower map[string]string
	spare xslices.Slab[html.Attribute]
}

func (b *xmlBuilder) elementName(written string) string {
	name, known := b.lower[written]
	if !known {
		name = strings.ToLower(written)
		b.lower[written], b.unprefixed[name] = name, !strings.Contains(name, ":")
	}
	return name
}

func (b *xmlBuilder) attributes(attrs []xmlscan.Attr) []html.Attribute {
	list := b.spare.Make(len(attrs))[:len(attrs)]
	for i, a := range attrs {
		list[i] = html.Attribute{Key: strings.ToLower(a.Name), Namespace: a.Name, Val: a.Value}
	}
	return list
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
