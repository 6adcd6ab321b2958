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
	return cut(t.sorted(found), first)
}

func cut(found []ref, first bool) []ref {
	if first && len(found) > 1 {
		return found[:1]
	}
	return found
}

// path is steps that start from the given node, from the root, or from what a
// filtered group finds.
type path struct {
	absolute bool
	group    union
	filters  []filter
	steps    []*step
}

// climb is what a path last found after leaving its row for the same nodes
// that the next row will climb to.
type climb struct {
	to, found []ref
	first     bool
}

func (p *path) find(t *tree, from ref, first bool) []ref {
	at := []ref{from}
	switch {
	case p.absolute:
		at[0] = ref{node: t.root}
	case p.group != nil:
		onlyFirst := len(p.filters) > 0 && p.filters[0].test == nil && p.filters[0].window.reach() == 1
		at = applyFilters(t, p.filters, p.group.find(t, from, onlyFirst), false)
	}
	top := len(p.steps)
	for top > 0 && !p.steps[top-1].axis.climbs() {
		top--
	}
	if p.absolute {
		top = 0
	} else if top == 0 {
		return follow(t, p.steps, at, first)
	}
	at = follow(t, p.steps[:top], at, false)
	if last, ok := t.climbs[p]; ok && last.first == first && slices.Equal(last.to, at) {
		return last.found
	}
	found := follow(t, p.steps[top:], at, first)
	if t.climbs == nil {
		t.climbs = map[*path]climb{}
	}
	t.climbs[p] = climb{to: slices.Clone(at), found: found, first: first}
	return found
}

// follow takes the steps from nodes that are in document order.
func follow(t *tree, steps []*step, at []ref, first bool) []ref {
	for i, s := range steps {
		if len(at) == 1 && i == len(steps)-1 && s.isAmongMany(at[0]) {
			return cut(s.list(t, at[0]), first)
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
	return cut(at, first)
}

// depthFirst reports whether the search should go on.
func depthFirst(t *tree, steps []*step, from ref, first bool, found *[]ref) bool {
	if len(steps) == 0 {
		*found = append(*found, from)
		return !first
	}
	return steps[0].visit(t, from, func(r ref) bool { return depthFirst(t, steps[1:], r, first, found) })
}

// keepsOrder reports whether taking the steps depth first from one node gives
// matches in document order and once each, or with first, gives the right first.
func keepsOrder(steps []*step, first bool) bool {
	const one, apart, nested = 0, 1, 2
	shape := one
	for _, s := range steps {
		switch a := s.axis; {
		case a == self, a == attributes && shape != one:
		case shape == one && (a == parent || a == nextElement || s.findsOne()):
		case shape == one && (a == attributes || a == followingSibling || a == precedingSibling), shape <= apart && a == child:
			shape = apart
		case shape == one, shape == apart && a.descends(), first && a.descends() && len(s.filters) == 0:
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
