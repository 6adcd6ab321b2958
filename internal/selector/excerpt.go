package selector

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An excerpt is a copy of a part of a page, in a tree of its own. It stands for what is no one
// element, such as a line, and it is what a library gets, since they change the trees that they read.

// newExcerpt gives a match that is an empty element, for copies of nodes from the tree of n.
func (n Node) newExcerpt() Node {
	root, holder := &html.Node{Type: html.DocumentNode}, newElement(atom.Span)
	root.AppendChild(holder)
	t := &tree{root: root, xml: n.tree.xml, unprefixed: n.tree.unprefixed}
	return n.treeNode(t, ref{node: holder})
}

func newElement(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

// shallowCopy has no parent and no children, and shares the attributes of n.
func shallowCopy(n *html.Node) *html.Node {
	return &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
}

func appendCopy(parent, n *html.Node) *html.Node {
	c := shallowCopy(n)
	parent.AppendChild(c)
	return c
}

// maxCopyDepth bounds the nesting of a copy, since the libraries' work on a node grows with its depth.
const maxCopyDepth = 64

// appendTree adds a copy of n and all under it to parent, less what omit is true of.
func appendTree(parent, n *html.Node, omit func(*html.Node) bool) {
	var add func(parent, n *html.Node, depth int)
	add = func(parent, n *html.Node, depth int) {
		if omit != nil && omit(n) {
			return
		}
		if n.Type != html.DocumentNode {
			c := appendCopy(parent, n)
			if c.Attr = slices.Clone(n.Attr); depth < maxCopyDepth || hasOnlyText(n) {
				parent = c
			}
		}
		for child := range n.ChildNodes() {
			add(parent, child, depth+1)
		}
	}
	add(parent, n, 0)
}

// tagOf also knows HTML's elements in XML, where nodes have no atom.
func tagOf(n *html.Node) atom.Atom {
	if n.DataAtom != 0 || n.Type != html.ElementNode {
		return n.DataAtom
	}
	return atom.Lookup([]byte(n.Data))
}
