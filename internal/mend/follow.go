package mend

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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

// addressOf is what two links are compared by. A request's own `query` is not in the page's link.
func addressOf(url string, request schema.Request) string {
	if len(request.Query) > 0 {
		url, _, _ = strings.Cut(url, "?")
	}
	return url
}

func (f *follow) address(url string) string { return addressOf(url, f.src.Request) }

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
			m.mendEach(f)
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
