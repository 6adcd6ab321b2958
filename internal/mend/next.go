package mend

import (
	"fmt"
	"slices"

	"crawlrun/internal/induce/lists"
)

// nextOn is where the parser's `next` leads from a page, or "". If it selects no link, that is taken from the test.
func (m *linkMender) nextOn(pg *page) string {
	switch {
	case m.next == nil:
		return ""
	case len(m.next.Select) == 0:
		return m.lastExpected(pg)
	}
	return leads(pg, sources(m.next.Select))
}

func leads(pg *page, steps []string) string {
	urls := lists.URLs(pg.Page, pg.Whole().Select(steps...))
	// A disabled button leads to its own page.
	if len(urls) == 0 || urls[0] == pg.URL() {
		return ""
	}
	return urls[0]
}

// lastExpected is the link that `next` gave, if it gave one: the last, and for this parser.
func (m *linkMender) lastExpected(pg *page) string {
	links, own := objects(pg.test.Want["links"]), pg.expectedLinks(m.name)
	if len(own) == 0 || links[len(links)-1]["parser"] != m.name {
		return ""
	}
	return own[len(own)-1].url
}

// mendNext takes only a selector that says of its link that it is the next one. Another that gives the
// expected link on these pages may lead back, or to the end, on others.
func (m *linkMender) mendNext() {
	if m.next == nil || len(m.next.Select) == 0 {
		return
	}
	// On a last page, the last link may be that of a follow.
	mayEnd := slices.ContainsFunc(m.follows, func(f *follow) bool { return f.parser == m.name })
	address := func(url string) string { return addressOf(url, m.next.Request) }
	isRightOn := func(steps []string) func(*page) bool {
		return func(pg *page) bool {
			url, want := leads(pg, steps), m.lastExpected(pg)
			return address(url) == address(want) || url == "" && mayEnd && len(lists.Pager(pg.Page)) == 0 || want == "" && (m.next.While.IsSet() || m.next.Max == 1)
		}
	}
	old, key := sources(m.next.Select), m.name+": next"
	if all(m.pages, isRightOn(old)) {
		return
	}
	var pagers []lists.Next
	for _, pg := range m.pages {
		pagers = append(pagers, lists.NextLinks(pg.Page)...)
	}
	pagers = slices.DeleteFunc(pagers, func(n lists.Next) bool { return n.Select == nil })
	slices.SortStableFunc(pagers, func(a, b lists.Next) int { return a.Cost - b.Cost })
	take := func(n lists.Next, changes []string) {
		m.setSelector(m.path.To("next", "select"), key, m.next.Select, n.Select, changes)
		m.next = new(*m.next)
		m.next.Select = chainOf(n.Select)
	}
	if i := slices.IndexFunc(pagers, func(n lists.Next) bool { return all(m.pages, isRightOn(n.Select)) }); i >= 0 {
		take(pagers[i], nil)
		return
	}
	differences := func(steps []string) (changes []change) {
		for _, pg := range m.pages {
			if !isRightOn(steps)(pg) {
				changes = append(changes, change{pg.whole, nilIfEmpty(m.lastExpected(pg)), nilIfEmpty(leads(pg, steps))})
			}
		}
		return changes
	}
	leadsOn := func(steps []string) bool {
		return all(differences(steps), func(c change) bool { return c.got != nil })
	}
	switch {
	case leadsOn(old) || len(pagers) == 0 && slices.ContainsFunc(m.pages, func(pg *page) bool { return leads(pg, old) != "" }):
		m.note(Changed, m.next.Select[0].Pos, key, append([]string{"its selector still finds a link, so it is left as it is"}, showChanges(differences(old))...)...)
	case len(pagers) > 0 && !pagers[0].IsToRecord && leadsOn(pagers[0].Select):
		take(pagers[0], append([]string{"the page marks this link as the next one, but it leads elsewhere than before"}, showChanges(differences(pagers[0].Select))...))
	default:
		m.note(Broken, m.next.Select[0].Pos, key, fmt.Sprintf("%s finds no link, and nothing on the page marks one as the next", showChain(old)))
	}
}

func nilIfEmpty(url string) any {
	if url == "" {
		return nil
	}
	return url
}
