package learn

import (
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// An example is a value that binds a field, and the page that it is on.
type example struct {
	induce.Example
	page *page
	// row is the index in page.rows.
	row int
}

// untyped gives a typed value as plain text.
func untyped(v any) any {
	switch v := v.(type) {
	case induce.Typed:
		return string(v)
	case []any:
		return xslices.Map(v, untyped)
	}
	return v
}

func isList(v any) bool {
	_, ok := v.([]any)
	return ok
}

// inList takes one typed value as a list of one, since the command line cannot tell the two apart.
func inList(want any) any {
	if _, typed := want.(induce.Typed); typed {
		return []any{want}
	}
	return want
}

// same reports whether a field's value is the one that is wanted.
func same(want, got any) bool {
	return induce.Same(want, got) || isList(got) && induce.Same(inList(want), got)
}

func (r typedRow) wants() map[string]any {
	wants := map[string]any{}
	for name, texts := range r {
		wants[name] = want(texts)
	}
	return wants
}

// expected gives the rows of an item that a page's test had before this call.
func (p *page) expected(item string) []map[string]any {
	if p.before == nil {
		return nil
	}
	return rowsOf(p.before.Want, item)
}

// maxSought is how many expected rows are looked for by their values. The first few make as good an example as all.
const maxSought = 20

// bindings gives the values that bind on a page, by row and then by field.
func (p *page) bindings(item string) map[int]map[string]any {
	byRow := map[int]map[string]any{}
	add := func(row int, values map[string]any) {
		if row >= 0 && row < len(p.rows) {
			byRow[row] = merge(byRow[row], values)
		}
	}
	expected, given := p.expected(item), map[string]bool{}
	key := func(row map[string]any) string { return string(value.AppendJSON(nil, row)) }
	if p.before != nil {
		for _, row := range rowsOf(p.before.Got, item) {
			given[key(row)] = true
		}
	}
	for i, row := range expected {
		own := maps.Clone(row)
		maps.DeleteFunc(own, func(name string, _ any) bool { return p.note.Written[name] != "" })
		// Rows that give no item, such as headers, put the two lists out of step.
		if len(own) > 0 && len(expected) != len(p.rows) {
			if i >= maxSought {
				break
			}
			i = p.locate(row)
		}
		// A new recording of a list may have other rows, which share a town or a price with the old by chance.
		if len(own) > 0 && len(p.rows) > 1 && !given[key(row)] && !p.hasMostOf(i, row) {
			continue
		}
		add(i, own)
	}
	for _, row := range p.note.Typed {
		add(p.locate(row.wants()), row.wants())
	}
	return byRow
}

func merge(under, over map[string]any) map[string]any {
	both := map[string]any{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// examples gives what binds each field of the target, on all pages.
func (l *lesson) examples() map[string][]example {
	byField := map[string][]example{}
	for _, p := range l.examplePages() {
		rows := p.bindings(l.target.item)
		for _, row := range slices.Sorted(maps.Keys(rows)) {
			for name, want := range rows[row] {
				byField[name] = append(byField[name], example{induce.Example{Scope: p.rows[row], Want: want}, p, row})
			}
		}
	}
	return byField
}

// otherValues lists what was typed for the target's other fields.
func (l *lesson) otherValues(field string) (texts []string) {
	for _, p := range l.examplePages() {
		for _, row := range p.note.Typed {
			for name, own := range row {
				if name != field {
					texts = append(texts, own...)
				}
			}
		}
	}
	return texts
}

// takeValues notes the typed values that are on the page, and reports the others. It gives the names of the first kind.
func (l *lesson) takeValues(p *page) (names []string) {
	all := typedRow{}
	for _, v := range l.Values {
		all[v.Name] = v.Texts
	}
	at := p.locate(all.wants())
	scope, where := p.sample.Whole(), "on the page"
	inRow := len(l.target.Each) > 0 && at >= 0
	if inRow {
		scope, where = p.rows[at], "in the row that has the other values"
	}
	taken := typedRow{}
	for _, v := range l.Values {
		missing := filter(v.Texts, func(text string) bool {
			if !inRow {
				return !p.has(induce.Typed(text))
			}
			return !holds(scope, induce.Typed(text))
		})
		switch {
		case len(missing) > 0:
			l.report.fail("%s: %s is nowhere %s", v.Name, show(missing[0]), where)
			if nearest := scope.Nearest(missing[0]); len(nearest) > 0 {
				l.report.detail("nearest: %s", strings.Join(xslices.Map(nearest, func(text string) string { return show(text) }), ", "))
			}
		case at < 0:
			l.report.fail("%s: no row of `each: %s` has the values; give one that is in a row, or use --rows to find other rows", v.Name, l.target.each())
		case !p.isOwn(l.target.item, v.Name) && same(want(v.Texts), p.bindings(l.target.item)[at][v.Name]):
			names = append(names, v.Name) // the test has it already, and its other rows go on binding
		default:
			taken[v.Name], names = append([]string{}, v.Texts...), append(names, v.Name)
			p.note.Written[v.Name] = digest(p.expected(l.target.item), v.Name)
		}
	}
	if i := slices.IndexFunc(p.note.Typed, func(row typedRow) bool { return p.locate(row.wants()) == at }); i >= 0 {
		maps.Copy(p.note.Typed[i], taken)
	} else {
		p.note.Typed = append(p.note.Typed, taken)
	}
	return names
}

// dropGone forgets the values that were typed for a page, and that it no longer has now that it is fetched again.
func (l *lesson) dropGone(p *page) {
	for _, row := range p.note.Typed {
		for _, name := range slices.Sorted(maps.Keys(row)) {
			if v := want(row[name]); !p.has(v) {
				delete(row, name)
				l.report.say("note", "%s: the page no longer has %s, so that is no longer an example", name, show(v))
			}
		}
	}
}
