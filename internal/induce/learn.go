// Package induce works out a field of a spec from examples of its value.
//
// It does no I/O, and the same examples always give the same answer. Every candidate that
// it returns has been run on every example by the code that a crawl uses.
//
// Learn takes four steps:
//
//  1. Find. A scope, which is a page or a row, is listed as places: elements, texts, attributes
//     (place.go) and values in JSON (data.go). A place counts if some reading, which is a type
//     (reading.go, conversion.go) or a regex (pattern.go), turns its text into the example's value.
//  2. Propose. Each such place gets routes, which are chains of selectors that may lead to it: by
//     the names of elements (name.go, path.go), by the label or header beside it (captionroute.go), or by
//     a path into JSON (jsonroute.go). No route has the value in it, nor the heading of its page (hint.go).
//  3. Check. Routes are tried from the cheapest up, each with its readings, until the rest are too
//     dear to matter or a fixed amount of work is spent (search.go, trial.go). Those that are right on
//     only some examples may be joined by `else` (fallback.go). Examples that give any one entry of a list
//     (several.go), or no value for an "N/A" (placeholder.go), have rules of their own.
//  4. Rank. A candidate costs the sum of its parts. All the costs are in one table, in cost.go.
package induce

import (
	"slices"

	"crawlrun/schema"
)

// Typed is a value as a user typed it, which may stand for a text, a number, a date or an address.
type Typed string

// Example is the value that a field must have in one scope.
type Example struct {
	Scope
	// Want is Typed, a value from a test's expectation, or nil if the scope has none. A []any asks for `all`.
	Want any
}

// Question is what is known about one field.
type Question struct {
	// Name is a hint: a class or label that has its words is preferred.
	Name     string
	Examples []Example
	// Others are the values of the records' other fields. They are no labels, though all the examples may share them.
	Others []string
	// Keep, if set, is a field that needs only a new `select`.
	Keep *schema.Field
}

// Candidate is a field that fits the examples. A lower Cost is more likely to last.
type Candidate struct {
	Field
	Cost int
}

// Answer is what has been learnt about one field. It is empty if no example has a value.
type Answer struct {
	// Candidates give the right value on every example. The best is first.
	Candidates []Candidate
	// Rivals are those nearly as good as the best that read another part of a page, so the examples leave the choice open.
	Rivals []Candidate
	// Absent lists the examples whose value is nowhere in their scope. If there is one, there are no Candidates.
	Absent []int
	// Closest is set if each value was found but no field gives them all. It is wrong on the examples in Misses.
	Closest *Candidate
	Misses  []int
	// InList says that the values are entries of a list, the first in some examples and a later one in others.
	InList bool
}

const (
	maxCandidates = 12
	maxRivals     = 3
)

// Learn finds the fields that fit all the examples.
func Learn(q Question) (a Answer) {
	s := newSearch(q)
	for i := range q.Examples {
		if !s.propose(i) {
			a.Absent = append(a.Absent, i)
		}
	}
	if len(a.Absent) > 0 {
		return a
	}
	s.run()
	fits := s.fits()
	if len(fits) == 0 {
		t := s.firstOfList()
		if a.InList = t != nil; !a.InList {
			t = s.closest()
		}
		if t != nil {
			a.Closest, a.Misses = &t.Candidate, t.misses()
		}
		return a
	}
	if backed := s.backed(fits[0]); backed != nil {
		fits[0], a.InList = backed, true
	}
	read := []*trial{fits[0]}
	for _, t := range fits[:min(len(fits), maxCandidates)] {
		a.Candidates = append(a.Candidates, t.Candidate)
	}
	for _, t := range fits[1:] {
		if t.Cost <= fits[0].Cost+rivalMargin && len(a.Rivals) < maxRivals && !slices.ContainsFunc(read, t.readsSamePlace) {
			a.Rivals, read = append(a.Rivals, t.Candidate), append(read, t)
		}
	}
	return a
}

// Find lists the places that give a value, as they are or through a type or regex. The likeliest is first.
func (s Scope) Find(want any) []Place {
	if isNone(want) {
		return nil
	}
	return newSearch(Question{Examples: []Example{{s, want}}}).find(0)
}
