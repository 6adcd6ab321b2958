package induce

import (
	"slices"
	"strings"

	"crawlrun/internal/selector"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// These bound the search. They count work and not time, so that the answer is the same on any machine.
const (
	// maxProposing is how many examples routes are taken from, and maxPlaces how many places in each.
	maxProposing = 6
	maxPlaces    = 10
	// maxWork is about the number of places that selectors may pass over, for one field.
	maxWork = 9_000_000
	// lastWork is where a search that has found nothing gives up.
	lastWork = 14_000_000
	// leastWork is what one run of a selector counts for, however small its scope.
	leastWork = 1000
	// leastTurns is how many routes to each place are tried when work runs short.
	leastTurns = 8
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
	// turn is the same for all the routes to one place.
	turn int
}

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
	if s.proven = len(texts) > 1; s.proven {
		s.shared = sharedWord(texts, s.hint)
	}
	s.others = xslices.Map(q.Others, Words)
	return s
}

// find lists the places that give an example's value. The cost of each includes that of its cheapest reading.
func (s *search) find(example int) (found []Place) {
	r := s.readers[example]
	known := map[string][]reading{}
	for _, places := range [][]Place{r.Places(), r.scriptPlaces(r.text)} {
		for _, p := range places {
			readings, ok := known[p.Text]
			if !ok {
				readings = r.readings(p.Node, p.Text, true)
			}
			if len(readings) > 0 {
				if r.readsOnlyText() {
					known[p.Text] = readings
				}
				p.reading = slices.MinFunc(readings, func(a, b reading) int { return a.cost - b.cost }).cost
				p.Cost += p.reading
				found = append(found, p)
			}
		}
	}
	return byCostOf(found, func(p *Place) int { return p.Cost })
}

// propose adds the routes to an example's value, and reports false if that is nowhere.
func (s *search) propose(example int) bool {
	e, reader := s.Examples[example], s.readers[example]
	if reader == nil {
		// The work on an example is measured by its places.
		e.Places()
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
		turn := len(s.proposals)
		for _, route := range r.routes(p) {
			least := route.Cost + p.Cost
			if route.target == nil && p.datum == nil {
				// A label may cut from the text what would take a regex.
				least -= max(0, p.reading)
			}
			s.proposals = append(s.proposals, proposal{route, example, p, least, turn})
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
		// In an address, a dot after a number begins a file's extension.
		own.Expr, own.Regex = "url", strings.NewReplacer(numberShape, `\d+`, exactNumberShape, `\d+`).Replace(own.Regex)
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
	s.proposals = byCostOf(s.proposals, func(p *proposal) int { return p.least })
	best, hasFit := 0, false
	// A route that misses in one example may be right in another, so they are told apart by that too.
	type attempt struct {
		route   string
		example int
	}
	matches := map[attempt]*selector.Node{}
	turns := map[int]int{}
	for _, p := range s.proposals {
		if hasFit && p.least > best+searchMargin {
			break
		}
		// Places that hold the value by chance must not use up the work before others have had a turn.
		if s.work > lastWork || s.work > maxWork && hasFit || s.work > maxWork && turns[p.turn] >= leastTurns && p.steps == nil {
			continue
		}
		turns[p.turn]++
		key := attempt{p.key(), p.example}
		match, ok := matches[key]
		if !ok {
			match = s.firstMatch(p)
			matches[key] = match
		}
		if match == nil || p.target != nil && match.HTML() != p.target {
			continue
		}
		isShortened := false
		for _, c := range s.candidates(p, *match) {
			if hasFit && c.Cost > best+searchMargin || s.work > lastWork && len(s.trials) > 0 {
				continue
			}
			t := s.withoutPlaceholders(s.try(c, p))
			if t != nil && len(p.steps) > maxSteps && !isShortened {
				t, isShortened = s.shortened(t), true
			}
			if t != nil && t.fits() && (!hasFit || t.Cost < best) {
				best, hasFit = t.Cost, true
			}
		}
	}
}

// spend counts one run of a chain. Those that read the text of what they pass over take several times as long.
func (s *search) spend(scope Scope, steps []string) {
	const slowness = 4
	work := scope.Page.listings[scope.Node.HTML()].size
	if len(steps) > 0 && (strings.HasPrefix(steps[0], "//") || strings.HasPrefix(steps[0], "label=") || strings.Contains(steps[0], ":contains(")) {
		work *= slowness
	}
	s.work += max(leastWork, work)
}

func (s *search) firstMatch(p proposal) *selector.Node {
	scope := s.Examples[p.example].Scope
	s.spend(scope, p.Select)
	if s.all {
		// A list may be typed in any order.
		found, r := scope.Select(p.Select...), s.readers[p.example]
		for _, match := range found[:min(len(found), len(members(s.Examples[p.example].Want)))] {
			if match.HTML() == p.target && p.target != nil || p.target == nil && len(r.allReadings(match)) > 0 {
				return &match
			}
		}
	} else if match, ok, _ := compile(p.Select).First(scope.Node); ok {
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
			if own.Regex != "" && !own.standsOut && p.place.attribute == "" && match.HTML() != nil {
				own.cost += costSpread * max(0, countTexts(match.HTML())-1)
			}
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
