package learn

import (
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// holds reports whether a value is anywhere in a scope.
func holds(scope induce.Scope, want any) bool {
	if list, ok := want.([]any); ok {
		return !slices.ContainsFunc(list, func(v any) bool { return !holds(scope, v) })
	}
	return want == nil || len(scope.Find(want)) > 0
}

// has reports whether a value is anywhere on the page.
func (p *page) has(want any) bool {
	key := string(value.AppendJSON(nil, untyped(want)))
	if _, known := p.found[key]; !known {
		p.found[key] = holds(p.sample.Whole(), want)
	}
	return p.found[key]
}

// setRows divides the page into the target's rows.
func (p *page) setRows(t target) {
	p.rows, p.located = t.rowsIn(p.sample), map[string]int{}
	p.texts = xslices.Map(p.rows, func(row induce.Scope) string {
		text, _ := row.Node.Text() // a row with none is searched last
		return text
	})
}

// locate gives the index of the first row that has the most of some values, or -1 if there are several rows and it has none.
func (p *page) locate(values map[string]any) int {
	if len(p.rows) == 1 {
		return 0
	}
	key := string(value.AppendJSON(nil, untyped(xslices.Map(slices.Sorted(maps.Keys(values)), func(name string) any { return values[name] }))))
	if _, known := p.located[key]; !known {
		p.located[key] = p.search(filter(slices.Collect(maps.Values(values)), func(v any) bool { return v != nil }))
	}
	return p.located[key]
}

// hasMostOf reports whether a row, which may be -1, has at least half of some values.
func (p *page) hasMostOf(row int, values map[string]any) bool {
	wants := filter(slices.Collect(maps.Values(values)), func(v any) bool { return v != nil })
	return row >= 0 && 2*len(filter(wants, func(v any) bool { return holds(p.rows[row], v) })) >= len(wants)
}

// search looks first in the rows whose text has the values as they were typed, since a full search of a row is dear.
func (p *page) search(wants []any) int {
	shown, order := make([]int, len(p.rows)), make([]int, len(p.rows))
	for i, text := range p.texts {
		order[i], shown[i] = i, len(filter(wants, func(v any) bool { return strings.Contains(text, value.Text(untyped(v))) }))
	}
	slices.SortStableFunc(order, func(a, b int) int { return shown[b] - shown[a] })
	at, most := -1, 0
	for n, i := range order {
		if n == 1 && most < len(wants) {
			wants = filter(wants, p.has) // no row is searched for what the page lacks
		}
		if most == len(wants) || most > 0 && shown[i] == 0 && shown[at] > 0 {
			break
		}
		if held := len(filter(wants, func(v any) bool { return holds(p.rows[i], v) })); held > most {
			at, most = i, held
		}
	}
	return at
}

// best gives the index of the first member with the highest score, or -1 if none scores above 0.
func best[T any](all []T, score func(T) int) int {
	at, most := -1, 0
	for i, v := range all {
		if n := score(v); n > most {
			at, most = i, n
		}
	}
	return at
}
