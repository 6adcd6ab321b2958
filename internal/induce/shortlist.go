package induce

import (
	"cmp"
	"strings"
)

// likeliest keeps the places that are worth routes. Where there are many, it goes by the names and labels that they have.
func (r *router) likeliest(places []Place) []Place {
	const mostWeighed = 2000
	if len(places) <= maxPlaces {
		return places
	}
	type weighed struct {
		Place
		cost int
	}
	var list []weighed
	for _, p := range places[:min(len(places), mostWeighed)] {
		list = append(list, weighed{p, p.Cost + r.roughCost(p)})
	}
	list = byCostOf(list, func(w *weighed) int { return w.cost })
	// Places of one build and cost are most often the rows of a list, which must not crowd out the rest.
	const mostAlike = 3
	type build struct {
		cost int
		name string
	}
	var kept []Place
	alike := map[build]int{}
	for _, w := range list {
		key := build{cost: w.cost}
		if w.Element != nil {
			key.name = r.names(w.Element)[0].CSS
		}
		if alike[key]++; alike[key] <= mostAlike && len(kept) < maxPlaces {
			kept = append(kept, w.Place)
		}
	}
	return kept
}

// roughCost is a quick guess at the cost of a place's best route.
func (r *router) roughCost(p Place) int {
	if p.datum != nil {
		return costClass - r.hint.bonus(p.datum.key())
	}
	cost := costNoName + costPosition
	for e, up := p.Element, 0; e != r.top && up < maxNames; e, up = e.Parent, up+1 {
		if name := r.names(e)[0]; !isPlain(name) {
			cost = min(cost, name.Cost-r.bonus(name)+up*costTagInPath)
		}
	}
	if n := textBefore(cmp.Or(p.ownText, p.Element), r.top); n != nil && isCaption(strings.TrimSpace(n.Data)) {
		if bonus := r.hint.bonus(n.Data); bonus > 0 || strings.Contains(n.Data, ":") || isMarkedAsLabel(n) {
			cost = min(cost, costLabel-bonus)
		}
	}
	return cost - r.hint.bonus(p.attribute)
}
