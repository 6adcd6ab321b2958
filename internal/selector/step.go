package selector

import (
	"slices"
	"sort"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// test is a condition on one node that does not depend on its position among the matches.
type test func(t *tree, r ref) bool

func both(a, b test) test { return func(t *tree, r ref) bool { return a(t, r) && b(t, r) } }

// remembered keeps a test's answers with the page. It is for a test that may read all that is
// under a node, and that is applied to the ancestors which the rows of a table share.
func remembered(passes test) test {
	return func(t *tree, r ref) bool {
		if r.attr > 0 {
			return passes(t, r)
		}
		return len(t.index(&passes, self, r.node, passes)) > 0
	}
}

// step leads from one node to the nodes on an axis that pass a test, and then
// each filter in turn.
type step struct {
	axis    axis
	test    test
	filters []filter
	// enters, if set, says which templates the step searches. It always searches one that it starts from.
	enters test
	// onTheWay marks the step that XPath's // stands for, which does not stop at a template.
	onTheWay bool
	// last, if set, is the CSS compound that each match must pass, which rules most nodes out at a glance.
	last *compound
	// pruned is what leadingTo gives.
	pruned    *step
	pruneOnce sync.Once
}

// next is the axis's next node, passing over the content of templates.
func (s *step) next(t *tree, from, at ref) ref {
	if at.node.DataAtom == atom.Template && at != from && s.axis.descends() && isInert(at.node) && (s.enters == nil || !s.enters(t, at)) {
		return ref{node: nextAfter(at.node, from.node)}
	}
	return s.axis.next(from, at)
}

func (s *step) takes(t *tree, from, at ref) bool {
	if s.axis == belowChildren && at.node.Parent == from.node || s.onTheWay && at != from && isInert(at.node) {
		return false
	}
	return s.test(t, at)
}

// filter is a test, or if that is nil, a window.
type filter struct {
	test   test
	window window
	// keeps, if set, stands in for the window, which is then the whole list.
	keeps func(t *tree, at focus) bool
}

// visit calls yield in document order until it returns false, and reports whether it never did.
func (s *step) visit(t *tree, from ref, yield func(ref) bool) bool {
	if len(s.filters) > 0 || s.axis.reverse() || s.usesIndex(from) {
		for _, r := range s.list(t, from) {
			if !yield(r) {
				return false
			}
		}
		return true
	}
	for r := s.skip(from, s.axis.first(from)); r.node != nil; r = s.skip(from, s.next(t, from, r)) {
		if s.takes(t, from, r) && !yield(r) {
			return false
		}
	}
	return true
}

// skip moves on to the first descendant that may match, in a loop that calls nothing.
// It stops at a template, which is for next to enter or not.
func (s *step) skip(from, at ref) ref {
	if s.last == nil || s.axis != descendant {
		return at
	}
	n, tag := at.node, s.last.tag
	for n != nil && (n.Type != html.ElementNode || tag != "" && n.Data != tag && n.Namespace == "" && n.DataAtom != atom.Template) {
		n = nextUnder(n, from.node)
	}
	return ref{node: n}
}

func (s *step) list(t *tree, from ref) []ref {
	return applyFilters(t, s.filters, s.candidates(t, from), s.axis.reverse())
}

// candidates lists, in document order, as many nodes as the filters can want.
// The list may be shared.
func (s *step) candidates(t *tree, from ref) (list []ref) {
	limit := unbounded
	if len(s.filters) > 0 {
		limit = s.filters[0].window.limit()
	}
	if s.usesIndex(from) {
		return s.fromIndex(t, from, limit)
	}
	for r := s.axis.first(from); r.node != nil && len(list) < limit; r = s.next(t, from, r) {
		if s.takes(t, from, r) {
			list = append(list, r)
		}
	}
	if s.axis.reverse() {
		slices.Reverse(list)
	}
	return list
}

// usesIndex reports whether the axis is too long for each row to walk it anew.
func (s *step) usesIndex(from ref) bool {
	if s.axis != followingSibling && s.axis != precedingSibling || from.attr > 0 || from.node.Parent == nil {
		return s.axis == following || s.axis == preceding
	}
	n := from.node.Parent.FirstChild
	for i := 0; i < nearby && n != nil; i++ {
		n = n.NextSibling
	}
	return n != nil
}

// fromIndex finds what follows or precedes a node by binary search among all
// of its siblings, or all of the page's nodes, that pass the test.
func (s *step) fromIndex(t *tree, from ref, limit int) (list []ref) {
	direction, top := child, from.node.Parent
	if s.axis == following || s.axis == preceding {
		direction, top = descendant, t.root
	}
	all := t.index(s, direction, top, s.test)
	i, found := slices.BinarySearchFunc(all, from, t.compare)
	switch {
	case s.axis == precedingSibling, s.axis == preceding && limit == unbounded && !t.hasAncestorIn(all[:i], from):
		return all[:i]
	case s.axis == preceding:
		for i--; i >= 0 && len(list) < limit; i-- {
			if !contains(all[i].node, from.node) {
				list = append(list, all[i])
			}
		}
		slices.Reverse(list)
		return list
	case s.axis == following && from.attr == 0:
		i += sort.Search(len(all)-i, func(j int) bool { return !contains(from.node, all[i+j].node) })
	case found:
		i++
	}
	return all[i:]
}

// hasAncestorIn searches a list that is in document order.
func (t *tree) hasAncestorIn(list []ref, r ref) bool {
	for r = ancestor.first(r); r.node != nil; r = ancestor.next(r, r) {
		if _, found := slices.BinarySearchFunc(list, r, t.compare); found {
			return true
		}
	}
	return false
}

// leadingTo is the step without the siblings from which the rest of a path finds nothing, so that
// no row tries those again. It is for a step that has no filters, and always the same rest.
func (s *step) leadingTo(rest []*step) *step {
	s.pruneOnce.Do(func() {
		s.pruned = &step{axis: s.axis, test: func(t *tree, r ref) bool {
			var found []ref
			return s.test(t, r) && !depthFirst(t, rest, r, true, &found)
		}}
	})
	return s.pruned
}

type indexKey struct {
	// owner is the test that was applied, or its step or compound.
	owner any
	top   *html.Node
}

// index lists the nodes on an axis that pass a test, once for each page.
func (t *tree) index(owner any, a axis, top *html.Node, passes test) []ref {
	list, ok := t.indexes[indexKey{owner, top}]
	if !ok {
		list = (&step{axis: a, test: passes}).candidates(t, ref{node: top})
		put(&t.indexes, indexKey{owner, top}, list)
	}
	return list
}

// covers reports whether the step finds nothing from r that it did not find from earlier.
func (s *step) covers(earlier, r ref) bool {
	if len(s.filters) > 0 || earlier.attr > 0 || r.attr > 0 {
		return false
	}
	return s.axis.descends() && reaches(earlier.node, r.node) || s.axis == followingSibling && earlier.node.Parent == r.node.Parent
}

// reaches reports whether n is outer, or is under it and not a template or in one.
func reaches(outer, n *html.Node) bool {
	for n != nil && n != outer && !isInert(n) {
		n = n.Parent
	}
	return n == outer
}

// applyFilters leaves list as it is. With reverse, positions count from its end.
func applyFilters(t *tree, filters []filter, list []ref, reverse bool) []ref {
	for _, f := range filters {
		if f.test == nil && f.keeps == nil {
			list = f.window.apply(list, reverse)
			continue
		}
		var kept []ref
		for i, r := range list {
			at := focus{r, i + 1, len(list)}
			if reverse {
				at.position = len(list) - i
			}
			if f.test != nil && f.test(t, r) || f.keeps != nil && f.keeps(t, at) {
				kept = append(kept, r)
			}
		}
		list = kept
	}
	return list
}
