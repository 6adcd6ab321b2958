package mend

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/selector"
	"crawlrun/internal/specedit"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// A rowList is an `each`, or the `select` of a field that has fields, with the objects that are expected of it.
type rowList struct {
	group *group
	path  specedit.Path
	key   string
	pos   schema.Pos
	each  schema.Chain
	until schema.Selector
	// firstOnly says that only the first match is read, and isFiltered that some rows rightly give nothing.
	firstOnly, isFiltered bool
	// isRecord says that it is an item with no `each`, so a page is one record.
	isRecord bool
	cases    []listCase
	// marks are the fields by whose values a row is known.
	marks []*reader
}

// A listCase is one scope of the selector.
type listCase struct {
	outer *row
	wants []map[string]any
}

// mend gives the group its rows. It returns them all, also those that no test expects.
func (l *rowList) mend() []*row {
	for _, f := range l.group.fields {
		if f.selects() && !f.src.Hidden {
			l.marks = append(l.marks, l.group.newReader(f, f.src))
		}
	}
	if l.isRecord {
		l.cases = slices.DeleteFunc(l.cases, l.isAnotherPage)
	}
	for _, c := range l.cases {
		l.group.expected = append(l.group.expected, c.wants...)
	}
	now := l.align(sources(l.each), l.until.Value)
	if len(l.each) > 0 && !now.isWhole() {
		now = l.replace(now)
	}
	l.group.setRows(now.rows)
	return now.rows
}

// isAnotherPage notes a test whose page has lost its record, as when a product is no longer sold. It would speak against every selector.
func (l *rowList) isAnotherPage(c listCase) bool {
	if len(c.wants) != 1 || c.outer.page.test.passes() || 2*len(l.given(c.outer)) > len(l.marks) {
		return false
	}
	var kept, lost, lostTexts int
	for _, m := range l.marks {
		switch v := firstOf(c.wants[0][m.field.name]); {
		case strength(v) < strong:
		case len(m.index(c.outer)[keyOf(v)]) > 0 || len(c.outer.scope().Find(v)) > 0:
			kept++
		case isQuantity(v):
			lost++
		default:
			lost, lostTexts = lost+1, lostTexts+1
		}
	}
	if lostTexts < 2 || 5*kept > lost {
		return false
	}
	l.group.note(Skipped, l.pos, fmt.Sprintf("test %q", c.outer.page.test.Name), "its page has next to none of the expected values, so it may be a block page, or its record has gone; record it again, or give it another url")
	return true
}

// narrowing is a part of a selector that leaves out some of the rows of a list.
var narrowing = regexp.MustCompile(`:(not|has|contains)\(|[\w-]\.[\w-]+\.[\w-]+$|(^|\s)\.[\w-]+\.[\w-]+$|\[\?|\]\[`)

// replace looks for a selector that gives more of the expected rows than the present one does, or fewer others.
func (l *rowList) replace(now alignment) alignment {
	best, old := now, showChain(sources(l.each))
	for _, list := range l.candidates() {
		if next := l.align(list.Each, list.Until); next.found > 0 && next.beats(best) {
			best = next
		}
	}
	isNew, isNarrow := best.beats(now), narrowing.MatchString(l.each[len(l.each)-1].Value)
	if len(best.rows) == 0 && best.lost > 2 && !isNarrow && !l.firstOnly {
		if next := l.successor(); len(next.rows) > 0 {
			best, isNew = next, true
		}
	}
	if isNew && best.extra > 0 && isNarrow {
		// The other rows are more likely to be those that the old selector left out than new ones.
		if best = l.narrowed(best); best.extra > 0 {
			l.group.note(Broken, l.each[0].Pos, l.key, fmt.Sprintf("%s leaves out some rows of its list, and nothing on the page now tells those from the expected ones", old))
			return alignment{}
		}
	}
	var notes []string
	if best.lost > 0 || best.extra > 0 {
		notes = []string{fmt.Sprintf("the list has other rows now: %d of the %d expected are there, and %d others", best.found, best.found+best.lost, best.extra)}
	}
	switch {
	case isNew:
		l.write(best, notes)
	case len(best.rows) > 0 && notes != nil:
		l.group.note(Changed, l.each[0].Pos, l.key, notes...)
	case best.lost > 0:
		l.group.note(Broken, l.each[0].Pos, l.key, old+" matches nothing, and no list on the page has the expected rows or others like them, so its fields were not mended; show one of its rows with --rows")
	}
	return best
}

func (l *rowList) write(a alignment, notes []string) {
	l.group.edit(replaced(l.key, l.each, a.each, notes), func(doc *specedit.Doc) error {
		err, until := doc.Set(l.path, specedit.Texts(a.each...)), l.path[:len(l.path)-1].To("until")
		switch a.until {
		case l.until.Value:
			return err
		case "":
			return cmp.Or(err, doc.Remove(until))
		}
		return cmp.Or(err, doc.Set(until, specedit.Text(a.until)))
	})
	l.each, l.until = chainOf(a.each), schema.Selector{}
	if a.until != "" {
		l.until = chainOf([]string{a.until})[0]
	}
}

// candidates proposes selectors from the expected rows that have the most of their values on the page.
func (l *rowList) candidates() (found []lists.List) {
	const mostRows, mostTried, mostEach = 2, 60, 5
	type located struct {
		listCase
		places   [][]induce.Place
		strength int
	}
	cases := slices.Clone(l.cases)
	slices.SortStableFunc(cases, func(a, b listCase) int { return len(b.wants) - len(a.wants) })
	var rows []located
	for _, c := range cases[:min(len(cases), mostEach)] {
		indexes := xslices.Map(l.marks, func(m *reader) map[string][]induce.Place { return m.index(c.outer) })
		for _, want := range c.wants[:min(len(c.wants), mostTried)] {
			if places, total := l.locate(indexes, want); total >= strong {
				rows = append(rows, located{c, places, total})
			}
		}
	}
	// A case with one row shows no list.
	slices.SortStableFunc(rows, func(a, b located) int {
		return cmp.Or(min(len(b.wants), 2)-min(len(a.wants), 2), b.strength-a.strength)
	})
	for _, r := range rows[:min(len(rows), mostRows)] {
		around := lists.RowsAround(r.outer.scope(), r.places)
		if len(around) == 0 && len(r.wants) > 1 {
			// In a table, the next row is near too.
			around = lists.RowsAround(r.outer.scope(), r.places[:1])
		}
		found = withLists(found, around[:min(len(around), mostEach)])
		if len(r.wants) == 1 {
			found = withLists(found, lists.Holders(r.outer.scope(), r.places))
		}
	}
	return found
}

// withLists adds those that are not yet there.
func withLists(found, more []lists.List) []lists.List {
	for _, list := range more {
		if !slices.ContainsFunc(found, func(other lists.List) bool { return slices.Equal(other.Each, list.Each) && other.Until == list.Until }) {
			found = append(found, list)
		}
	}
	return found
}

// locate finds the values of an expected row in the index of each mark, and sums the strength of those that stand together.
func (l *rowList) locate(indexes []map[string][]induce.Place, want map[string]any) (places [][]induce.Place, total int) {
	type value struct {
		at             []induce.Place
		strength, rank int
	}
	var values []value
	for i, m := range l.marks {
		v := firstOf(want[m.field.name])
		at := slices.DeleteFunc(slices.Clone(indexes[i][keyOf(v)]), func(p induce.Place) bool { return p.Element != nil && induce.IsStruck(p.Element) })
		if rank := strength(v); !isNone(v) && len(at) > 0 {
			if isQuantity(v) {
				rank /= 2
			}
			values = append(values, value{at, strength(v), rank})
		}
	}
	// A value that has changed may now stand only in some other row, so each counts only near the one that tells the most.
	const near = 4
	slices.SortStableFunc(values, func(a, b value) int { return b.rank - a.rank })
	for i, v := range values {
		if i > 0 {
			v.at = slices.DeleteFunc(v.at, func(p induce.Place) bool { return !isNear(p, places[0], near) })
		}
		if len(v.at) > 0 {
			places, total = append(places, v.at), total+v.strength
		}
	}
	return places, total
}

// firstOf gives a list's first member, and any other value as it is.
func firstOf(v any) any {
	if list, ok := v.([]any); ok && len(list) > 0 {
		return list[0]
	}
	return v
}

// narrowed tries for a selector of just the expected rows, by what they are and not by where.
func (l *rowList) narrowed(a alignment) alignment {
	for _, c := range l.cases {
		var expected []selector.Node
		for _, r := range a.rows {
			if r.want != nil && r.page == c.outer.page && r.at.Row.HTML() != nil {
				expected = append(expected, r.at.Row)
			}
		}
		if len(expected) == 0 || a.until != "" {
			continue
		}
		for _, route := range lists.Matching(c.outer.scope(), xslices.Map(expected, selector.Node.HTML)) {
			if next := l.align(route.Select, ""); next.extra == 0 && next.found == a.found && !isPositional(route.Select) {
				return next
			}
		}
	}
	return a
}
