package html5

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (p *parser) newNode(kind html.NodeType, data string) *html.Node {
	p.nodesLeft--
	n := p.nodes.next()
	n.Type, n.Data = kind, data
	return n
}

func (p *parser) newElement(t *tag, attributes []html.Attribute) *html.Node {
	p.nodesLeft--
	n := p.nodes.next()
	n.Type, n.DataAtom, n.Data, n.Namespace, n.Attr = html.ElementNode, t.dataAtom, t.name, t.namespace, attributes
	return n
}

// appendChild is html.Node.AppendChild without its checks.
func appendChild(parent, n *html.Node) {
	if last := parent.LastChild; last != nil {
		last.NextSibling, n.PrevSibling = n, last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild, n.Parent = n, parent
}

func detach(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// location is a place among a parent's children: before one, or with nil, after all.
type location struct{ parent, before *html.Node }

func (l location) insert(n *html.Node) {
	if l.before == nil {
		appendChild(l.parent, n)
	} else {
		l.parent.InsertBefore(n, l.before)
	}
}

// locationIn is the "appropriate place for inserting a node", for the open element at target.
func (p *parser) locationIn(target int) location {
	open := p.open.elements
	if p.fosterParenting && open[target].tag.is(fosters) {
		table := p.open.find(tagTable)
		if target = max(p.open.find(tagTemplate), 1); table > target {
			return location{open[table].node.Parent, open[table].node}
		}
	}
	return location{parent: open[min(target, MaxDepth)].node}
}

func (p *parser) insertNode(n *html.Node) {
	if depth := p.open.depth(); depth <= MaxDepth && !p.fosterParenting {
		appendChild(p.open.elements[depth].node, n)
	} else {
		p.locationIn(depth).insert(n)
	}
}

// insertElement inserts and opens the element for the start tag.
func (p *parser) insertElement() *html.Node {
	n := p.insertEmptyElement()
	p.open.push(n, p.token.tag, nil)
	return n
}

// insertEmptyElement is insertElement for one that would be popped at once.
func (p *parser) insertEmptyElement() *html.Node {
	n := p.newElement(p.token.tag, p.token.attributes)
	p.insertNode(n)
	if p.form != nil && (n.DataAtom == atom.Input || n.DataAtom == atom.Select || n.DataAtom == atom.Textarea || n.DataAtom == atom.Button) && !p.hasOpenTemplate() {
		p.formOwners[n] = p.form
	}
	return n
}

// insertImplied inserts and opens an element whose start tag was left out.
func (p *parser) insertImplied(t *tag) *html.Node {
	n := p.newElement(t, nil)
	p.insertNode(n)
	p.open.push(n, t, nil)
	return n
}

func (p *parser) newComment() *html.Node { return p.newNode(html.CommentNode, p.token.text) }

func (p *parser) insertComment() { p.insertNode(p.newComment()) }

func (p *parser) insertText(text string) {
	depth := p.open.depth()
	at := location{parent: p.open.elements[depth].node}
	// A flattened element takes text until something follows it, which keeps text in order.
	if p.fosterParenting && p.open.elements[depth].tag.is(fosters) || depth > MaxDepth && at.parent.NextSibling != nil {
		at = p.locationIn(depth)
	}
	p.addText(at, text)
}

// addText joins the text to a text node just before the location, or makes one.
func (p *parser) addText(at location, text string) {
	previous := at.parent.LastChild
	if at.before != nil {
		previous = at.before.PrevSibling
	}
	switch {
	case text == "":
	case previous != nil && previous.Type == html.TextNode:
		p.joinText(previous, text)
	default:
		at.insert(p.newNode(html.TextNode, text))
	}
}

func (p *parser) joinText(n *html.Node, text string) {
	b := p.joined[n]
	if b == nil {
		b = new(strings.Builder)
		b.Grow(len(n.Data) + len(text))
		b.WriteString(n.Data)
		p.joined[n] = b
	}
	b.WriteString(text)
	n.Data = b.String()
}

type rootAttribute struct {
	element *html.Node
	key     string
}

// addAttributes gives the html or body element those of a repeated start tag that it lacks.
func (p *parser) addAttributes(n *html.Node) {
	if p.rootAttributes == nil {
		p.rootAttributes = map[rootAttribute]bool{}
	}
	// No attribute has an empty key, so that one marks the element as indexed.
	if indexed := (rootAttribute{element: n}); !p.rootAttributes[indexed] {
		p.rootAttributes[indexed] = true
		for _, a := range n.Attr {
			p.rootAttributes[rootAttribute{n, a.Key}] = true
		}
	}
	for _, a := range p.token.attributes {
		if key := (rootAttribute{n, a.Key}); !p.rootAttributes[key] {
			p.rootAttributes[key] = true
			n.Attr = append(n.Attr, a)
		}
	}
}
