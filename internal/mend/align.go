package mend

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// An alignment is the rows of a selector, each with the expected object that it stands for.
type alignment struct {
	each  []string
	until string
	rows  []*row
	// found and lost count the expected objects, and extra the rows that stand for none.
	found, lost, extra int
	// held is the strength of the expected values that lie in their rows. right counts those that their
	// fields give as they are, and wanted all of them.
	held, right, wanted int
}

// isWhole reports whether no other selector could do better.
func (a alignment) isWhole() bool { return a.lost == 0 && a.extra == 0 && a.held == a.wanted }

// beats prefers the selector that has more of what is expected and less else, and then the one that fewer fields must change for.
func (a alignment) beats(b alignment) bool {
	if a.found != b.found {
		return a.found > b.found
	}
	return cmp.Or(b.extra-a.extra, a.held-b.held, a.right-b.right) > 0
}

// A mark is a value of one field.
type mark struct {
	field *field
	key   string
}

// align pairs the rows of a selector with the expected objects, by the values that lie in them. With no selector, the row is the scope.
func (l *rowList) align(each []string, until string) alignment {
	a := alignment{each: each, until: until}
	for _, c := range l.cases {
		nodes := []selector.Node{c.outer.at.Row}
		if len(each) > 0 {
			nodes = lists.Select(c.outer.scope(), each, until)
		}
		if l.firstOnly {
			nodes = nodes[:min(len(nodes), 1)]
		}
		rows := make([]*row, len(nodes))
		for i, n := range nodes {
			rows[i] = c.outer.inside()
			if len(each) > 0 {
				rows[i].at.Row, rows[i].at.RowNo, rows[i].at.Link = n, i+1, nil
			}
		}
		found := l.pair(&a, rows, c.wants)
		a.rows, a.found, a.lost = append(a.rows, rows...), a.found+found, a.lost+len(c.wants)-found
		for _, r := range rows {
			if r.want == nil && len(each) > 0 && !l.isFiltered && !l.isHeader(r) {
				a.extra++
			}
		}
	}
	return a
}

// isHeader reports whether a row gives no item because it is a table's header.
func (l *rowList) isHeader(r *row) bool {
	e := r.at.Row.HTML()
	return e != nil && e.Data == "tr" && len(r.scope().Select("td")) == 0
}

// pair gives each row the object that it holds the most of, and counts the pairs.
func (l *rowList) pair(a *alignment, rows []*row, wants []map[string]any) (found int) {
	having := map[mark][]int{}
	marksOf := make([][]mark, len(wants))
	weights := map[mark]int{}
	for i, want := range wants {
		for _, m := range l.marks {
			if v := firstOf(want[m.field.name]); !isNone(v) {
				k := mark{m.field, keyOf(v)}
				having[k], marksOf[i], weights[k] = append(having[k], i), append(marksOf[i], k), strength(v)
				// A short value is in a larger row by chance, which is no reason to prefer that.
				if weights[k] >= strong {
					a.wanted += weights[k]
				}
			}
		}
	}
	isEnough := enoughToPair(marksOf, having, weights)
	taken := make([]bool, len(wants))
	for at, r := range rows {
		given := l.given(r)
		held := maps.Clone(given)
		if len(a.each) > 0 && (at >= len(wants) || !all(marksOf[at], func(k mark) bool { return given[k] })) {
			l.addHeld(held, r, having)
		}
		// A value that many rows share tells little.
		scores := map[int]float64{}
		for k := range held {
			for _, i := range having[k][:min(len(having[k]), 8)] {
				scores[i] += float64(weights[k]) / float64(len(having[k]))
			}
		}
		best := -1
		for i, score := range scores {
			if !taken[i] && isEnough(i, score, held) && (best < 0 || cmp.Or(cmp.Compare(score, scores[best]), best-i) > 0) {
				best = i
			}
		}
		isInPlace := at < len(wants) && !taken[at] && all(marksOf[at], func(k mark) bool { return held[k] }) && (len(marksOf[at]) > 0 || len(rows) == len(wants))
		// With nothing to tell it from, a lone row is the lone object even if every value has changed.
		if isInPlace || len(rows) == 1 && len(wants) == 1 && (scores[0] > 0 || slices.Equal(a.each, sources(l.each))) {
			best = at
		}
		if best < 0 {
			continue
		}
		taken[best], r.want, found = true, wants[best], found+1
		for _, k := range marksOf[best] {
			if held[k] && weights[k] >= strong {
				a.held += weights[k]
			}
			if given[k] {
				a.right++
			}
		}
	}
	return found
}

// enoughToPair gives the test of whether a row holds enough of an object. A new row may well share a town, a maker and a date
// with one that has gone. So it takes one of the object's own values, which are those of a field that repeats none and is no
// quantity. If that is short, or there is no such field, it takes half of all the values that do not change with time.
func enoughToPair(marksOf [][]mark, having map[mark][]int, weights map[mark]int) func(object int, score float64, held map[mark]bool) bool {
	const long = 10
	repeats := map[*field]bool{}
	for k, objects := range having {
		repeats[k.field] = repeats[k.field] || len(objects) > 1
	}
	return func(object int, score float64, held map[mark]bool) bool {
		lasting, hasOwn, longestOwn := 0.0, false, 0
		for _, k := range marksOf[object] {
			if isQuantity(strings.Trim(k.key, `"`)) {
				continue
			}
			lasting += float64(weights[k]) / float64(len(having[k]))
			if hasOwn = hasOwn || !repeats[k.field]; !repeats[k.field] && held[k] {
				longestOwn = max(longestOwn, weights[k])
			}
		}
		return longestOwn >= long || (longestOwn > 0 || !hasOwn) && score >= max(strong-1, lasting/2)
	}
}

// given has the values that the fields give in a row, as they are.
func (l *rowList) given(r *row) map[mark]bool {
	given, at := map[mark]bool{}, r.at
	at.Item = append(make([]value.Field, 0, len(l.marks)), at.Item...)
	for _, m := range l.marks {
		if v, err := r.page.ReadAt(m.compiled, at); err == nil && !isNone(v) {
			given[mark{m.field, keyOf(firstOf(v))}] = true
			at.Item = append(at.Item, value.Field{Name: m.field.name, Value: v})
		}
	}
	return given
}

// addHeld adds the expected values that the fields could give in a row, with other selectors.
func (l *rowList) addHeld(held map[mark]bool, r *row, expected map[mark][]int) {
	top := r.at.Row.HTML()
	isOwn := func(p induce.Place) bool {
		return p.Element == nil || !induce.IsStruck(p.Element) && !isInTeaser(p.Element, top, r)
	}
	for _, m := range l.marks {
		for key, places := range m.index(r) {
			if k := (mark{m.field, key}); expected[k] != nil && slices.ContainsFunc(places, isOwn) {
				held[k] = true
			}
		}
	}
}
