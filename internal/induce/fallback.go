package induce

import (
	"cmp"
	"slices"
)

const (
	// maxChoices is the most selectors that `else` joins, and maxFirsts how many are tried in front.
	maxChoices = 3
	maxFirsts  = 12
)

// fits lists the trials that are right on every example, alone or joined by `else`. The best is first.
func (s *search) fits() (fits []*trial) {
	slices.SortStableFunc(s.trials, byCost)
	firsts := 0
	for _, t := range slices.Clone(s.trials) {
		if !t.fits() && s.Keep == nil && firsts < maxFirsts && !slices.Contains(t.outcomes, wrong) && s.mayJoin(t) {
			firsts++
			t = s.completed(t)
		}
		if t != nil && t.fits() {
			fits = append(fits, t)
		}
	}
	slices.SortStableFunc(fits, byCost)
	return fits
}

// mayJoin reports whether a trial is sound enough to be one of several choices. Something
// reaches any one value, so without this a mistyped example would always be made to fit.
func (s *search) mayJoin(t *trial) bool {
	values := 0
	for i, o := range t.outcomes {
		if o == right && s.readers[i] != nil {
			values++
		}
	}
	if values > 1 {
		return t.Expr == ""
	}
	return values == 1 && t.Expr == "" && !t.from.isGuess && t.Cost <= maxLoneChoice && (t.Regex == "" || t.Cost <= maxLoneChoice-costRegex)
}

func byCost(a, b *trial) int {
	if a.Cost != b.Cost {
		return cmp.Compare(a.Cost, b.Cost)
	}
	return cmp.Compare(len(a.String()), len(b.String()))
}

// completed gives a field the fallbacks that mend the examples where it finds nothing, or is nil.
func (s *search) completed(first *trial) *trial {
	chain, outcomes, cost := []*trial{first}, slices.Clone(first.outcomes), first.Cost
	for slices.Contains(outcomes, missing) {
		var next *trial
		most := 0
		for _, t := range s.trials {
			if n := s.mends(t, outcomes); n > most && t.Type == first.Type && t.Format == first.Format && t.Locale == first.Locale && s.mayJoin(t) {
				next, most = t, n
			}
		}
		if next == nil || len(chain) == maxChoices {
			return nil
		}
		for i, o := range outcomes {
			if o == missing {
				outcomes[i] = next.outcomes[i]
			}
		}
		chain, cost = append(chain, next), max(cost, 0)+costElse+max(next.Cost, 0)
	}
	joined := first.Field
	last := &joined
	for _, t := range chain[1:] {
		last.Else = &Field{Select: t.Select, Remove: t.Remove, Regex: t.Regex}
		last = last.Else
	}
	t := s.try(Candidate{Field: joined}, first.from)
	if t != nil {
		t.Cost = cost
	}
	return t
}

// mends counts the missing values that a trial gives. It is 0 if, as a fallback, the trial would give a wrong one.
func (s *search) mends(t *trial, outcomes []outcome) (count int) {
	for i, o := range outcomes {
		switch {
		case t.outcomes[i] == wrong && (o == missing || s.readers[i] == nil):
			return 0
		case t.outcomes[i] == right && o == missing:
			count++
		}
	}
	return count
}

// closest gives the candidate that is right on the most examples, or nil.
func (s *search) closest() *trial {
	if len(s.trials) == 0 {
		return nil
	}
	return slices.MinFunc(s.trials, func(a, b *trial) int { return cmp.Or(len(a.misses())-len(b.misses()), byCost(a, b)) })
}
