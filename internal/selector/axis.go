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
	// belowChildren is the descendants that are not children, for CSS's ::text.
	belowChildren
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

func (a axis) reverse() bool { return a >= ancestor }

func (a axis) ascends() bool { return a == parent || a == ancestor || a == ancestorOrSelf }

func (a axis) descends() bool { return a == descendant || a == descendantOrSelf || a == belowChildren }

// first gives the nearest node on the axis, or the zero ref. The following and
// preceding axes are not walked, but read from an index.
func (a axis) first(from ref) ref {
	switch {
	case a == self, a == descendantOrSelf, a == ancestorOrSelf:
		return from
	case a.ascends():
		return ancestor.next(from, from)
	case from.attr > 0:
		return ref{}
	case a == child:
		return ref{node: from.node.FirstChild}
	case a == nextElement:
		n := from.node.NextSibling
		for n != nil && n.Type != html.ElementNode {
			n = n.NextSibling
		}
		return ref{node: n}
	}
	return a.next(from, from)
}

// next gives the node after at on the axis that starts at from, or the zero ref.
func (a axis) next(from, at ref) ref {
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
	case belowChildren:
		for n = nextUnder(n, from.node); n != nil && n.Parent == from.node; {
			n = nextUnder(n, from.node)
		}
		return ref{node: n}
	case ancestor, ancestorOrSelf:
		if at.attr > 0 {
			return ref{node: n}
		}
		return ref{node: n.Parent}
	case precedingSibling:
		return ref{node: n.PrevSibling}
	}
	return ref{}
}
