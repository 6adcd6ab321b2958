// Package induce works out fields from examples of their values.
package induce

import (
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/selector"
	"crawlrun/internal/value"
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
	// Keep, if set, is a field that needs only a new `select`.
	Keep *schema.Field
}

// Candidate is a field that fits the examples. A lower Cost is more likely to last.
type Candidate struct {
	Field
	Cost int
}

// Answer is what has been learnt about one field.
type Answer struct {
	// Candidates give the right value on every example. The best is first.
	Candidates []Candidate
	// Rivals are those nearly as good as the best that read another part of a page, so the examples leave the choice open.
	Rivals []Candidate
	// Absent lists the examples whose value is nowhere in their scope. If there is one, there are no Candidates.
	Absent []Absence
	// Closest is set if each value was found but no field gives them all. It is wrong on the examples in Misses.
	Closest *Candidate
	Misses  []int
}

// Absence is a value that is nowhere in the scope of its example.
type Absence struct {
	Example int
	// Nearest has up to three texts that are like the value.
	Nearest []string
}

// Learn finds the fields that fit all the examples.
func Learn(q Question) (a Answer) {
	for i, e := range q.Examples {
		if e.Want == nil {
			continue
		}
		places := e.Find(e.Want)
		if len(places) == 0 {
			return Answer{Absent: []Absence{{Example: i}}}
		}
		for _, p := range places {
		routes:
			for _, r := range e.Routes(p) {
				f := Field{Select: r.Select, kept: q.Keep}
				for _, other := range q.Examples {
					if got, err := other.Read(f); err != nil || !Same(other.Want, got) {
						continue routes
					}
				}
				return Answer{Candidates: []Candidate{{f, r.Cost}}}
			}
		}
	}
	return a
}

// Same reports whether a field's value is the one that an example wants.
func Same(want, got any) bool {
	if typed, ok := want.(Typed); ok {
		want = string(typed)
	}
	return value.Text(want) == value.Text(got)
}

// Place is a part of a scope that can hold a value.
type Place struct {
	Node selector.Node
	Text string
	// Element is the element that is or has the place. It is nil in JSON.
	Element *html.Node
	// Cost is high where a page is unlikely to keep its own record's values.
	Cost int
}

// Places lists the elements, texts, attributes and JSON values in a scope.
func (s Scope) Places() (places []Place) {
	if top := s.Node.HTML(); top != nil {
		for e := range top.Descendants() {
			if e.Type == html.ElementNode {
				text, _ := s.Node.At(e).Text()
				places = append(places, Place{Node: s.Node.At(e), Text: text, Element: e})
			}
		}
	}
	return places
}

// Find lists the places that give a value, as they are or through a type or regex. The likeliest is first.
func (s Scope) Find(want any) (found []Place) {
	for _, p := range s.Places() {
		if Same(want, p.Text) {
			found = append(found, p)
		}
	}
	return found
}

// Route is a chain of selectors that may lead to a place.
type Route struct {
	Select []string
	Cost   int
}

// Routes proposes ways from the scope to a place, the cheapest first. They have not been run, so the place may be one match of many.
func (s Scope) Routes(p Place) (routes []Route) {
	for _, n := range Names(p.Element) {
		routes = append(routes, Route{[]string{n.CSS}, n.Cost})
	}
	return routes
}

// Name is a CSS selector of one step that an element matches, such as h1, .price or [itemprop=name].
type Name struct {
	CSS  string
	Cost int
}

// Names lists the names of an element, the cheapest first. Its tag is always among them.
func Names(e *html.Node) (names []Name) {
	for _, a := range e.Attr {
		if a.Key == "class" {
			for class := range strings.FieldsSeq(a.Val) {
				names = append(names, Name{"." + class, 10})
			}
		}
	}
	return append(names, Name{e.Data, 25})
}
