package lists

import (
	"slices"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/xslices"
)

// A record is the elements that have one row's values, and the smallest element that holds them all.
type record struct {
	holder *html.Node
	values []*html.Node
	// cost is that of where it stands, and of the values that it lacks.
	cost int
	// isLink says that the one value is a link, whose siblings may be links of the same list.
	isLink bool
}

// lackCost is the cost of each value that a row does not hold.
const lackCost = 150

// records finds where the values stand closest together.
func (s *survey) records(places [][]induce.Place) (found []record) {
	// first has, for each value, the best of its places under each element.
	var first []map[*html.Node]*html.Node
	var rarest []*html.Node
	for _, options := range places {
		under, elements := map[*html.Node]*html.Node{}, []*html.Node(nil)
		for _, p := range options {
			if p.Element == nil || p.Node.IsJSON() || selector.IsInvisible(p.Element) || isInHead(p.Element) {
				continue
			}
			elements = append(elements, p.Element)
			for e := p.Element; e != nil && under[e] == nil; e = e.Parent {
				under[e] = p.Element
			}
		}
		if len(elements) > 0 {
			if first = append(first, under); rarest == nil || len(elements) < len(rarest) {
				rarest = elements
			}
		}
	}
	for _, holder := range rarest {
		for slices.ContainsFunc(first, func(under map[*html.Node]*html.Node) bool { return under[holder] == nil }) {
			holder = holder.Parent
		}
		if isElement(holder) && !slices.ContainsFunc(found, func(r record) bool { return r.holder == holder }) {
			values := xslices.Map(first, func(under map[*html.Node]*html.Node) *html.Node { return under[holder] })
			values = slices.Compact(values)
			found = append(found, record{holder: holder, values: values, cost: 3*induce.SurroundingsCost(holder, s.top) + lackCost*(len(places)-len(first))})
		}
	}
	// An element that holds another record has the values only by way of that one, or of two rows.
	all := slices.Clone(found)
	found = slices.DeleteFunc(found, func(r record) bool {
		return slices.ContainsFunc(all, func(inner record) bool { return inner.holder != r.holder && induce.Holds(r.holder, inner.holder) })
	})
	slices.SortStableFunc(found, func(a, b record) int { return a.cost - b.cost })
	return found[:min(len(found), maxRecords)]
}

func isInHead(e *html.Node) bool {
	return isElement(e.Parent) && e.Parent.Data == "head"
}
