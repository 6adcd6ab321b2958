package selector

import (
	"iter"

	"golang.org/x/net/html"

	"crawlrun/internal/value"
)

// These are for code that writes selectors, and so has to see what they will search. It must not change a tree.

// InTree gives a match as a node of its tree: the whole page as its root, and an attribute as its
// element. It reports false for JSON, for a piece of text, and for a page that cannot be parsed.
func (n Node) InTree() (Node, bool) {
	if n.kind == wholePage {
		if _, isJSON := n.asJSON(); !isJSON {
			t, at, _ := n.treeStart(true)
			return n.treeNode(t, at), t != nil
		}
	}
	n.attr = 0
	return n, n.kind == inTree
}

// HTML is the node that InTree gives, or nil. In XML, its names are in lower case.
func (n Node) HTML() *html.Node {
	if n, ok := n.InTree(); ok {
		return n.node
	}
	return nil
}

// At is the match for another node in the tree of n.
func (n Node) At(node *html.Node) Node {
	n, _ = n.InTree()
	n.ref = ref{node: node}
	return n
}

// Attribute is the match for Attr[i] of an element.
func (n Node) Attribute(i int) Node {
	n.attr = i + 1
	return n
}

// IsXML reports whether the match is in a tree of XML.
func (n Node) IsXML() bool { return n.tree != nil && n.tree.xml }

// JSON gives the value of a JSON match, or of a page or a text that is a JSON object or list.
func (n Node) JSON() (value.JSON, bool) {
	if n.kind == inJSON {
		return n.json, true
	}
	return n.asJSON()
}

// Members lists the matches in a JSON object or list.
func (n Node) Members() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if root, ok := n.JSON(); ok {
			for member := range root.Members() {
				if !yield(n.jsonNode(member)) {
					return
				}
			}
		}
	}
}

// IsBlock reports whether a reader sees a break on either side of a node.
func IsBlock(n *html.Node) bool { return isBlock(n.DataAtom) }

// IsInvisible reports whether a browser leaves a node's text out of the page.
func IsInvisible(n *html.Node) bool { return isInvisible(n.DataAtom) }
