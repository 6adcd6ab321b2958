package selector

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A stand-in holds copies of nodes, and takes the place of the first of them: it has that node's parent and
// siblings, though they do not have it. So a selector that searches it sees the copies, one that leaves
// it sees the page, and no other selector sees a change.

// extent is the run of siblings that a stand-in is made from.
type extent struct{ first, last *html.Node }

// standIn gives c the place of an extent.
func (t *tree) standIn(c *html.Node, of extent) {
	c.Parent, c.PrevSibling, c.NextSibling = of.first.Parent, of.first.PrevSibling, of.first.NextSibling
	if earlier, ok := t.standIns[of.first]; ok {
		of = earlier
	}
	put(&t.standIns, c, of)
}

// placeOf is the node whose place n takes, or else n.
func (t *tree) placeOf(n *html.Node) *html.Node {
	if of, ok := t.standIns[n]; ok {
		return of.first
	}
	return n
}

// nodes lists the siblings from the first to the last.
func (e extent) nodes() []*html.Node {
	list := []*html.Node{e.first}
	for n := e.first; n != e.last; list = append(list, n) {
		n = n.NextSibling
	}
	return list
}

// copyOf copies a node and all under it, less the nodes and attributes in omit.
func (t *tree) copyOf(n *html.Node, omit map[ref]bool) *html.Node {
	c := shallowCopy(n)
	for i := len(n.Attr); i > 0 && omit != nil; i-- {
		if omit[ref{n, i}] {
			c.Attr = slices.Delete(slices.Clone(c.Attr), i-1, i)
		}
	}
	if n.DataAtom == atom.Form || isControl(n) {
		put(&t.copiedControls, c, t.controlBehind(n))
	}
	for child := range n.ChildNodes() {
		switch {
		case !omit[ref{node: child}]:
			c.AppendChild(t.copyOf(child, omit))
		case isBlock(child.DataAtom):
			// The words on its two sides stay apart.
			c.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
	return c
}

// controlBehind gives the page's own form or control for a copy of it.
func (t *tree) controlBehind(n *html.Node) *html.Node {
	if own, ok := t.copiedControls[n]; ok {
		return own
	}
	return n
}
