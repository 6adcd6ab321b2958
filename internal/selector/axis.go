package selector

// axis is a direction from a node.
type axis uint8

const (
	self axis = iota
	child
	// tableRows is the children, and those of a table's tbody, which HTML adds where the page has none.
	tableRows
	attributes
	descendant
	descendantOrSelf
	// belowChildren is the descendants that are not children, for CSS's ::text. step.takes leaves the children out.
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
	case a == child, a == tableRows:
		return ref{node: from.node.FirstChild}
	case a == nextElement:
		return ref{node: firstElementFrom(from.node.NextSibling)}
	}
	return a.next(from, from)
}

// next gives the node after at on the axis that starts at from, or the zero ref.
func (a axis) next(from, at ref) ref {
	n := at.node
	switch a {
	case descendant, descendantOrSelf, belowChildren:
		if at.attr == 0 {
			return ref{node: nextUnder(n, from.node)}
		}
	case child, followingSibling:
		return ref{node: n.NextSibling}
	case tableRows:
		switch {
		case n.FirstChild != nil && isTableBody(n):
			return ref{node: n.FirstChild}
		case n.NextSibling == nil && n.Parent != from.node:
			return ref{node: n.Parent.NextSibling}
		}
		return ref{node: n.NextSibling}
	case attributes:
		if at.attr < len(n.Attr) {
			return ref{n, at.attr + 1}
		}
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
