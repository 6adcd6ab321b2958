package mend

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/selector"
	"crawlrun/internal/specedit"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// A follow is one entry of a follow list that selects its links.
type follow struct {
	src    schema.Follow
	path   specedit.Path
	key    string
	parser string
	match  *regexp.Regexp
	// outer has the rows that it is run in, and rows those of its `each`, or the same.
	outer, rows []*row
	// item has the names that its `with` may read.
	item []string
}

func (p *parserMender) newFollows(path specedit.Path, owner string, src []schema.Follow, outer []*row, item []string) (follows []*follow) {
	for i, s := range src {
		if len(s.Select) == 0 && len(s.Each) == 0 && len(s.With) == 0 || len(s.Submit) > 0 {
			continue
		}
		f := &follow{src: s, path: path.To("follow", specedit.Index(i)), key: owner + ": follow", parser: cmp.Or(s.Parse.Value, p.name), outer: outer, item: item}
		f.match, _ = regexp.Compile(s.Match.Value) // the spec has been checked
		for _, r := range outer {
			nodes := []selector.Node{r.at.Row}
			if len(s.Each) > 0 {
				nodes = lists.Select(r.scope(), sources(s.Each), s.Until.Value)
			}
			for _, n := range nodes {
				f.rows = append(f.rows, r.inside())
				f.rows[len(f.rows)-1].at.Row = n
			}
		}
		follows = append(follows, f)
	}
	return follows
}

// A link is one that a test expects, or that a selector finds.
type link struct {
	url  string
	with map[string]any
	row  *row
	node selector.Node
}

// expectedLinks lists those of a page that lead to a parser.
func (pg *page) expectedLinks(parser string) (links []link) {
	for _, want := range objects(pg.test.Want["links"]) {
		if url, _ := want["url"].(string); want["parser"] == parser {
			with, _ := want["with"].(map[string]any)
			links = append(links, link{url: web.WithoutFragment(url), with: with})
		}
	}
	return links
}

// address is what two links are compared by. A follow's own `query` is not in the page's link.
func (f *follow) address(url string) string {
	if len(f.src.Query) > 0 {
		url, _, _ = strings.Cut(url, "?")
	}
	return url
}

// links gives those that a selector finds on a page.
func (f *follow) links(pg *page, steps []string) (links []link) {
	for _, r := range f.rows {
		if r.page != pg || len(steps) == 0 {
			continue
		}
		for _, match := range r.scope().Select(steps...) {
			for _, url := range lists.URLs(pg.Page, []selector.Node{match}) {
				if f.match.MatchString(url) && (web.Split(url).IsHTTP() || web.IsSaved(url)) {
					links = append(links, link{url: f.address(url), row: r, node: match.AsLinkOf(r.at.Row)})
				}
			}
		}
	}
	return links
}

func addresses(links []link) map[string]bool {
	set := map[string]bool{}
	for _, l := range links {
		set[l.url] = true
	}
	return set
}

// A linkMender mends the follows and the `next` of a parser. An expectation does not say which of them gave a link.
type linkMender struct {
	*parserMender
	follows []*follow
	next    *schema.Next
}

func (m *linkMender) mend() {
	// Tests that fail only by their items have nothing to say here.
	if all(m.pages, func(pg *page) bool {
		return pg.test.Action == schema.ThenAccept && all(pg.test.Differences, isAboutItems)
	}) {
		return
	}
	m.mendNext()
	for _, f := range m.follows {
		with := m.newGroup(f.path.To("with"), f.key+".with", f.src.With, f.item)
		if len(f.src.Each) > 0 {
			m.mendEach(f, with)
		}
		if len(f.src.Select) > 0 {
			m.mendSelect(f)
		}
		m.mendWith(f, with)
	}
}

func isAboutItems(difference string) bool { return strings.HasPrefix(difference, "items") }

// share lists the links of a page that are left for a follow to give, in their order.
func (m *linkMender) share(f *follow, pg *page) []link {
	expected := pg.expectedLinks(f.parser)
	if url := m.nextOn(pg); url != "" && len(expected) > 0 && expected[len(expected)-1].url == url {
		expected = expected[:len(expected)-1]
	}
	others := map[string]int{}
	for _, other := range m.follows {
		if other != f && other.parser == f.parser {
			for _, l := range other.links(pg, sources(other.src.Select)) {
				others[l.url]++
			}
		}
	}
	expected = xslices.Map(expected, func(l link) link { l.url = f.address(l.url); return l })
	return slices.DeleteFunc(expected, func(l link) bool { others[l.url]--; return others[l.url] >= 0 })
}

// mendEach knows a follow's rows by their links and their `with` values.
func (m *linkMender) mendEach(f *follow, with *group) {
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

// A coverage is how well a selector gives a follow's share of the links.
type coverage struct {
	steps              []string
	found, lost, extra int
	// isExact says that it gives each as often as is expected.
	isExact bool
}

func (m *linkMender) cover(f *follow, steps []string) coverage {
	c := coverage{steps: steps, isExact: true}
	for _, pg := range m.pages {
		share, links := m.share(f, pg), f.links(pg, steps)
		want, got, expected := addresses(share), addresses(links), map[string]bool{}
		for _, l := range pg.expectedLinks(f.parser) {
			expected[f.address(l.url)] = true
		}
		for url := range want {
			if got[url] {
				c.found++
			} else {
				c.lost++
			}
		}
		for url := range got {
			if !expected[url] && f.src.Max == 0 && !f.src.When.IsSet() {
				c.extra++
			}
		}
		c.isExact = c.isExact && len(links) == len(share)
	}
	return c
}

func (m *linkMender) mendSelect(f *follow) {
	now := m.cover(f, sources(f.src.Select))
	if now.lost == 0 && now.extra == 0 || len(f.rows) == 0 {
		return
	}
	// The links that are lost may be those of a later follow.
	isShared := slices.ContainsFunc(m.follows[slices.Index(m.follows, f)+1:], func(other *follow) bool {
		return other.parser == f.parser && all(m.pages, func(pg *page) bool { return len(other.links(pg, sources(other.src.Select))) == 0 })
	})
	if isShared && now.found > 0 && now.extra == 0 {
		return
	}
	best, isNew := now, false
	for _, steps := range m.exactSelectors(f, isShared) {
		c := m.cover(f, steps)
		if c.extra == 0 && (c.lost == 0 || isShared && !isNew) && (!isNew || c.isExact && !best.isExact) && (now.lost > 0 || !m.isWholeList(f, now)) {
			best, isNew = c, true
		}
	}
	if !isNew && !narrowing.MatchString(now.steps[len(now.steps)-1]) {
		for _, steps := range m.likeSelectors(f) {
			c := m.cover(f, steps)
			if (c.found > now.found || now.found+now.extra == 0) && isWithin(2, float64(c.found+c.lost), float64(c.found+c.extra)) {
				best, isNew = c, true
				break
			}
		}
	}
	var notes []string
	if best.lost > 0 && !isShared || best.extra > 0 {
		notes = []string{fmt.Sprintf("the list has other links now: %d of the %d expected are there, and %d others", best.found, best.found+best.lost, best.extra)}
	}
	switch {
	case isNew && notes == nil:
		m.setSelector(f.path.To("select"), f.key, f.src.Select, best.steps, Mended)
	case isNew:
		m.setSelector(f.path.To("select"), f.key, f.src.Select, best.steps, Inferred, notes...)
	case now.found+now.extra > 0:
		m.note(Changed, f.src.Select[0].Pos, f.key, notes...)
	default:
		m.note(Broken, f.src.Select[0].Pos, f.key, showChain(now.steps)+" finds no link, and no list on the page has the expected ones, or others like them")
	}
	f.src.Select = chainOf(best.steps)
}

// isWholeList reports whether a selector's further links belong to the list of the expected ones, which has then grown.
func (m *linkMender) isWholeList(f *follow, now coverage) bool {
	return slices.ContainsFunc(m.likeSelectors(f), func(steps []string) bool { return m.cover(f, steps).extra == now.extra })
}

// exactSelectors proposes selectors of the expected links in a few rows. If a later follow shares them, this one has the first list.
func (m *linkMender) exactSelectors(f *follow, isShared bool) (proposed [][]string) {
	used := 0
	for _, r := range f.rows {
		share := m.share(f, r.page)
		if used == maxSourceRows || len(share) == 0 {
			continue
		}
		want := addresses(share)
		routes := lists.LinksTo(r.scope(), func(url string) bool { return want[f.address(url)] }, isShared, share[0].url)
		if len(routes) > 0 {
			used++
		}
		proposed = append(proposed, xslices.Map(routes, func(route induce.Route) []string { return route.Select })...)
	}
	return proposed
}

// likeSelectors proposes selectors of the page's main list of links that are like the expected ones.
func (m *linkMender) likeSelectors(f *follow) (proposed [][]string) {
	for _, r := range f.rows[:min(len(f.rows), maxSourceRows)] {
		if share := m.share(f, r.page); len(share) > 0 {
			follows := lists.LinksIn(r.scope(), share[len(share)/2].url)
			for _, other := range follows {
				if slices.Equal(other.URLs, follows[0].URLs) {
					proposed = append(proposed, other.Select)
				}
			}
		}
	}
	return proposed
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
		links := f.links(pg, sources(f.src.Select))
		// Of two links to one page, a run takes the one with a text.
		slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(isBlank(a.node), isBlank(b.node)) })
		for _, l := range links {
			if want := wants[l.url]; want != nil {
				r := l.row.inside()
				r.at.Link, r.want, wants[l.url] = &l.node, want, nil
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
