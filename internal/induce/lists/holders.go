package lists

import (
	"slices"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/xslices"
)

// Holders is RowsAround for a scope with one record: it names the element that holds the values, and a few around that.
func Holders(scope induce.Scope, places [][]induce.Place) (found []List) {
	const tallest = 3
	s := newSurvey(scope)
	if s.top == nil {
		return jsonRows(scope, places, 1)
	}
	records := s.records(places)
	for _, r := range records[:min(len(records), 2)] {
		for up, e := 0, r.holder; up < tallest && isElement(e) && e != s.top; up, e = up+1, e.Parent {
			routes := Matching(scope, []*html.Node{e})
			for _, route := range routes[:min(len(routes), 2)] {
				found = append(found, List{Each: route.Select, Rows: Select(scope, route.Select, ""), Cost: r.cost + route.Cost + 5*up})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b List) int { return a.Cost - b.Cost })
	return found
}

// LinksTo gives selectors of the links in a scope whose addresses are wanted, and of no others. With
// firstListOnly, they are of just the list that has the address first.
func LinksTo(scope induce.Scope, isWanted func(url string) bool, firstListOnly bool, first string) (routes []induce.Route) {
	l := linkFinder{survey: newSurvey(scope), example: first, urls: map[*html.Node]string{}}
	if l.top == nil {
		return xslices.Map(l.inJSON(), func(f Follow) induce.Route { return induce.Route{Select: f.Select, Cost: f.Cost} })
	}
	var links []*html.Node
	for _, e := range l.anchors() {
		if abs := urlOf(l.Page, l.Node.At(e)); abs != "" && isWanted(abs) {
			l.urls[e], links = abs, append(links, e)
		}
	}
	if len(links) == 0 {
		return nil
	}
	if links[0] == l.top {
		return []induce.Route{{Select: []string{"."}}}
	}
	urls := URLs(l.Page, xslices.Map(links, l.Node.At))
	// A link may be there twice, as from a picture, or in a menu too. So any part of the scope that has them all will do.
	var parts [][]*html.Node
	for _, g := range l.groups(links) {
		if len(parts) < maxGroups && (len(g.urls) == len(urls) || firstListOnly && slices.Contains(g.urls, first)) {
			parts = append(parts, g.links)
		}
	}
	for _, part := range append(parts, l.closest(links, len(urls)), links) {
		routes = append(routes, l.firstThat(l.selectorsFor(part, linkFilters(part)), func(found []selector.Node) bool { return isExactly(found, part) })...)
		for _, f := range l.follows(group{links: part, urls: URLs(l.Page, xslices.Map(part, l.Node.At))}) {
			routes = append(routes, induce.Route{Select: f.Select, Cost: f.Cost})
		}
	}
	if !firstListOnly {
		slices.SortStableFunc(routes, func(a, b induce.Route) int { return a.Cost - b.Cost })
	}
	return routes
}

// closest gives the links in the smallest element that has one for each of so many addresses.
func (l *linkFinder) closest(links []*html.Node, addresses int) []*html.Node {
	under, holder := map[*html.Node]map[string]bool{}, l.top
	for _, link := range links {
		for e := link; e != nil; e = e.Parent {
			if under[e] == nil {
				under[e] = map[string]bool{}
			}
			if under[e][l.urls[link]] = true; len(under[e]) == addresses && induce.Holds(holder, e) {
				holder = e
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(links), func(e *html.Node) bool { return !induce.Holds(holder, e) })
}
