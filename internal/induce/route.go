package induce

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/selector"
)

// Route is a chain of selectors that may lead to a place.
type Route struct {
	Select []string
	Cost   int

	// target is the node that its first match must be, if that is known.
	target *html.Node
	// steps is set if the first selector is the whole path from the top of the scope, which cannot miss.
	steps []path
	// isGuess says that it leans on words that may be the record's, unless they are seen on several pages.
	isGuess bool
	// orElse is a wider route, for a page where this one finds nothing.
	orElse []string
}

const maxRoutes = 90

// Routes proposes ways from the scope to a place, the cheapest first. They have not been run, so the place may be one match of many.
func (s Scope) Routes(p Place) []Route {
	return newRouter(s, clues{own: ownTexts{Words(p.Text)}}).routes(p)
}

// router proposes the routes in one scope.
type router struct {
	Scope
	top *html.Node
	clues
	// isAnchored says that the scope is small, as a row or a label's value is, so that a plain tag says enough.
	isAnchored bool
	named      map[*html.Node][]Name
}

func newRouter(s Scope, c clues) *router {
	top := s.Node.HTML()
	return &router{Scope: s, top: top, clues: c, isAnchored: top != nil && top.Type != html.DocumentNode, named: map[*html.Node][]Name{}}
}

// inside gives a router for a part of the scope.
func (r *router) inside(n selector.Node) *router {
	inner := newRouter(r.Page.Row(n), r.clues)
	inner.named = r.named
	return inner
}

func (r *router) routes(p Place) []Route {
	if p.datum != nil {
		return cheapest(r.dataRoutes(p.datum), maxRoutes)
	}
	return cheapest(append(r.markupRoutes(p), r.captionRoutes(p)...), maxRoutes)
}

// cheapest sorts routes and drops repeats. It keeps the first so many, and those that are sure.
func cheapest(routes []Route, most int) (kept []Route) {
	seen := map[string]bool{}
	for _, route := range byCostOf(routes, func(r *Route) int { return r.Cost }) {
		if len(kept) >= most && route.steps == nil {
			continue
		}
		if key := route.key(); !seen[key] || route.steps != nil {
			seen[key], kept = true, append(kept, route)
		}
	}
	return kept
}

func (route Route) key() string { return strings.Join(route.Select, "\x00") }

// maxWrappers bounds the elements around a place, with no other text, that may be selected in its stead.
const maxWrappers = 4

// markupRoutes leads to a place by the names and positions of elements.
func (r *router) markupRoutes(p Place) (routes []Route) {
	endings, routes := r.endings(p), r.afterElement(p)
	for e, wrappers := p.Element, 0; ; e, wrappers = e.Parent, wrappers+1 {
		for _, path := range r.paths(e) {
			for _, end := range endings {
				route := Route{Select: end.after(path.css), Cost: path.cost - max(path.bonus, end.bonus) + end.cost + wrappers, target: cmp.Or(p.ownText, e)}
				if end.isName && path.css == tagName(e).CSS {
					route.Select, route.Cost = end.after(""), costAttribute-end.bonus
				}
				if e == r.top && p.ownText == nil && p.attribute == "" && (wrappers > 0 || countTexts(e) > 1) {
					// A whole row is seldom one value, and other rows will have more in them.
					route.Cost += costNoName
				}
				if wrappers == 0 && !end.isName {
					route.steps = path.steps
				}
				routes = append(routes, route)
			}
		}
		if p.ownText != nil || p.attribute != "" || e == r.top || wrappers == maxWrappers || e.Parent.Type != html.ElementNode || !isOnlyContent(e) {
			return routes
		}
	}
}

// An ending goes from an element to a place in it, by a suffix of its CSS or by one more step.
type ending struct {
	suffix, step string
	cost, bonus  int
	// isName says that the suffix tells the element from others, as a class would.
	isName bool
}

// after gives the chain for a CSS selector, which is empty for the scope itself.
func (end ending) after(css string) []string {
	steps := slices.DeleteFunc([]string{css + end.suffix, end.step}, func(step string) bool { return step == "" })
	if len(steps) == 0 {
		return []string{"."}
	}
	return steps
}

func (r *router) endings(p Place) []ending {
	if p.attribute != "" {
		own := ending{suffix: "::attr(" + p.attribute + ")", bonus: r.hint.bonus(p.attribute)}
		if p.Element == r.top || !strings.HasPrefix(p.attribute, "data-") || !cssIdentifier.MatchString(p.attribute) {
			return []ending{own}
		}
		return []ending{own, {suffix: "[" + p.attribute + "]" + own.suffix, cost: costStep, bonus: own.bonus, isName: true}}
	}
	if p.ownText == nil {
		return []ending{{}}
	}
	number, count := 0, 0
	for child := range p.Element.ChildNodes() {
		// XPath takes a no-break space for text.
		if child.Type == html.TextNode && strings.Trim(child.Data, " \t\r\n") != "" {
			count++
		}
		if child == p.ownText {
			number = count
		}
	}
	endings := []ending{{suffix: "::text", cost: costOwnText}}
	if number > 1 {
		endings = append(endings, ending{step: fmt.Sprintf("./text()[normalize-space()][%d]", number), cost: costOwnText + costLine + number})
		if number == count {
			endings = append(endings, ending{step: "./text()[normalize-space()][last()]", cost: costOwnText + costLine + 3*costMember})
		}
	}
	return endings
}

// afterElement leads to a text from the named element before it, such as an icon.
func (r *router) afterElement(p Place) (routes []Route) {
	if p.ownText == nil || p.ownText.PrevSibling == nil || p.ownText.PrevSibling.Type != html.ElementNode {
		return nil
	}
	if before := p.ownText.PrevSibling; !isPlain(r.names(before)[0]) {
		step := r.step(r.names(before)[0])
		for _, path := range append(r.anchored(step, before), step) {
			cost := path.cost - path.bonus/2 + costSibling + costOwnText
			routes = append(routes, Route{Select: []string{path.css, "following-sibling::text()[1]"}, Cost: cost, target: p.ownText})
		}
	}
	return routes
}
