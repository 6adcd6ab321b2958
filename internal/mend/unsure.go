package mend

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
)

// A selector may pass every test and still read another value on other pages. This file says when that is likely.

const byPosition = "it goes by position, so a page with other parts may have another value there"

// whyUnsure says what the tests leave open about a candidate that passes them, or gives "".
func (s *search) whyUnsure(c *candidate, isNew bool) string {
	if c.node == nil || areMany(c.same) {
		return ""
	}
	steps, isNamed := sources(choiceAt(c.src, c.choice).Select), c.isNamed || s.hasWords(c)
	switch words := s.wordsAstray(c, steps); {
	case isNew && words != "":
		return fmt.Sprintf("it goes by the words %q, which are not this value's label, and which other pages may lack", words)
	case isPositional(steps):
		return byPosition
	case isNew && s.hasOnlyLoneMembers():
		return "no test has more than one of these values, so nothing shows that it finds each of several"
	case isNew && c.isApart:
		return "it reads from a menu or a box beside the page's own record"
	case c.leansOnOrder && !isNamed:
		return "it matches other texts too and takes the first, which on another page may be one of those"
	case isNew && (!isNamed || len(c.same) > 1) && s.isOneOfTwo(c):
		return "the tests expect only one value, which their pages have in another place too"
	}
	return ""
}

// wordsAstray gives words of a selector that are the label of no place that has the expected value.
func (s *search) wordsAstray(c *candidate, steps []string) (words string) {
	if at := slices.IndexFunc(c.same, func(r *row) bool { return !s.wantsNone(r) }); at >= 0 && len(wordsOf(steps)) > 0 {
		for _, p := range s.placesIn(c.same[at]) {
			if words = s.strayWords(steps, p.Place); words == "" {
				break
			}
		}
	}
	return words
}

// areMany reports whether there are rows enough to have shown the ways in which they differ. The links of a page may all share one.
func areMany(rows []*row) bool {
	const many = 8
	seen, count := map[*html.Node]bool{}, 0
	for _, r := range rows {
		if e := r.at.Row.HTML(); e == nil || !seen[e] {
			seen[e], count = true, count+1
		}
	}
	return count >= many
}

// isOneOfTwo reports whether the tests cannot tell a candidate's place from another, since both always have the one value that they expect.
func (s *search) isOneOfTwo(c *candidate) bool {
	rows := slices.DeleteFunc(slices.Clone(c.same), s.wantsNone)
	own, tag := c.node.HTML(), lastHeading.FindStringSubmatch(strings.Join(sources(s.field.src.Select), " "))
	if len(rows) == 0 || own == nil || c.src.All || tag != nil && tag[1] == own.Data {
		return false
	}
	compiled, _ := s.compile(c.src) // it has been tried
	return all(rows, func(r *row) bool {
		matches := r.page.Matches(compiled, r.at)
		return same(s.goal.want(r), s.goal.want(rows[0])) && len(matches) > 0 && slices.ContainsFunc(s.placesIn(r), func(p found) bool {
			return isShown(p.Element) && !induce.Holds(p.Element, matches[0].HTML()) && !induce.Holds(matches[0].HTML(), p.Element)
		})
	})
}

// whyKeptUnsure is whyUnsure for a field that has needed no mending, though the page around it has changed.
func (g *group) whyKeptUnsure(f *field) string {
	goal := g.goalOf(f)
	if f.isMended || !f.selects() || len(f.src.Select) == 0 || len(goal.rows) == 0 {
		return ""
	}
	s := g.searchFor(f, goal)
	return s.whyUnsure(s.judge(&candidate{src: f.src}, true), false)
}
