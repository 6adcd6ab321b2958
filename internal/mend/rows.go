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
	each  schema.Chain
	until schema.Selector
	// firstOnly says that only the first match is read, and isFiltered that some rows rightly give nothing.
	firstOnly, isFiltered bool
	cases                 []listCase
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
	now := l.align(sources(l.each), l.until.Value)
	if len(l.each) > 0 && !now.isWhole() {
		now = l.replace(now)
	}
	l.group.setRows(now.rows)
	return now.rows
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
	isNew := best.beats(now)
	if isNew && best.extra > 0 && narrowing.MatchString(l.each[len(l.each)-1].Value) {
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
		l.group.note(Broken, l.each[0].Pos, l.key, old+" matches nothing, and no list on the page has any of the expected rows, so its fields were not mended")
	}
	return best
}

func (l *rowList) write(a alignment, notes []string) {
	kind := Mended
	if notes != nil {
		kind = Inferred
	}
	lines := append([]string{fmt.Sprintf("%s → %s", showChain(sources(l.each)), showChain(a.each))}, notes...)
	l.group.edit(Finding{kind, l.each[0].Pos, l.key, lines}, func(doc *specedit.Doc) error {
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

// candidates proposes selectors from a few of the expected rows that are on the page.
func (l *rowList) candidates() (found []lists.List) {
	const mostRows, mostTried, mostEach = 2, 40, 5
	cases := slices.Clone(l.cases)
	slices.SortStableFunc(cases, func(a, b listCase) int { return len(b.wants) - len(a.wants) })
	used, tried := 0, 0
	for _, c := range cases {
		for _, want := range c.wants {
			if used == mostRows || tried == mostTried {
				break
			}
			tried++
			places := l.locate(c.outer, want)
			if len(places) == 0 {
				continue
			}
			used++
			around := lists.RowsAround(c.outer.scope(), places)
			around = around[:min(len(around), mostEach)]
			if len(c.wants) == 1 {
				around = append(around, lists.Holders(c.outer.scope(), places)...)
			}
			for _, list := range around {
				if !slices.ContainsFunc(found, func(other lists.List) bool { return slices.Equal(other.Each, list.Each) && other.Until == list.Until }) {
					found = append(found, list)
				}
			}
		}
	}
	return found
}

// locate finds the values of an expected row anywhere in a scope. It gives none if they could be there by chance.
func (l *rowList) locate(outer *row, want map[string]any) (places [][]induce.Place) {
	var quantities [][]induce.Place
	total := 0
	for _, m := range l.marks {
		v := firstOf(want[m.field.name])
		at := slices.DeleteFunc(slices.Clone(m.index(outer)[keyOf(v)]), func(p induce.Place) bool { return p.Element != nil && induce.IsStruck(p.Element) })
		switch {
		case isNone(v) || len(at) == 0:
			continue
		case isQuantity(v) && strength(v) < 2*strong:
			quantities = append(quantities, at)
		default:
			places = append(places, at)
		}
		total += strength(v)
	}
	if total < strong {
		return nil
	}
	if len(places) == 0 {
		return quantities
	}
	// A number that has changed may now stand only in some other row, so it counts only near the rest.
	const near = 4
	for _, at := range quantities {
		if at = slices.DeleteFunc(at, func(p induce.Place) bool { return !isNear(p, places[0], near) }); len(at) > 0 {
			places = append(places, at)
		}
	}
	return places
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
