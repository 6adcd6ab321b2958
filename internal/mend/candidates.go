package mend

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/schema"
)

// Limits on the search for one field: the rows that selectors are proposed from, the places in each, and the selectors that are tried.
const (
	maxSourceRows = 3
	maxPlaces     = 6
	maxJudged     = 120
)

var (
	notTest     = regexp.MustCompile(`:not\([^)]*\)`)
	struckTag   = regexp.MustCompile(`\b(del|strike|struck)\b`)
	lastHeading = regexp.MustCompile(`(?:^|[ >/])(h[1-3])[^ >/]*$`)
	jsonIndex   = regexp.MustCompile(`\[\d+\]([^\[]*)$`)
)

// A found is a place that gives the expected value, if one choice of the field reads it.
type found struct {
	induce.Place
	choice int
}

// placesIn lists the places of a row that give what is expected and are to be trusted, the likeliest first.
func (s *search) placesIn(r *row) []found {
	places, known := s.places[r]
	if known || s.wantsNone(r) {
		return places
	}
	for _, choice := range slices.Sorted(maps.Keys(s.readers)) {
		reader := s.readers[choice]
		index := reader.index(r)
		fitting := index[keyOf(firstOf(s.goal.want(r)))]
		if !s.goal.isStored {
			fitting = nil
			for _, key := range slices.Sorted(maps.Keys(index)) {
				if s.goal.fits(r, reader.valueAt(r, index[key][0])) {
					fitting = append(fitting, index[key]...)
				}
			}
		}
		// A regex also finds its text in each element around the one that has it.
		fitting = slices.Clone(fitting)
		for i, p := range fitting {
			fitting[i].Cost += 3*r.distance(p.Element, s.field) + r.looseness(p, fitting)
			if s.hints.name(p.Element) {
				fitting[i].Cost -= 5
			}
		}
		slices.SortStableFunc(fitting, func(a, b induce.Place) int { return a.Cost - b.Cost })
		for _, p := range fitting[:min(len(fitting), 4*maxPlaces)] {
			if why := s.whyStale(r, p.Node, reader.valueAt(r, p)); why != "" {
				s.stale[r] = why
			} else if p.Cost < tooLoose {
				places = append(places, found{p, choice})
			}
		}
	}
	s.places[r] = places
	return places
}

// tooLoose is the cost of an element that has the value only because a much smaller one inside it does.
const tooLoose = 1000

// looseness is the cost of the text that a place has besides the value. On other pages, that may have a number or a match too.
func (r *row) looseness(p induce.Place, others []induce.Place) (cost int) {
	const mostCompared = 200
	for _, inner := range others[:min(len(others), mostCompared)] {
		if more := len(p.Text) - len(inner.Text); more > 0 && inner.Element != nil && p.Element != nil && induce.Holds(p.Element, inner.Element) {
			if cost = 6 + more/4; more > 40 || p.Element != inner.Element && r.holdsAnchor(p.Element) && !r.holdsAnchor(inner.Element) {
				return tooLoose
			}
		}
	}
	return cost + min(len(p.Text)/20, 20)
}

// candidates proposes a new selector for each choice of the field, from the rows where it is not right, and judges them.
func (s *search) candidates(from *candidate) (judged []*candidate) {
	var proposed []*candidate
	seen, used := map[string]bool{}, map[string]bool{}
	propose := func(choice int, steps []string, cost int) {
		if key := string(rune('0'+choice)) + strings.Join(steps, "\n"); !seen[key] {
			seen[key] = true
			if own := hintsOf("", choiceAt(from.src, min(choice, len(s.readers)-1)).Select); len(s.readers) > 1 && own.areIn(strings.Join(steps, " ")) {
				cost -= 5
			}
			proposed = append(proposed, &candidate{src: withSelector(from.src, choice, steps), choice: choice, cost: cost + choice})
		}
	}
	// Some pages may still have the old design.
	mayAddElse := from.src.Else == nil && from.node != nil && !from.isWrong && len(from.same) > 0 && len(from.missing) > 0
	for _, r := range s.goal.rows {
		if want := keyOf(s.goal.want(r)); len(used) == maxSourceRows || used[want] || slices.Contains(from.same, r) && !from.isWrong || len(s.placesIn(r)) == 0 {
			continue
		}
		used[keyOf(s.goal.want(r))] = true
		for _, route := range s.routesIn(r) {
			if propose(route.choice, route.Select, route.Cost); mayAddElse {
				propose(1, route.Select, route.Cost+elseCost)
			}
		}
	}
	slices.SortStableFunc(proposed, func(a, b *candidate) int { return a.cost - b.cost })
	enough := tooLoose
	for _, c := range proposed[:min(len(proposed), maxJudged)] {
		if c.cost > enough {
			break
		}
		judged = append(judged, s.judge(c, false))
		if c.isComplete() && len(c.changed) == 0 && s.isProven(c) {
			// A dearer one may still come first, if the page names it.
			enough = min(enough, c.rank()+15)
		}
	}
	return judged
}

// elseCost makes one selector for all pages better than two, unless it is a poor one.
const elseCost = 25

type route struct {
	induce.Route
	choice int
}

// routesIn proposes selectors that lead to the expected value in one row.
func (s *search) routesIn(r *row) (routes []route) {
	counts := map[int]int{}
	for _, p := range s.placesIn(r) {
		if counts[p.choice]++; counts[p.choice] > maxPlaces {
			continue
		}
		for _, way := range s.routesTo(r, p.Place, s.readers[p.choice]) {
			routes = append(routes, route{way, p.choice})
		}
	}
	if s.field.src.All && s.goal.isStored && s.readers[0] != nil {
		scope, prefix := s.readers[0].scopeIn(r)
		question := induce.Question{Name: s.field.name, Examples: []induce.Example{{Scope: scope, Want: s.goal.want(r)}}, Keep: &s.readers[0].src}
		for _, c := range induce.Learn(question).Candidates {
			routes = append(routes, route{induce.Route{Select: append(prefix, c.Select...), Cost: c.Cost}, 0})
		}
	}
	return routes
}

func (s *search) routesTo(r *row, p induce.Place, reader *reader) (routes []induce.Route) {
	scope, prefix := reader.scopeIn(r)
	for _, way := range scope.Routes(p) {
		steps := slices.Concat(prefix, way.Select)
		last := &steps[len(steps)-1]
		switch {
		case r.spellsValue(steps), reader.ending != "" && (strings.Contains(*last, "::") || strings.Contains(*last, "=") && !strings.Contains(*last, "[")):
			continue
		case s.field.src.All && p.Node.IsJSON():
			*last = jsonIndex.ReplaceAllString(*last, "[*]$1")
		}
		*last += reader.ending
		routes = append(routes, induce.Route{Select: steps, Cost: way.Cost + p.Cost + s.risk(steps, p)})
	}
	slices.SortStableFunc(routes, func(a, b induce.Route) int { return a.Cost - b.Cost })
	return routes
}

// relearn tries for the value with another regex or format, in case its wording has changed. The type stays.
func (s *search) relearn() *candidate {
	old := s.field.src
	if !s.goal.isStored || old.Expr.IsSet() || len(s.now.same) == len(s.goal.rows) {
		return nil
	}
	question := induce.Question{Name: s.field.name}
	for _, r := range s.goal.rows {
		if want := s.goal.want(r); len(question.Examples) < 2*maxSourceRows && !s.wantsNone(r) && s.stale[r] == "" && len(r.scope().Find(firstOf(want))) > 0 {
			question.Examples = append(question.Examples, induce.Example{Scope: r.scope(), Want: want})
		}
	}
	if len(question.Examples) == 0 {
		return nil
	}
	for _, learnt := range induce.Learn(question).Candidates {
		src, spec := old, learnt.Spec()
		src.Select, src.Regex, src.Remove = spec.Select, spec.Regex, spec.Remove
		if spec.Type == old.Type && old.Type != "" && old.Type != schema.URL {
			src.Format, src.Locale = spec.Format, spec.Locale
		}
		c := s.judge(&candidate{src: src, cost: learnt.Cost, isRelearnt: true}, false)
		// A regex can cut almost any value out of some text, so this takes more proof.
		if learnt.Else == nil && c.isComplete() && len(c.same) > len(s.now.same) && s.isProven(c) && s.doubt == "" &&
			(c.isNamed || !c.isApart && len(c.changed) == 0 && (len(c.same) > 1 || strength(s.goal.want(c.same[0])) >= 2*strong)) {
			return c
		}
	}
	return nil
}
