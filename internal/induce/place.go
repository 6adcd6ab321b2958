package induce

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/selector"
)

// Place is a part of a scope that can hold a value.
type Place struct {
	Node selector.Node
	Text string
	// Element is the element that is or has the place. It is nil in JSON.
	Element *html.Node
	// Cost is high where a page is unlikely to keep its own record's values.
	Cost int

	// At most one of these is set. With none, the place is the whole of Element.
	ownText   *html.Node
	attribute string
	datum     *datum
	// reading is the part of Cost that Find has added for turning the text into the value.
	reading int
}

const (
	// maxText is the most bytes in the text of a place.
	maxText = 64 << 10
	// maxListed is the most bytes in the texts of elements that hold others, in one scope. Without it, deep nesting would multiply the page.
	maxListed = 8 << 20
)

// Places lists the elements, texts, attributes and JSON values in a scope. An element comes
// after those inside it, and is left out if one of them has all its text.
func (s Scope) Places() []Place {
	top, inTree := s.Node.InTree()
	if !inTree {
		return s.dataPlaces(nil)
	}
	all, ok := s.Page.listings[top.HTML()]
	if !ok {
		l := lister{top: top}
		l.visit(top.HTML(), 0)
		const bytesPerPlace = 64
		all = listing{append(l.places, s.dataPlaces(l.places)...), len(l.places) + l.listed/bytesPerPlace}
		s.Page.listings[top.HTML()] = all
	}
	return all.places
}

// A listing is the places of a scope, and a measure of the work that a selector does in it.
type listing struct {
	places []Place
	size   int
}

// lister gathers the places of markup.
type lister struct {
	top    selector.Node
	places []Place
	listed int
}

// visit adds the places in e, and gives the size of the text that a reader sees in it.
func (l *lister) visit(e *html.Node, cost int) (size int) {
	if e.DataAtom == atom.Style || e.DataAtom == atom.Template || e.DataAtom == atom.Svg {
		return 0
	}
	if cost == 0 && e != l.top.HTML() && isAside(e) {
		cost = costAside
	}
	l.addAttributes(e, cost)
	if e.DataAtom == atom.Script {
		return 0
	}
	var texts []*html.Node
	parts := 0
	for child := range e.ChildNodes() {
		n := 0
		if child.Type == html.ElementNode {
			n = l.visit(child, cost)
		} else if isText(child) {
			n, texts = len(child.Data), append(texts, child)
		}
		if n > 0 {
			size, parts = size+n, parts+1
		}
	}
	if e.DataAtom == atom.Title {
		cost += costMeta
	}
	for _, text := range texts {
		if parts > 1 && len(text.Data) <= maxText {
			l.add(Place{Node: l.top.At(text), Element: e, Cost: cost, ownText: text})
		}
	}
	switch isLink := attribute(e, "href") != "" || attribute(e, "src") != "" || e.DataAtom == atom.Img; {
	case e.Type != html.ElementNode || size > maxText:
	case parts == 1 && len(texts) == 1, isLink && parts == 0:
		l.add(Place{Node: l.top.At(e), Element: e, Cost: cost})
	case (parts > 1 || isLink) && l.listed < maxListed:
		l.listed += size
		l.add(Place{Node: l.top.At(e), Element: e, Cost: cost})
	}
	if selector.IsInvisible(e) {
		return 0
	}
	return size
}

func (l *lister) add(p Place) {
	p.Text, _ = p.Node.Text()
	l.places = append(l.places, p)
}

// layoutAttributes hold no data.
var layoutAttributes = wordSet("style width height border cellpadding cellspacing colspan rowspan align valign size maxlength tabindex " +
	"color bgcolor face target rel type role itemprop itemtype property coords hspace vspace sizes media")

func (l *lister) addAttributes(e *html.Node, cost int) {
	for i, a := range e.Attr {
		if a.Val == "" || len(a.Val) > maxText || layoutAttributes[a.Key] && !l.top.IsXML() {
			continue
		}
		own := costInAttr
		switch {
		case a.Key == "content", a.Key == "datetime", l.top.IsXML():
			own = costMeta
		case a.Key == "class", a.Key == "name", strings.HasPrefix(a.Key, "on"):
			own = 2 * costInAttr
		}
		l.places = append(l.places, Place{Node: l.top.At(e).Attribute(i), Text: a.Val, Element: e, Cost: cost + own, attribute: a.Key})
	}
}

// isText reports whether a node is a text that shows something.
func isText(n *html.Node) bool { return n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" }

// showsText reports whether a reader sees any text in a node.
func showsText(n *html.Node) bool {
	if n.Type != html.ElementNode || selector.IsInvisible(n) {
		return isText(n)
	}
	for child := range n.ChildNodes() {
		if showsText(child) {
			return true
		}
	}
	return false
}

// countTexts counts the texts in a node, up to a dozen.
func countTexts(top *html.Node) (count int) {
	for n := range top.Descendants() {
		if isText(n) {
			if count++; count == 12 {
				break
			}
		}
	}
	return count
}

// isOnlyContent reports whether a node has all the text of its parent.
func isOnlyContent(n *html.Node) bool {
	for sibling := range n.Parent.ChildNodes() {
		if sibling != n && showsText(sibling) {
			return false
		}
	}
	return true
}

// Holds reports whether n is outer or lies in it.
func Holds(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}
