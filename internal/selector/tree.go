package selector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
)

// tree is parsed HTML or XML, and what selectors have learned about it.
//
// CSS compares names in lower case and XPath as they were written, so in XML a
// node's Data and an attribute's Key are in lower case, and Namespace holds
// the name as written. Both keep their prefix.
type tree struct {
	root *html.Node
	xml  bool
	// unprefixed holds the lower-case XML element names that occur with no prefix.
	unprefixed map[string]bool

	places   map[*html.Node]place
	siblings map[siblingKey][]ref
	climbs   map[*path]climb
}

// ref is a node, or with attr above zero, its attribute of that number.
type ref struct {
	node *html.Node
	attr int
}

func (r ref) isElement() bool { return r.attr == 0 && r.node.Type == html.ElementNode }

func (r ref) isText() bool { return r.node.Type == html.TextNode }

// source is the string value that XPath defines.
func (r ref) source() string {
	switch child := r.node.FirstChild; {
	case r.attr > 0:
		return r.node.Attr[r.attr-1].Val
	case r.node.Type == html.TextNode, r.node.Type == html.CommentNode:
		return r.node.Data
	case child != nil && child == r.node.LastChild && child.Type == html.TextNode:
		return child.Data
	}
	return htmlquery.InnerText(r.node)
}

// name is the name of an element or attribute as XPath spells it.
func (t *tree) name(r ref) string {
	if r.attr == 0 {
		if t.xml {
			return r.node.Namespace
		}
		return r.node.Data
	}
	switch a := &r.node.Attr[r.attr-1]; {
	case t.xml:
		return a.Namespace
	case a.Namespace != "":
		return a.Namespace + ":" + a.Key
	default:
		return a.Key
	}
}

// prefixOptional reports whether an XML element also answers to its name
// without the prefix. It does unless the document uses that name too, so
// "creator" finds dc:creator, but "link" does not find a feed's atom:link.
func (t *tree) prefixOptional(n *html.Node) bool {
	_, local, ok := strings.Cut(n.Data, ":")
	return ok && t.xml && !t.unprefixed[local]
}

func localName(name string) string { return name[strings.IndexByte(name, ':')+1:] }

func attribute(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// nextUnder steps through top's descendants in document order.
func nextUnder(n, top *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return nextAfter(n, top)
}

// nextAfter is nextUnder that passes over n's own descendants.
func nextAfter(n, top *html.Node) *html.Node {
	for ; n != top; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

func contains(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

// place is where a node stands among its siblings. Each count starts at 1.
type place struct {
	node                 int
	element, lastElement int
	ofType, lastOfType   int
}

// placeOf counts all of n's siblings at once, and keeps the answers.
func (t *tree) placeOf(n *html.Node) place {
	if p, ok := t.places[n]; ok {
		return p
	}
	if t.places == nil {
		t.places = map[*html.Node]place{}
	}
	total, seen := map[string]int{}, map[string]int{}
	var nodes, elements, allElements int
	for c := range n.Parent.ChildNodes() {
		if c.Type == html.ElementNode {
			total[c.Data]++
			allElements++
		}
	}
	for c := range n.Parent.ChildNodes() {
		nodes++
		p := place{node: nodes}
		if c.Type == html.ElementNode {
			elements++
			seen[c.Data]++
			p.element, p.lastElement = elements, allElements-elements+1
			p.ofType, p.lastOfType = seen[c.Data], total[c.Data]-seen[c.Data]+1
		}
		t.places[c] = p
	}
	return t.places[n]
}

// nearby is how many siblings are cheaper to walk than to index.
const nearby = 32

// compare orders two nodes as the document does.
func (t *tree) compare(a, b ref) int {
	x, y := a.node, b.node
	if x == y {
		return cmp.Compare(a.attr, b.attr)
	}
	dx, dy := depth(x), depth(y)
	for i := dx; i > dy; i-- {
		x = x.Parent
	}
	for i := dy; i > dx; i-- {
		y = y.Parent
	}
	if x == y {
		return cmp.Compare(dx, dy)
	}
	for x.Parent != y.Parent {
		x, y = x.Parent, y.Parent
	}
	afterX, afterY := x, y
	for range nearby {
		afterX, afterY = afterX.NextSibling, afterY.NextSibling
		if afterX == y || afterY == nil {
			return -1
		}
		if afterY == x || afterX == nil {
			return 1
		}
	}
	return cmp.Compare(t.placeOf(x).node, t.placeOf(y).node)
}

func depth(n *html.Node) (d int) {
	for ; n.Parent != nil; n = n.Parent {
		d++
	}
	return d
}

// sorted puts refs in document order, once each, in place.
func (t *tree) sorted(refs []ref) []ref {
	slices.SortFunc(refs, t.compare)
	return slices.Compact(refs)
}
