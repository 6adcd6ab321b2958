package mend

import (
	"cmp"
	"slices"

	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// mendEach knows a follow's rows by their links and their `with` values.
func (m *linkMender) mendEach(f *follow) {
	const urlKey = "link"
	fields := slices.Clone(f.src.With)
	if len(f.src.Select) > 0 {
		fields = slices.DeleteFunc(fields, func(e schema.Entry[schema.Field]) bool {
			return len(e.Value.Select) > 0 && e.Value.Select[0].Value == "."
		})
	}
	shared := fields.Names()
	if len(f.src.Select) > 0 {
		fields = append(fields, schema.Entry[schema.Field]{Name: schema.Text{Value: " " + urlKey}, Value: schema.Field{Select: f.src.Select, Type: schema.URL}})
	}
	known := len(m.groups)
	list := rowList{group: m.newGroup(nil, f.key, fields, f.item), path: f.path.To("each"), key: f.key + " each", each: f.src.Each, until: f.src.Until, isFiltered: f.src.When.IsSet() || f.src.Max > 0 || f.src.Match.IsSet()}
	m.groups = m.groups[:known]
	for _, outer := range f.outer {
		c := listCase{outer: outer}
		links := m.share(f, outer.page)
		for i, l := range links {
			// Links that follow each other with the same values are from one row.
			if i == 0 || len(shared) == 0 && l.url != links[i-1].url || slices.ContainsFunc(shared, func(name string) bool { return !same(l.with[name], links[i-1].with[name]) }) {
				want := map[string]any{" " + urlKey: l.url}
				for name, v := range l.with {
					want[name] = v
				}
				c.wants = append(c.wants, want)
			}
		}
		list.cases = append(list.cases, c)
	}
	if len(f.outer) == len(m.pages) && (len(shared) > 0 || len(f.rows) == 0) {
		f.rows = list.mend()
		for _, r := range f.rows {
			r.at.Item = r.at.Item[len(fields):]
		}
	}
}

// mendWith reads a follow's `with` for each link that is expected.
func (m *linkMender) mendWith(f *follow, with *group) {
	var rows []*row
	for _, pg := range m.pages {
		share := m.share(f, pg)
		wants := map[string]map[string]any{}
		for _, l := range slices.Backward(share) {
			wants[l.url] = l.with
		}
		for _, l := range share {
			with.expected = append(with.expected, l.with)
		}
		links, seen := f.links(pg, sources(f.src.Select)), map[string]bool{}
		// Of two links to one page, a run takes the one with a text.
		slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(isBlank(a.node), isBlank(b.node)) })
		for _, l := range links {
			if !seen[l.url] {
				r := l.row.inside()
				r.at.Link, r.want, seen[l.url] = &l.node, wants[l.url], true
				rows = append(rows, r)
			}
		}
		for _, r := range f.rows {
			// A follow with a `url` has one link for each row.
			if len(f.src.Select) == 0 && r.page == pg && (r.want != nil || len(f.rows) == len(m.pages) && len(share) > 0) {
				rows = append(rows, &row{page: pg, at: r.at, want: r.want})
				if r.want == nil {
					rows[len(rows)-1].want = share[0].with
				}
			}
		}
	}
	with.setRows(rows)
	with.mendFields()
}

func isBlank(n selector.Node) int {
	text, _ := n.Text()
	return 1 - min(len(text), 1)
}
