package lists

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

// What the parts of a selector add to the cost of its names.
const (
	// A bare tag that happens to match only the list on this page may match more on the next.
	bareTagCost  = 30
	filterCost   = 20
	positionCost = 45
	// A link that nothing around it names is better known by its address than by bare tags.
	addressCost = 45
)

// Limits on the search for a selector.
const (
	maxNames     = 4
	maxAncestors = 10
	maxTried     = 400
	maxFound     = 4
)

// Matching gives the selectors that match these elements of a scope and no others, the likeliest to last first.
// The elements must be in the order of the page.
func Matching(scope induce.Scope, elements []*html.Node) []induce.Route {
	s := newSurvey(scope)
	return s.firstThat(s.selectorsFor(elements, nil), func(found []selector.Node) bool { return isExactly(found, elements) })
}

func isExactly(found []selector.Node, elements []*html.Node) bool {
	return slices.EqualFunc(found, elements, func(n selector.Node, e *html.Node) bool { return n.HTML() == e })
}

// firstThat runs selectors, the cheapest first, and keeps the first few whose matches fit.
func (s *survey) firstThat(names []induce.Name, fits func([]selector.Node) bool) (routes []induce.Route) {
	slices.SortStableFunc(names, func(a, b induce.Name) int { return cmp.Or(a.Cost-b.Cost, len(a.CSS)-len(b.CSS)) })
	tried := map[string]bool{}
	for _, name := range names {
		if len(routes) == maxFound || len(tried) == maxTried {
			break
		}
		if !tried[name.CSS] && fits(s.Select(name.CSS)) {
			routes = append(routes, induce.Route{Select: []string{name.CSS}, Cost: name.Cost})
		}
		tried[name.CSS] = true
	}
	return routes
}

// sharedNames lists the names that all the elements have, apart from those of a state.
func sharedNames(elements []*html.Node) []induce.Name {
	names := slices.DeleteFunc(slices.Clone(induce.Names(elements[0])), func(n induce.Name) bool { return stateClass.MatchString(n.CSS[1:]) })
	// The selector is run in the end, so a sample is enough here.
	const sample = 30
	for i := 1; i < len(elements); i += 1 + len(elements)/sample {
		others := induce.Names(elements[i])
		names = slices.DeleteFunc(names, func(n induce.Name) bool {
			return !slices.ContainsFunc(others, func(other induce.Name) bool { return other.CSS == n.CSS })
		})
	}
	if len(names) > maxNames {
		// The tag may be the only name that leads on to a child.
		names = append(names[:maxNames-1], induce.Name{CSS: elements[0].Data, Cost: names[len(names)-1].Cost})
	}
	return names
}

func parents(elements []*html.Node) []*html.Node {
	up := make([]*html.Node, len(elements))
	for i, e := range elements {
		up[i] = e.Parent
	}
	return slices.Compact(up)
}

// selectorsFor proposes selectors that match at least the elements. filters are tests that they all pass, such as :has(td).
func (s *survey) selectorsFor(elements []*html.Node, filters []string) (all []induce.Name) {
	byClass, byPosition := exclusions(elements)
	filters = slices.Concat(byClass, filters, byPosition)
	names := sharedNames(elements)
	if part := sharedPath(elements); elements[0].Data == "a" && part != "" {
		names = append(names, induce.Name{CSS: "a" + induce.CSSAttribute("href", "*=", part), Cost: addressCost})
	}
	for _, own := range names {
		for _, name := range s.inContexts(elements, own) {
			all = append(all, name)
			for i, filter := range filters {
				all = append(all, induce.Name{CSS: name.CSS + filter, Cost: name.Cost + filterCost + i})
			}
		}
	}
	return all
}

// inContexts gives a name of the elements alone, and after each name of what is around them.
func (s *survey) inContexts(elements []*html.Node, own induce.Name) []induce.Name {
	alone := own
	if own.CSS == elements[0].Data && !s.Node.At(elements[0]).IsXML() && !isElement(s.top) {
		alone.Cost += bareTagCost
	}
	// Pages are full of these, so even a generated class, which fails on all pages or none, is the safer name.
	isCommon := !isElement(s.top) && slices.Contains([]string{"div", "span", "p", "li"}, own.CSS)
	if isCommon {
		alone.Cost += bareTagCost
	}
	all := []induce.Name{alone}
	// steps is the whole way down from the level that is being named.
	steps, level := own.CSS, elements
	for up := range maxAncestors {
		if level = parents(level); slices.ContainsFunc(level, func(e *html.Node) bool { return e == s.top || !isElement(e) }) {
			if isElement(s.top) {
				all = append(all, induce.Name{CSS: "> " + steps, Cost: own.Cost + 15 + 6*up})
			}
			break
		}
		for _, outer := range slices.Concat(sharedNames(level), s.landmarks(level)) {
			cost := own.Cost + outer.Cost/2 + up
			if outer.CSS == level[0].Data && own.CSS == elements[0].Data {
				cost += bareTagCost / 2
			}
			if isCommon && (outer.CSS == level[0].Data || outer.Cost >= 2*filterCost) {
				cost += bareTagCost
			}
			all = append(all, induce.Name{CSS: outer.CSS + " " + own.CSS, Cost: cost})
			if parent := elements[0].Parent.Data; up > 0 {
				all = append(all, induce.Name{CSS: outer.CSS + " " + parent + " " + own.CSS, Cost: cost + 5})
			}
			all = append(all, induce.Name{CSS: outer.CSS + " > " + steps, Cost: cost + 6 + 6*up})
		}
		steps = level[0].Data + " > " + steps
	}
	return all
}

// landmarks names a lone element by the heading before it, and by its position.
func (s *survey) landmarks(level []*html.Node) (names []induce.Name) {
	e := level[0]
	if len(level) > 1 {
		return nil
	}
	siblings := children(e.Parent)
	at := slices.Index(siblings, e)
	if at > 0 && isHeading(siblings[at-1]) && siblings[at-1].Data != "h1" { // an h1 is the page's own, and differs on the next
		if text := s.text(siblings[at-1]); text != "" && len(text) < 40 && !digits.MatchString(text) {
			names = append(names, induce.Name{CSS: fmt.Sprintf("%s:contains(%s) + %s", siblings[at-1].Data, induce.CSSString(text), e.Data), Cost: 2 * filterCost})
		}
	}
	if step := positionOf(e); step != e.Data {
		names = append(names, induce.Name{CSS: step, Cost: 2 * positionCost})
		if isElement(e.Parent) && e.Parent != s.top {
			outer := induce.Names(e.Parent)[0]
			names = append(names, induce.Name{CSS: outer.CSS + " > " + step, Cost: 2*positionCost + outer.Cost - 20})
		}
	}
	return names
}

func isHeading(e *html.Node) bool { return len(e.Data) == 2 && e.Data[0] == 'h' && e.Data != "hr" }

// positionOf is an element's tag, with its position if a sibling has that tag too.
func positionOf(e *html.Node) string {
	if same := ofType(e); len(same) > 1 {
		return fmt.Sprintf("%s:nth-of-type(%d)", e.Data, slices.Index(same, e)+1)
	}
	return e.Data
}

func ofType(e *html.Node) []*html.Node {
	return slices.DeleteFunc(children(e.Parent), func(other *html.Node) bool { return other.Data != e.Data })
}

// exclusions proposes tests that leave out the siblings which are not among the elements, such as adverts or a header.
func exclusions(elements []*html.Node) (byClass, byPosition []string) {
	wanted, classes := map[*html.Node]bool{}, map[string]bool{}
	for _, e := range elements {
		wanted[e] = true
		for class := range strings.FieldsSeq(attribute(e, "class")) {
			classes["."+class] = true
		}
	}
	var unwanted []string
	same := ofType(elements[0])
	for _, other := range same {
		if wanted[other] {
			continue
		}
		names := induce.Names(other)
		if i := slices.IndexFunc(names, func(n induce.Name) bool { return n.CSS[0] == '.' && !classes[n.CSS] }); i >= 0 && !slices.Contains(unwanted, names[i].CSS) {
			unwanted = append(unwanted, names[i].CSS)
		}
	}
	if len(unwanted) > 0 && len(unwanted) <= 3 {
		byClass = append(byClass, ":not("+strings.Join(unwanted, ", ")+")")
	}
	if !wanted[same[0]] {
		byPosition = append(byPosition, ":not(:first-child)")
	}
	if len(same) > 1 && len(parents(elements)) == len(elements) {
		byPosition = append(byPosition, strings.TrimPrefix(positionOf(elements[0]), elements[0].Data))
	}
	return byClass, byPosition
}
