package selector

import "golang.org/x/net/html"

// axis is a direction from a node.
type axis uint8

const (
	self axis = iota
	child
	attributes
	descendant
	descendantOrSelf
	// underChildren is the descendants that are not children, for CSS's ::text.
	underChildren
	// nextElement is CSS's + combinator.
	nextElement
	followingSibling
	following
	parent
	// The axes from here on run against document order.
	ancestor
	ancestorOrSelf
	precedingSibling
	preceding
)

var axisNames = map[string]axis{
	"self": self, "child": child, "attribute": attributes, "descendant": descendant, "descendant-or-self": descendantOrSelf,
	"following-sibling": followingSibling, "following": following, "parent": parent, "ancestor": ancestor,
	"ancestor-or-self": ancestorOrSelf, "preceding-sibling": precedingSibling, "preceding": preceding,
}

func (a axis) reverse() bool { return a >= ancestor }

func (a axis) climbs() bool { return a == parent || a == ancestor || a == ancestorOrSelf }

func (a axis) descends() bool { return a == descendant || a == descendantOrSelf || a == underChildren }

// next gives the node after at on the axis that starts at from, nearest first.
// The zero ref stands for the start and the end. The following and preceding
// axes are not walked: a step needs only their first node.
func (a axis) next(from, at ref) ref {
	if at.node == nil {
		return a.first(from)
	}
	n := at.node
	switch a {
	case descendant, descendantOrSelf:
		if at.attr == 0 {
			return ref{node: nextUnder(n, from.node)}
		}
	case child, followingSibling:
		return ref{node: n.NextSibling}
	case attributes:
		if at.attr < len(n.Attr) {
			return ref{n, at.attr + 1}
		}
	case underChildren:
		for n = nextUnder(n, from.node); n != nil && n.Parent == from.node; {
			n = nextUnder(n, from.node)
		}
		return ref{node: n}
	case ancestor, ancestorOrSelf:
		return parent.first(at)
	case precedingSibling:
		return ref{node: n.PrevSibling}
	}
	return ref{}
}

func (a axis) first(from ref) ref {
	n := from.node
	switch a {
	case self, descendantOrSelf, ancestorOrSelf:
		return from
	case parent, ancestor:
		if from.attr > 0 {
			return ref{node: n}
		}
		return ref{node: n.Parent}
	case following:
		if from.attr > 0 {
			return ref{node: nextUnder(n, nil)}
		}
		return ref{node: nextAfter(n, nil)}
	case preceding:
		return ref{node: before(n)}
	}
	switch {
	case from.attr > 0:
		return ref{}
	case a == child:
		return ref{node: n.FirstChild}
	case a == nextElement:
		for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
			n = n.NextSibling
		}
		return ref{node: n}
	}
	return a.next(from, from)
}

// before is the last node that ends before n begins.
func before(n *html.Node) *html.Node {
	for n.PrevSibling == nil {
		if n = n.Parent; n == nil {
			return nil
		}
	}
	for n = n.PrevSibling; n.LastChild != nil; {
		n = n.LastChild
	}
	return n
}
