package selector

import (
	"slices"

	"golang.org/x/net/html"
)

// test decides on a node by itself, whatever its position among the matches.
type test func(t *tree, r ref) bool

func both(a, b test) test { return func(t *tree, r ref) bool { return a(t, r) && b(t, r) } }

// step leads from one node to the nodes on an axis that pass a test, and then
// each filter in turn.
type step struct {
	axis    axis
	test    test
	filters []filter
}

// filter is a test, or if that is nil, a window.
type filter struct {
	test   test
	window window
}

// visit calls yield in document order until it returns false, and reports whether it never did.
func (s *step) visit(t *tree, from ref, yield func(ref) bool) bool {
	if len(s.filters) > 0 || s.axis.reverse() || s.axis == following || s.isAmongMany(from) {
		for _, r := range s.list(t, from) {
			if !yield(r) {
				return false
			}
		}
		return true
	}
	for r := s.axis.first(from); r.node != nil; r = s.axis.next(from, r) {
		if s.test(t, r) && !yield(r) {
			return false
		}
	}
	return true
}

func (s *step) list(t *tree, from ref) []ref {
	return applyFilters(t, s.filters, s.candidates(t, from), s.axis.reverse())
}

// candidates lists, in document order, as many nodes as the filters can want.
// The list may be shared.
func (s *step) candidates(t *tree, from ref) []ref {
	if s.isAmongMany(from) {
		all := t.matching(s, child, from.node.Parent, s.test)
		i, found := slices.BinarySearchFunc(all, from, t.compare)
		if s.axis == precedingSibling {
			return all[:i]
		}
		if found {
			i++
		}
		return all[i:]
	}
	enough := unbounded
	if len(s.filters) > 0 {
		enough = s.filters[0].window.reach()
	}
	if s.axis == following || s.axis == preceding {
		return s.acrossPage(t, from, enough)
	}
	var list []ref
	for r := s.axis.first(from); r.node != nil && len(list) < enough; r = s.axis.next(from, r) {
		if s.test(t, r) {
			list = append(list, r)
		}
	}
	if s.axis.reverse() {
		slices.Reverse(list)
	}
	return list
}

// acrossPage takes what follows or precedes from a list of the page's matches,
// so that each row does not walk all the way to a distant heading.
func (s *step) acrossPage(t *tree, from ref, enough int) []ref {
	nearest := s.axis.first(from)
	if nearest.node == nil {
		return nil
	}
	all := t.matching(s, descendant, t.root, s.test)
	i, found := slices.BinarySearchFunc(all, nearest, t.compare)
	if s.axis == following {
		return all[i:]
	}
	if !found {
		i--
	}
	var list []ref
	for ; i >= 0 && len(list) < enough; i-- {
		if !contains(all[i].node, from.node) {
			list = append(list, all[i])
		}
	}
	slices.Reverse(list)
	return list
}

// isAmongMany reports whether this is a sibling step with so many siblings
// that each row should not search them anew.
func (s *step) isAmongMany(from ref) bool {
	if s.axis != followingSibling && s.axis != precedingSibling || from.attr > 0 || from.node.Parent == nil {
		return false
	}
	n := from.node.Parent.FirstChild
	for i := 0; i < nearby && n != nil; i++ {
		n = n.NextSibling
	}
	return n != nil
}

type siblingKey struct {
	// owner is the step or compound whose test was applied.
	owner  any
	parent *html.Node
}

// matching lists the nodes on an axis that pass a test, once for each page.
func (t *tree) matching(owner any, a axis, parent *html.Node, passes test) []ref {
	key := siblingKey{owner, parent}
	list, ok := t.siblings[key]
	if ok {
		return list
	}
	from := ref{node: parent}
	for r := a.first(from); r.node != nil; r = a.next(from, r) {
		if passes(t, r) {
			list = append(list, r)
		}
	}
	if t.siblings == nil {
		t.siblings = map[siblingKey][]ref{}
	}
	t.siblings[key] = list
	return list
}

// covers reports whether the step finds nothing from r that it did not find from earlier.
func (s *step) covers(earlier, r ref) bool {
	if len(s.filters) > 0 || earlier.attr > 0 || r.attr > 0 {
		return false
	}
	return s.axis.descends() && contains(earlier.node, r.node) || s.axis == followingSibling && earlier.node.Parent == r.node.Parent
}

// applyFilters leaves list as it is. With reverse, positions count from its end.
func applyFilters(t *tree, filters []filter, list []ref, reverse bool) []ref {
	for _, f := range filters {
		if f.test == nil {
			list = f.window.apply(list, reverse)
			continue
		}
		list = slices.DeleteFunc(slices.Clone(list), func(r ref) bool { return !f.test(t, r) })
	}
	return list
}
