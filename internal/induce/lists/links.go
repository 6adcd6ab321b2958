package lists

import (
	"maps"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
)

// Follow is the `select` of a follow, with the pages that it leads to.
type Follow struct {
	Select []string
	// URLs are absolute, and each is there once.
	URLs []string
	// HasExample says that the page which was asked about is among them.
	HasExample bool
	Cost       int
}

// maxGroups is how many of a page's groups of links are given a selector.
const maxGroups = 3

// Links finds the selectors that lead from a list to pages like the one at an address, the likeliest first.
// That page need not be on the list.
func Links(list *induce.Page, example string) []Follow { return LinksIn(list.Whole(), example) }

// LinksIn is Links for any scope.
func LinksIn(scope induce.Scope, example string) (found []Follow) {
	l := linkFinder{survey: newSurvey(scope), example: web.WithoutFragment(example), urls: map[*html.Node]string{}}
	if l.top == nil {
		found = l.inJSON()
	} else {
		var links []*html.Node
		for _, e := range l.anchors() {
			if abs := urlOf(l.Page, l.Node.At(e)); abs != l.Page.URL() && unlikeness(l.example, abs) < unlike {
				l.urls[e], links = abs, append(links, e)
			}
		}
		groups := l.groups(links)
		for _, g := range groups[:min(len(groups), maxGroups)] {
			found = append(found, l.follows(g)...)
		}
	}
	slices.SortStableFunc(found, func(a, b Follow) int { return a.Cost - b.Cost })
	return found
}

// URLs lists the pages that some matches lead to, each once.
func URLs(page *induce.Page, matches []selector.Node) (urls []string) {
	seen := map[string]bool{"": true}
	for _, match := range matches {
		for _, n := range match.LinkHolders() {
			if abs := urlOf(page, n); !seen[abs] {
				seen[abs], urls = true, append(urls, abs)
			}
		}
	}
	return urls
}

// urlOf gives the address of a link with no fragment, or "".
func urlOf(page *induce.Page, n selector.Node) string {
	link, _ := n.Link()
	abs, err := page.Absolute(link, n)
	if link == "" || err != nil {
		return ""
	}
	return web.WithoutFragment(abs)
}

type linkFinder struct {
	*survey
	example string
	// urls has the links whose addresses are like the example.
	urls map[*html.Node]string
}

// A group is the links that stand in the same place in the rows of one list.
type group struct {
	links []*html.Node
	urls  []string
	cost  int
}

// anchors lists the elements that may be links.
func (l *linkFinder) anchors() (found []*html.Node) {
	isXML := l.Node.At(l.top).IsXML()
	for _, e := range append([]*html.Node{l.top}, slices.Collect(l.top.Descendants())...) {
		if isElement(e) && (e.Data == "a" || isXML && len(children(e)) == 0) {
			found = append(found, e)
		}
	}
	return found
}

// groups sorts links into lists, the likeliest first.
func (l *linkFinder) groups(links []*html.Node) (groups []group) {
	grouped := map[*html.Node]bool{}
	for _, link := range links {
		if grouped[link] {
			continue
		}
		row, rows := l.widest(record{holder: link, values: []*html.Node{link}, isLink: true})
		g, words := group{}, 0
		for _, other := range rows {
			if e := l.counterpart(row, link, other); l.urls[e] != "" {
				grouped[e], g.links = true, append(g.links, e)
				words += min(len(l.text(other)), 200)
			}
		}
		if g.urls = URLs(l.Page, xslices.Map(g.links, l.Node.At)); len(g.urls) > 0 {
			g.cost = l.cost(g.urls, words) + 3*induce.SurroundingsCost(link, l.top)
			groups = append(groups, g)
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return a.cost - b.cost })
	return groups
}

// cost is low for many addresses that are much like the example, in rows with much text.
func (l *linkFinder) cost(urls []string, text int) int {
	cost := 200 - int(15*math.Log2(float64(len(urls)))+5*math.Log2(float64(1+text)))
	differences := 0
	for _, abs := range urls {
		differences += unlikeness(l.example, abs)
	}
	if !slices.Contains(urls, l.example) {
		cost += 25
	}
	return cost + 2*differences/len(urls)
}

// follows names a group. A selector may also match other links to its pages, as from their pictures.
func (l *linkFinder) follows(g group) (found []Follow) {
	want := slices.Sorted(slices.Values(g.urls))
	routes := l.firstThat(l.selectorsFor(g.links, linkFilters(g.links)), func(matches []selector.Node) bool {
		return len(matches) >= len(want) && len(matches) <= 8*len(want) && slices.Equal(slices.Sorted(slices.Values(URLs(l.Page, matches))), want)
	})
	for _, route := range routes {
		// Which list is meant counts for more than how well it can be named.
		found = append(found, Follow{route.Select, g.urls, slices.Contains(g.urls, l.example), 4*g.cost + route.Cost})
	}
	return found
}

// linkFilters proposes tests that may tell the links from others beside them.
func linkFilters(links []*html.Node) (filters []string) {
	if part := sharedPath(links); part != "" {
		filters = append(filters, induce.CSSAttribute("href", "*=", part))
	}
	if rel := attribute(links[0], "rel"); rel != "" {
		filters = append(filters, induce.CSSAttribute("rel", "=", rel))
	}
	return filters
}

// sharedPath is the last folder or file name, with no digits, that every link has in its address as written.
func sharedPath(links []*html.Node) string {
	written, _, _ := strings.Cut(attribute(links[0], "href"), "?")
	for _, segment := range slices.Backward(strings.Split(written, "/")) {
		for _, part := range []string{"/" + segment + "/", segment + "/", segment + "?"} {
			lacks := func(e *html.Node) bool { return !strings.Contains(attribute(e, "href"), part) }
			if len(segment) > 0 && segment[0] != '.' && !digits.MatchString(segment) && !slices.ContainsFunc(links, lacks) {
				return part
			}
		}
	}
	return ""
}

func (l *linkFinder) inJSON() (found []Follow) {
	seen := map[string]bool{}
	walk(l.Node, "$", func(n selector.Node, path string, _ bool) bool {
		if seen[path] || !strings.Contains(path, "[*]") || !isLeaf(n) || !strings.ContainsAny(leafText(n), "/?") || unlikeness(l.example, urlOf(l.Page, n)) >= unlike {
			return true
		}
		seen[path] = true
		urls := URLs(l.Page, l.Select(path))
		found = append(found, Follow{[]string{path}, urls, slices.Contains(urls, l.example), l.cost(urls, 0)})
		return true
	})
	return found
}

// unlike is the unlikeness of addresses that lead to pages of different kinds.
const unlike = 40

// unlikeness compares the forms of two addresses. It is 0 if they differ only in a number or a last name.
func unlikeness(a, b string) (cost int) {
	x, errX := url.Parse(a)
	y, errY := url.Parse(b)
	if errX != nil || errY != nil || b == "" || x.Scheme != "file" && web.Site(a) != web.Site(b) {
		return unlike
	}
	xs, ys := segments(x), segments(y)
	if path.Ext(x.Path) != path.Ext(y.Path) && len(path.Ext(x.Path)) < 6 && len(path.Ext(y.Path)) < 6 {
		cost += 20
	}
	if !slices.Equal(slices.Sorted(maps.Keys(x.Query())), slices.Sorted(maps.Keys(y.Query()))) {
		// A list may add a parameter to track its links, but if the path is the same, the query is all there is to go by.
		if cost += 8; x.Path == y.Path && !slices.ContainsFunc(slices.Collect(maps.Keys(x.Query())), y.Query().Has) {
			return unlike
		}
	}
	if len(xs) != len(ys) {
		if cost += 20; len(xs) == 0 || len(ys) == 0 || xs[0] != ys[0] {
			return unlike
		}
	}
	for i := range min(len(xs), len(ys)) {
		isName := i == len(xs)-1 && x.RawQuery == "" || strings.Count(xs[i], "-") > 1 || digits.MatchString(xs[i])
		switch {
		case digits.ReplaceAllString(xs[i], "0") == digits.ReplaceAllString(ys[i], "0"):
		case isNumber(xs[i]) != isNumber(ys[i]):
			cost += 25
		case isName:
			cost += 2
		case i == 0 && (len(xs) == 1 || isNumber(xs[1]) && len(xs) == 2):
			// /book/7 and /author/7
			return unlike
		case i == 0:
			cost += 25
		default:
			cost += 8
		}
	}
	return cost
}

func segments(u *url.URL) []string {
	return strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
