package mend

import (
	"fmt"
	"slices"

	"golang.org/x/net/html"

	"crawlrun/extract"
	"crawlrun/internal/induce"
	"crawlrun/internal/specedit"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// A group is the fields of an item, a nested object, a `with` or `page`, and the rows that they are read from.
type group struct {
	*parserMender
	fields []*field
	// names has those that its expressions may read as `item`: its own, then those around it.
	names  []string
	isPage bool
	rows   []*row
	// expected has the objects that the tests expect of it, also those that no row stands for any more.
	expected []map[string]any
}

// A row is one place where a group is read.
type row struct {
	page *page
	// at has the values that the fields give now.
	at extract.Setting
	// want is the expected object, or nil if no test expects this row.
	want map[string]any
	// anchors are the elements from which other fields rightly get their values, by the field.
	anchors map[*field]*html.Node
}

// inside makes a row for a group that is read within this one.
func (r *row) inside() *row {
	return &row{page: r.page, at: r.at}
}

func (r *row) scope() induce.Scope { return r.page.Row(r.at.Row) }

// A field is one entry of a group, with its selectors as they have been mended so far.
type field struct {
	name, key string
	index     int
	pos       schema.Pos
	path      specedit.Path
	src       schema.Field
	compiled  extract.LoneField
	// isReadable is false for a field that can be read only in its place in the spec.
	isReadable bool
	// isSettled says that expected items have judged it. left is what to report of one that was not mended.
	isSettled bool
	isMended  bool
	left      *Finding
}

// selects reports whether the field takes a value of its own from the page.
func (f *field) selects() bool {
	return f.isReadable && len(f.src.Fields) == 0 && (len(choicesOf(f.src)) > 0 || f.src.Regex.IsSet() && !f.src.Expr.IsSet())
}

func (p *parserMender) newGroup(path specedit.Path, name string, fields schema.Map[schema.Field], outer []string) *group {
	g := &group{parserMender: p, names: append(fields.Names(), outer...)}
	for i, e := range fields {
		f := &field{name: e.Name.Value, key: name + "." + e.Name.Value, index: i, pos: e.Name.Pos, path: path.To(e.Name.Value), src: e.Value}
		f.compiled, f.isReadable = g.compile(f.src)
		g.fields = append(g.fields, f)
	}
	p.groups = append(p.groups, g)
	return g
}

func (g *group) compile(src schema.Field) (extract.LoneField, bool) {
	return g.program.CompileField(g.name, src, g.names)
}

// setRows gives each row room for the group's values, and reads them.
func (g *group) setRows(rows []*row) {
	g.rows = rows
	for _, r := range rows {
		if !g.isPage {
			r.at.Item = append(make([]value.Field, len(g.fields)), r.at.Item...)
		}
		r.anchors = map[*field]*html.Node{}
	}
	g.read(g.fields)
}

// values is where a setting has those of this group.
func (g *group) values(at extract.Setting) []value.Field {
	if g.isPage {
		return at.Page
	}
	return at.Item
}

// read reads some fields again in every row. One that would fail the page has no value.
func (g *group) read(fields []*field) {
	for _, r := range g.rows {
		for _, f := range fields {
			var got any
			if f.isReadable {
				got, _ = r.page.ReadAt(f.compiled, r.at)
			}
			g.values(r.at)[f.index] = value.Field{Name: f.name, Value: got}
			delete(r.anchors, f)
			if want, ok := r.want[f.name]; ok && f.selects() && strength(want) > 0 && same(want, got) {
				if nodes := r.page.Matches(f.compiled, r.at); len(nodes) > 0 && isShown(nodes[0].HTML()) {
					r.anchors[f] = nodes[0].HTML()
				}
			}
		}
	}
}

// change puts a mended field in the place of the old one.
func (g *group) change(f *field, src schema.Field) {
	f.src, f.isMended = src, true
	f.compiled, _ = g.compile(src) // it has been tried
	g.read(append([]*field{f}, g.readersOf(f, g.isPage)...))
}

// mendFields takes the fields that are surest first, since those that are right show where to look for the others.
func (g *group) mendFields() {
	rank := func(f *field) int {
		switch {
		case len(f.compiled.Reads()) > 0 && slices.ContainsFunc(g.fields, func(other *field) bool { return slices.Contains(g.readersOf(other, g.isPage), f) }):
			return 3
		case f.src.Hidden:
			return 2
		case slices.ContainsFunc(g.rows, func(r *row) bool { return isQuantity(r.want[f.name]) }):
			return 1
		}
		return 0
	}
	order := slices.Clone(g.fields)
	slices.SortStableFunc(order, func(a, b *field) int { return rank(a) - rank(b) })
	var unsolved []*search
	for _, f := range order {
		if len(f.src.Fields) > 0 {
			g.mendObject(f)
		} else if s := g.newSearch(f); s != nil && !s.mend() {
			unsolved = append(unsolved, s)
		}
	}
	for _, s := range unsolved {
		s.inferOrGiveUp()
	}
	g.mendColumns()
}

// mendObject mends a field that has fields of its own.
func (g *group) mendObject(f *field) {
	if !f.isReadable || f.src.Hidden || g.isPage || !slices.ContainsFunc(g.rows, func(r *row) bool { return r.want != nil && !same(r.want[f.name], r.at.Item[f.index].Value) }) {
		return
	}
	inner := g.newGroup(f.path.To("fields"), f.key, f.src.Fields, g.names)
	list := rowList{group: inner, path: f.path.To("select"), key: f.key, each: f.src.Select, until: f.src.Until, firstOnly: !f.src.All}
	for _, r := range g.rows {
		if r.want != nil {
			list.cases = append(list.cases, listCase{r, objects(r.want[f.name])})
		}
	}
	list.mend()
	inner.mendFields()
	src := f.src
	src.Select, src.Fields = list.each, slices.Clone(src.Fields)
	for i, mended := range inner.fields {
		src.Fields[i].Value = mended.src
	}
	g.change(f, src)
}

// oncePerRow leaves one of the items that `for` has made from each row.
func (g *group) oncePerRow(wants []map[string]any) []map[string]any {
	return slices.CompactFunc(wants, func(a, b map[string]any) bool {
		return !slices.ContainsFunc(g.fields, func(f *field) bool { return f.selects() && !same(a[f.name], b[f.name]) })
	})
}

// report notes the fields that were not mended.
func (g *group) report(isRedesigned bool) {
	for _, f := range g.fields {
		isUnmatched := func(r *row) bool { return len(r.page.Matches(f.compiled, r.at)) == 0 }
		switch {
		case f.left != nil:
			g.findings = append(g.findings, *f.left)
		case isRedesigned && f.selects() && len(f.src.Select) > 0 && len(g.rows) > 0 && all(g.rows, isUnmatched):
			g.note(Unchecked, f.pos, f.key, fmt.Sprintf("%s matches on no test's page, and no test shows what it should give; add a test whose page has this value", showChain(sources(f.src.Select))))
		case isRedesigned:
			if why := g.whyKeptUnsure(f); why != "" {
				g.note(Unsure, f.pos, f.key, showChain(sources(f.src.Select))+" still passes the tests, so it is left as it is", why)
			}
		}
	}
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(member T) bool { return !holds(member) })
}
