package induce

import (
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/selector"
)

// A trial is a candidate that has been run on every example.
type trial struct {
	Candidate
	outcomes []outcome
	from     proposal
	// placeholders are the texts such as "N/A" that it gives where an example has no value.
	placeholders []string
}

type outcome uint8

const (
	right outcome = iota
	// missing is no value where one is wanted, which an `else` can mend.
	missing
	wrong
)

// try adds a trial to the search. It gives nil for a candidate that has been tried.
func (s *search) try(c Candidate, from proposal) *trial {
	key := c.String()
	if s.tried[key] {
		return nil
	}
	s.tried[key] = true
	t := s.trial(c, from)
	if t == nil {
		return nil
	}
	if !s.all && len(c.Select) > 0 {
		t.Cost += s.orderCost(t)
	}
	s.trials = append(s.trials, t)
	return t
}

// trial runs a candidate on every example. It gives nil for one that a spec could not hold.
func (s *search) trial(c Candidate, from proposal) *trial {
	compiled, err := extract.CompileField(c.Spec())
	if err != nil {
		return nil
	}
	t := &trial{Candidate: c, from: from}
	for _, e := range s.Examples {
		s.spend(e.Scope, t.Select)
		switch got, err := e.Page.Read(compiled, e.Node); {
		case err == nil && Same(e.Want, got):
			t.outcomes = append(t.outcomes, right)
		case err == nil && got == nil:
			t.outcomes = append(t.outcomes, missing)
		default:
			t.outcomes = append(t.outcomes, wrong)
			if text, _ := got.(string); isNone(e.Want) && placeholder.MatchString(text) {
				t.placeholders = append(t.placeholders, text)
			}
		}
	}
	return t
}

func (t *trial) fits() bool { return len(t.misses()) == 0 }

// orderCost is for a selector that is right only because the value comes first among its matches.
func (s *search) orderCost(t *trial) (cost int) {
	const mostExamples, mostMatches = 3, 20
	looked := 0
	for i, e := range s.Examples {
		if t.outcomes[i] != right || s.readers[i] == nil || looked == mostExamples || cost == costSeveral || looked > 0 && !t.fits() {
			continue
		}
		looked++
		s.spend(e.Scope, t.Select)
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
	return Holds(a.Element, b.Element) || Holds(b.Element, a.Element)
}

// shortened leaves steps out of a whole path, the dearest first, for as long as it stays right on as many examples.
func (s *search) shortened(t *trial) *trial {
	steps := slices.Clone(t.from.steps)
	whole := joinSteps(steps)
	ending := strings.TrimPrefix(t.Select[0], whole.css)
	order := make([]int, len(steps)-1)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return steps[b].cost - steps[a].cost })
	first := t.Candidate
	for _, i := range order {
		if s.work > maxWork {
			break
		}
		step, c := steps[i], first
		steps[i] = path{}
		shorter := joinSteps(steps)
		c.Select, c.Cost = append([]string{shorter.css + ending}, first.Select[1:]...), first.Cost-whole.cost+shorter.cost
		// A path that has lost its last name would fit by luck.
		if shorter.isNamed || !whole.isNamed {
			if other := s.try(c, t.from); other != nil && len(other.misses()) <= len(t.misses()) {
				t = other
				continue
			}
		}
		steps[i] = step
	}
	return t
}

// misses lists the examples that a trial is not right on.
func (t *trial) misses() (list []int) {
	for i, o := range t.outcomes {
		if o != right {
			list = append(list, i)
		}
	}
	return list
}
