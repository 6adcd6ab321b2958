package selector

import "slices"

// union is alternatives, whose matches are merged. Lists of matches may be
// shared, so no caller changes one.
type union []*path

func (u union) find(t *tree, from ref, first bool) []ref {
	if len(u) == 1 {
		return u[0].find(t, from, first)
	}
	var found []ref
	for _, p := range u {
		found = append(found, p.find(t, from, first)...)
	}
	return atMostOne(t.sorted(found), first)
}

// path is steps that start from the given node, from the root, or from what a
// filtered group finds.
type path struct {
	absolute bool
	group    union
	filters  []filter
	steps    []*step
}

// tailResult caches what a path's steps found after its last step upwards, or
// from the root. The rows of a table all get there, as with ../tr[last()].
type tailResult struct {
	from, found []ref
	first       bool
}

func (p *path) find(t *tree, from ref, first bool) []ref {
	at := []ref{from}
	switch {
	case p.absolute:
		at[0] = ref{node: t.root}
	case p.group != nil:
		onlyFirst := len(p.filters) > 0 && p.filters[0].test == nil && p.filters[0].window.limit() == 1
		at = applyFilters(t, p.filters, p.group.find(t, from, onlyFirst), false)
	}
	tail := len(p.steps)
	for tail > 0 && !p.steps[tail-1].axis.ascends() {
		tail--
	}
	if p.absolute {
		tail = 0
	} else if tail == 0 {
		return takeSteps(t, p.steps, at, first)
	}
	at = takeSteps(t, p.steps[:tail], at, false)
	if last, ok := t.tails[p]; ok && last.first == first && slices.Equal(last.from, at) {
		return last.found
	}
	found := takeSteps(t, p.steps[tail:], at, first)
	put(&t.tails, p, tailResult{slices.Clone(at), found, first})
	return found
}

// takeSteps starts from nodes that are in document order.
func takeSteps(t *tree, steps []*step, at []ref, first bool) []ref {
	for i, s := range steps {
		if len(at) == 1 && i == len(steps)-1 && s.usesIndex(at[0]) {
			return atMostOne(s.list(t, at[0]), first)
		}
		var found []ref
		if len(at) == 1 && keepsOrder(steps[i:], first) {
			depthFirst(t, steps[i:], at[0], first, &found)
			return found
		}
		var last ref
		for _, r := range at {
			if last.node == nil || !s.covers(last, r) {
				depthFirst(t, steps[i:i+1], r, false, &found)
				last = r
			}
		}
		if len(at) > 1 {
			found = t.sorted(found)
		}
		at = found
	}
	return atMostOne(at, first)
}

// depthFirst reports whether the search should go on.
func depthFirst(t *tree, steps []*step, from ref, first bool, found *[]ref) bool {
	if len(steps) == 0 {
		*found = append(*found, from)
		return !first
	}
	s := steps[0]
	if len(steps) > 1 && len(s.filters) == 0 && (s.axis == followingSibling || s.axis == precedingSibling) && s.usesIndex(from) {
		s = s.leadingTo(steps[1:])
	}
	return s.visit(t, from, func(r ref) bool { return depthFirst(t, steps[1:], r, first, found) })
}

// keepsOrder reports whether taking the steps depth first from one node gives
// matches in document order and once each, or with first, gives the right first.
func keepsOrder(steps []*step, first bool) bool {
	// The steps so far lead to one node, to nodes of which none contains another, or to any nodes.
	const one, disjoint, nested = 0, 1, 2
	shape := one
	for _, s := range steps {
		switch a := s.axis; {
		case a == self, a == attributes && shape != one:
		case shape == one && (a == parent || a == nextElement || s.findsOne()):
		case shape == one && (a == attributes || a == followingSibling || a == precedingSibling), shape <= disjoint && (a == child || a == tableRows):
			shape = disjoint
		case shape == one, shape == disjoint && a.descends(), first && a.descends() && len(s.filters) == 0:
			shape = nested
		default:
			return false
		}
	}
	return true
}

func (s *step) findsOne() bool {
	return slices.ContainsFunc(s.filters, func(f filter) bool { return f.test == nil && f.window.single() })
}
