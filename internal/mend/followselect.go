package mend

import (
	"fmt"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/xslices"
)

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
	case isNew:
		m.setSelector(f.path.To("select"), f.key, f.src.Select, best.steps, notes)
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
