package induce

import (
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// These bound the search. They count work and not time, so that the answer is the same on any machine.
const (
	// maxProposing is how many examples routes are taken from, and maxPlaces how many places in each.
	maxProposing = 6
	maxPlaces    = 10
	// maxWork is about the number of places that selectors may pass over, for one field.
	maxWork = 6_000_000
	// leastWork is what one run of a selector counts for, however small its scope.
	leastWork = 1000
)

// search is the state of Learn.
type search struct {
	Question
	clues
	kind schema.Type
	all  bool
	// readers has one for each example that has a value.
	readers   []*reader
	proposing int
	proposals []proposal
	trials    []*trial
	tried     map[string]bool
	work      int
}

// A proposal is a route to a place in one example.
type proposal struct {
	Route
	example int
	place   Place
	// least is about what its cheapest candidate will cost.
	least int
}

// A trial is a candidate that has been run on every example.
type trial struct {
	Candidate
	outcomes []outcome
	from     proposal
}

type outcome uint8

const (
	right outcome = iota
	// missing is no value where one is wanted, which an `else` can mend.
	missing
	wrong
)

func newSearch(q Question) *search {
	s := &search{Question: q, clues: clues{hint: Words(q.Name)}, readers: make([]*reader, len(q.Examples)), tried: map[string]bool{}}
	s.kind = typeFor(q, s.hint)
	var texts []string
	for i, e := range q.Examples {
		if _, isList := e.Want.([]any); isList {
			s.all = true
		}
		if !isNone(e.Want) {
			s.readers[i] = newReader(e, s.kind, s.hint, q.Keep)
			texts = append(texts, s.readers[i].text)
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	s.proven = len(texts) > 1
	// Two titles may well share a word by chance. Amounts do not.
	if s.proven && !s.hint.endsIn(headingWords) && (len(texts) > 2 || strings.ContainsAny(texts[0], "0123456789")) {
		s.shared = sharedWord(texts)
	}
	return s
}

// find lists the places that give an example's value. The cost of each includes that of its cheapest reading.
func (s *search) find(example int) (found []Place) {
	r := s.readers[example]
	for _, places := range [][]Place{r.Places(), r.scriptPlaces(r.text)} {
		for _, p := range places {
			if readings := r.readings(p.Node, p.Text, true); len(readings) > 0 {
				p.reading = slices.MinFunc(readings, func(a, b reading) int { return a.cost - b.cost }).cost
				p.Cost += p.reading
				found = append(found, p)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Place) int { return a.Cost - b.Cost })
	return found
}

// propose adds the routes to an example's value, and reports false if that is nowhere.
func (s *search) propose(example int) bool {
	e, reader := s.Examples[example], s.readers[example]
	if reader == nil {
		return true
	}
	places := s.find(example)
	if inURL := s.proposeAddress(example); len(places) == 0 {
		return inURL || s.isFallback(e)
	}
	// Of many examples, a few from all along the list are enough to propose from.
	if every := (len(s.Examples) + maxProposing - 1) / maxProposing; s.proposing > 1 && example%every != 0 {
		return true
	}
	s.proposing++
	own := s.clues
	own.own = e.ownTexts(reader.text)
	r := newRouter(e.Scope, own)
	for _, p := range r.likeliest(places) {
		for _, route := range r.routes(p) {
			least := route.Cost + p.Cost
			if route.target == nil && p.datum == nil {
				// A label may cut from the text what would take a regex.
				least -= max(0, p.reading)
			}
			s.proposals = append(s.proposals, proposal{route, example, p, least})
		}
	}
	return true
}

// proposeAddress tries the fields that read the value from the page's own URL, and reports whether there is one.
func (s *search) proposeAddress(example int) bool {
	r := s.readers[example]
	if top := r.Node.HTML(); s.Keep != nil || s.all || top == nil || top.Parent != nil || !strings.HasPrefix(r.Page.URL(), "http") {
		return false
	}
	var readings []reading
	if address := r.Page.URL(); address == r.text {
		readings = []reading{{cost: -costAddress}}
	} else if _, path, ok := strings.Cut(strings.SplitN(address, "//", 2)[1], "/"); ok && s.kind != schema.URL {
		readings = slices.DeleteFunc(r.readings(r.Node, "/"+path, false), func(own reading) bool { return own.Regex == "" })
	}
	for _, own := range readings {
		own.Expr = "url"
		s.try(Candidate{own.Field, costAddress + own.cost}, proposal{example: example})
	}
	return len(readings) > 0
}

// isFallback reports whether the kept field gives an example's value with no match, by its `else` or `default`.
func (s *search) isFallback(e Example) bool {
	if s.Keep == nil {
		return false
	}
	got, err := e.Read(Field{Select: []string{matchesNothing}, kept: s.Keep})
	return err == nil && Same(e.Want, got)
}

// run tries the proposals, the cheapest first.
func (s *search) run() {
	slices.SortStableFunc(s.proposals, func(a, b proposal) int { return a.least - b.least })
	best, hasFit := 0, false
	// A route that misses in one example may be right in another, so they are told apart by that too.
	type attempt struct {
		route   string
		example int
	}
	matches := map[attempt]*selector.Node{}
	for _, p := range s.proposals {
		if hasFit && p.least > best+searchMargin {
			break
		}
		if s.work > maxWork && (hasFit || !p.isSure || s.work > 2*maxWork) {
			continue
		}
		key := attempt{p.key(), p.example}
		match, ok := matches[key]
		if !ok {
			match = s.firstMatch(p)
			matches[key] = match
		}
		if match == nil || p.target != nil && match.HTML() != p.target {
			continue
		}
		for _, c := range s.candidates(p, *match) {
			if hasFit && c.Cost > best+searchMargin {
				continue
			}
			if t := s.try(c, p); t != nil && t.fits() && (!hasFit || t.Cost < best) {
				best, hasFit = t.Cost, true
			}
		}
	}
}

func (s *search) spend(scope Scope) {
	s.work += max(leastWork, len(scope.Page.places[scope.Node.HTML()]))
}

func (s *search) firstMatch(p proposal) *selector.Node {
	scope := s.Examples[p.example].Scope
	s.spend(scope)
	if match, ok, _ := compile(p.Select).First(scope.Node); ok {
		return &match
	}
	return nil
}

// candidates joins a route with each reading of its match.
func (s *search) candidates(p proposal, match selector.Node) (list []Candidate) {
	r := s.readers[p.example]
	cost := p.Cost + p.place.Cost - p.place.reading
	add := func(match selector.Node, remove []string, cost int) {
		for _, own := range r.allReadings(match) {
			own.Select, own.Remove, own.All, own.kept = p.Select, remove, s.all, s.Keep
			if p.orElse != nil {
				if s.Keep != nil || s.all || s.kind != "" || own.Regex != "" {
					continue
				}
				own.Else = &Field{Select: p.orElse}
			}
			list = append(list, Candidate{own.Field, cost + own.cost})
		}
	}
	add(match, nil, cost)
	if s.Keep == nil && p.place.attribute == "" && p.place.datum == nil {
		for _, removal := range removals(match) {
			if rest, ok := r.without(match, removal.CSS); ok {
				add(rest, []string{removal.CSS}, cost+costRemove+inPath(removal)/2)
			}
		}
	}
	return list
}

// try runs a candidate on every example. It gives nil for one that has been tried.
func (s *search) try(c Candidate, from proposal) *trial {
	key := c.String()
	if s.tried[key] {
		return nil
	}
	s.tried[key] = true
	compiled, err := extract.CompileField(c.Spec())
	if err != nil {
		return nil
	}
	t := &trial{Candidate: c, from: from}
	for _, e := range s.Examples {
		s.spend(e.Scope)
		switch got, err := e.Page.Read(compiled, e.Node); {
		case err == nil && Same(e.Want, got):
			t.outcomes = append(t.outcomes, right)
		case err == nil && got == nil:
			t.outcomes = append(t.outcomes, missing)
		default:
			t.outcomes = append(t.outcomes, wrong)
		}
	}
	if !s.all && len(c.Select) > 0 {
		t.Cost += s.orderCost(t)
	}
	s.trials = append(s.trials, t)
	return t
}

func (t *trial) fits() bool {
	return !slices.ContainsFunc(t.outcomes, func(o outcome) bool { return o != right })
}

// orderCost is for a selector that is right only because the value comes first among its matches.
func (s *search) orderCost(t *trial) (cost int) {
	const mostExamples, mostMatches = 3, 20
	looked := 0
	for i, e := range s.Examples {
		if t.outcomes[i] != right || s.readers[i] == nil || looked == mostExamples || cost == costSeveral || looked > 0 && !t.fits() {
			continue
		}
		looked++
		s.spend(e.Scope)
		found := e.Select(t.Select...)
		if len(found) < 2 {
			continue
		}
		first, _ := found[0].Text()
		for _, other := range found[1:min(len(found), mostMatches)] {
			if text, _ := other.Text(); text != first && areListed(found[0], other) {
				cost = max(cost, costInList)
			} else if text != first {
				cost = costSeveral
			}
		}
	}
	return cost
}

// areListed reports whether two matches are links of one list, or texts of one element.
func areListed(a, b selector.Node) bool {
	x, y := a.HTML(), b.HTML()
	if x == nil || y == nil || x.Parent == nil || y.Parent == nil {
		return false
	}
	return x.Parent == y.Parent && (isText(x) || x.Data == "a") || x.Data == "a" && x.Parent.Data == "li" && x.Parent.Parent == y.Parent.Parent
}

// readsSamePlace reports whether two candidates are two ways to one part of a page.
func (t *trial) readsSamePlace(other *trial) bool {
	a, b := t.from.place, other.from.place
	switch {
	case t.from.example != other.from.example:
		return true
	case a.Element == nil || b.Element == nil:
		return a.Element == b.Element && (a.datum == nil) == (b.datum == nil) && (a.datum == nil || a.datum.key() == b.datum.key())
	}
	return holds(a.Element, b.Element) || holds(b.Element, a.Element)
}
