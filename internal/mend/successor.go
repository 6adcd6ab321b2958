package mend

import (
	"maps"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
)

// successor finds the list that has taken the place of one whose rows have all gone: it is about as long, and has a column for half of the fields.
func (l *rowList) successor() (best alignment) {
	// One column may be there by chance, unless it is the only one.
	most := max((len(l.marks)-1)/2, min(len(l.marks)-1, 1))
	for _, list := range l.listsOfTheKind() {
		a := l.align(list.Each, list.Until)
		if !isWithin(3, float64(len(a.rows)), float64(len(l.group.expected))) {
			continue
		}
		l.group.setRows(a.rows)
		columns := 0
		for _, m := range l.marks {
			if c := l.group.newColumn(m.field); c != nil {
				if g, _ := c.find(); g != nil || c.try(m.field.src) != nil {
					columns++
				}
			}
		}
		if columns > most {
			best, most = l.align(list.Each, list.Until), columns
		}
	}
	return best
}

// listsOfTheKind proposes the lists around a few places whose values are of the fields' kinds, the likeliest first.
func (l *rowList) listsOfTheKind() (found []lists.List) {
	const mostFields, seeds = 4, 3
	outer := l.cases[slices.IndexFunc(l.cases, func(c listCase) bool { return len(c.wants) > 0 })].outer
	for _, m := range l.marks[:min(len(l.marks), mostFields)] {
		at := slices.IndexFunc(l.group.expected, func(want map[string]any) bool { return !isNone(want[m.field.name]) })
		if at < 0 {
			continue
		}
		var places []induce.Place
		index := m.index(outer)
		for _, key := range slices.Sorted(maps.Keys(index)) {
			p := index[key][len(index[key])-1]
			if mayHaveBecome(firstOf(l.group.expected[at][m.field.name]), m.valueAt(outer, p)) {
				places = append(places, p)
			}
		}
		for i := len(places) / (2 * seeds); i < len(places); i += 1 + len(places)/seeds {
			around := lists.RowsAround(outer.scope(), [][]induce.Place{places[i : i+1]})
			found = withLists(found, around[:min(len(around), 1)])
		}
	}
	slices.SortStableFunc(found, func(a, b lists.List) int { return a.Cost - b.Cost })
	return found
}
