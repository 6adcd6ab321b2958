package selector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
)

// tree is parsed HTML or XML, with the indexes that selectors have built on it.
//
// CSS compares names in lower case and XPath as they were written, so in XML a
// node's Data and an attribute's Key are in lower case, and Namespace holds
// the name as written. Both keep their prefix.
type tree struct {
	root *html.Node
	xml  bool
	// unprefixed holds the lower-case XML element names that occur with no prefix.
	unprefixed map[string]bool
	// standIns has what each stand-in is made from, and copiedControls the page's own form or control for each copy in one.
	standIns       map[*html.Node]extent
	copiedControls map[*html.Node]*html.Node

	// These caches keep each row of a table from repeating the work of the last.
	positions map[*html.Node]position
	indexes   map[indexKey][]ref
	tails     map[*path]tailResult
	// formControls lists the controls of each form.
	formControls map[*html.Node][]ref
	formOwners   map[*html.Node]*html.Node
	formStates   map[*html.Node]*formState
	tables       map[*html.Node]*lazy[*headedTable]
	ids          map[string]*html.Node
}

// ref is a node, or with attr above zero, its attribute of that number.
type ref struct {
	node *html.Node
	attr int
}

func (r ref) isElement() bool { return r.attr == 0 && r.node.Type == html.ElementNode }

func (r ref) isText() bool { return r.node.Type == html.TextNode }

// stringValue is the string value that XPath defines.
func (r ref) stringValue() string {
	switch {
	case r.attr > 0:
		return r.node.Attr[r.attr-1].Val
	case r.node.Type == html.TextNode, r.node.Type == html.CommentNode:
		return r.node.Data
	case hasOnlyText(r.node):
		return r.node.FirstChild.Data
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

// position is a node's number, from 1, among its sibling nodes, elements, and elements of its tag.
type position struct {
	node, element, ofType int
	// totals counts the sibling elements by tag, and under anyTag.
	totals map[string]int
}

const anyTag = "*"

// positionOf numbers all of n's siblings at once, and keeps the answers.
func (t *tree) positionOf(n *html.Node) position {
	n = t.placeOf(n)
	if p, ok := t.positions[n]; ok {
		return p
	}
	p := position{totals: map[string]int{}}
	for c := range n.Parent.ChildNodes() {
		if p.node++; c.Type == html.ElementNode {
			p.totals[c.Data]++
			p.element, p.ofType = p.element+1, p.totals[c.Data]
		}
		put(&t.positions, c, p)
	}
	p.totals[anyTag] = p.element
	return t.positions[n]
}

// put makes a map on first use, since most pages need none of the caches.
func put[K comparable, V any](cache *map[K]V, key K, v V) {
	if *cache == nil {
		*cache = map[K]V{}
	}
	(*cache)[key] = v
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
	if x, y = t.placeOf(x), t.placeOf(y); x == y {
		return cmp.Compare(dx, dy)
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
	return cmp.Compare(t.positionOf(x).node, t.positionOf(y).node)
}

// sorted puts refs in document order, once each, in place.
func (t *tree) sorted(refs []ref) []ref {
	slices.SortFunc(refs, t.compare)
	return slices.Compact(refs)
}
