package mend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"crawlrun/internal/induce"
	"crawlrun/schema"
)

// A search is the mending of one field that has a value of its own.
type search struct {
	*group
	field *field
	goal  goal
	hints hints
	// mayBePast and mayBeApart say that the field is meant for a former price, or for something beside the page's record.
	mayBePast, mayBeApart bool
	// hasOldLabel reports whether the words that the old selector went by are still on the page.
	hasOldLabel func() bool
	// readers has one for each choice with a selector, by its depth. none is what the field gives if nothing matches.
	readers map[int]*reader
	none    any
	places  map[*row][]found
	// stale says where else a row has its expected value, if that is not to be trusted.
	stale map[*row]string
	// now is the field as it is, and doubt why a selector that seemed right was not taken.
	now   *candidate
	doubt string
}

// newSearch gives nil for a field that needs no mending, or whose value no test shows.
func (g *group) newSearch(f *field) *search {
	if !f.selects() {
		return nil
	}
	goal := g.goalOf(f)
	if f.isSettled = len(goal.rows) > 0; all(goal.rows, func(r *row) bool {
		v, err := r.page.ReadAt(f.compiled, r.at)
		return err == nil && goal.fits(r, v)
	}) {
		return nil
	}
	return g.searchFor(f, goal)
}

func (g *group) searchFor(f *field, goal goal) *search {
	s := &search{group: g, field: f, goal: goal, hints: hintsOf(f.name, f.src.Select), readers: map[int]*reader{}, places: map[*row][]found{}, stale: map[*row]string{}}
	words := strings.Join(induce.Words(f.name+" "+notTest.ReplaceAllString(strings.Join(sources(f.src.Select), " "), "")), " ")
	s.mayBeApart = asideWords.MatchString(words)
	s.mayBePast = pastWords.MatchString(strings.Join(s.hints, " ")+" "+strings.Join(induce.Words(f.name), " ")) && !notTest.MatchString(strings.Join(sources(f.src.Select), " ")) ||
		struckTag.MatchString(words)
	s.hasOldLabel = sync.OnceValue(func() bool {
		old := wordsOf(sources(f.src.Select))
		return len(old) > 0 && slices.ContainsFunc(goal.rows[0].scope().Places(), func(p induce.Place) bool { return strings.Trim(p.Text, ": ") == old[0] })
	})
	for _, choice := range choicesOf(f.src) {
		whole, own := f.src, choiceAt(f.src, choice)
		whole.Select, whole.Regex, whole.Expr, whole.Remove, whole.Else = own.Select, own.Regex, own.Expr, own.Remove, nil
		s.readers[choice] = g.newReader(f, whole)
	}
	if f.src.Default != nil {
		if compiled, ok := g.compile(schema.Field{Default: f.src.Default, Type: f.src.Type}); ok {
			s.none, _ = goal.rows[0].page.ReadAt(compiled, goal.rows[0].at)
		}
	}
	return s
}

func (s *search) wantsNone(r *row) bool {
	return isNone(s.goal.want(r)) || s.goal.fits(r, s.none)
}

// mend reports whether it found selectors that give the expected values, or at least those that are still on their pages.
func (s *search) mend() bool {
	s.now = s.judge(&candidate{src: s.field.src}, true)
	best, steps := s.now, []*candidate(nil)
	// Each choice of a field with an `else` may be right on other pages.
	for range max(1, len(s.readers)) {
		next := s.improve(best)
		if next == nil {
			break
		}
		if best, steps = next, append(steps, next); best.isComplete() {
			break
		}
	}
	if len(steps) == 0 || !best.isComplete() {
		if best = s.relearn(); best == nil {
			return false
		}
		steps = []*candidate{best}
	}
	if !s.isDiscredited(best) {
		return false
	}
	kind, notes := Mended, showChanges(best.changed)
	if notes != nil {
		kind, notes = Inferred, append([]string{fmt.Sprintf("it gives %d of the %d expected values; the others are no longer on their pages as this field's", len(best.same), len(s.goal.rows))}, notes...)
	}
	if why := s.whyUnsure(best, true); why != "" {
		if notes = append(notes, why); kind == Mended {
			kind = Unsure
		}
	}
	s.write(steps, kind, notes)
	return true
}

// improve gives the best change of one selector that makes the field right in more rows, or nil.
func (s *search) improve(from *candidate) (best *candidate) {
	judged := s.candidates(from)
	isGain := func(c *candidate) bool {
		return !c.isWrong && len(c.contested) == 0 && (len(c.same) > len(from.same) || from.isWrong && len(c.same) == len(from.same)) &&
			(c.isComplete() || len(s.readers) > 1) && all(from.same, func(r *row) bool { return slices.Contains(c.same, r) })
	}
	for _, c := range judged {
		switch {
		case !isGain(c):
		case !s.isProven(c):
			s.doubt = cmp.Or(s.doubt, fmt.Sprintf("%s gives the expected value, but that may be chance; add a test whose page has another value", s.show(c)))
		case best == nil || cmp.Or(len(c.same)-len(best.same), best.rank()-c.rank()) > 0:
			best = c
		}
	}
	if best == nil {
		return nil
	}
	for _, c := range judged {
		// If prices have changed, the old ones may well be what the worse selector finds.
		if !c.isWrong && len(c.missing) == 0 && len(c.same) > 0 && len(c.contested) > 0 && c.rank()+10 < best.rank() && isQuantity(c.contested[0].want) && (c.isNamed || !best.isNamed) && c.node != nil && !c.node.IsJSON() && s.isProven(c) {
			s.doubt = fmt.Sprintf("%s gives the expected values, but %s looks more like the field, and in test %q gives %s", s.show(best), s.show(c), c.contested[0].page.test.Name, show(c.contested[0].got))
			return nil
		}
	}
	return best
}

// rank is lower for the candidate to prefer.
func (c *candidate) rank() int {
	rank := c.cost
	if c.isNamed {
		rank -= 15
	}
	if c.leansOnOrder || c.mayBeWholeList {
		rank += 50
	}
	if c.losesValues() {
		rank += 60
	}
	return rank
}

// isDiscredited reports whether the old selector is at fault. One that still finds a likely value may be right
// about a value that has changed, while the old one lingers elsewhere on the page.
func (s *search) isDiscredited(by *candidate) bool {
	now := s.now
	if now.isWrong || len(now.missing) > 0 || isPositional(sources(now.src.Select)) || len(now.contested)+len(now.changed) == 0 || !s.goal.isStored {
		return true
	}
	for _, c := range slices.Concat(now.contested, now.changed) {
		matches := c.page.Matches(s.field.compiled, c.at)
		if len(matches) == 0 || isNone(c.got) || !isQuantity(c.want) && len(now.contested) > 0 && len(now.same) == 0 {
			return true
		}
		for _, p := range s.placesIn(c.row) {
			for _, match := range matches {
				if e := match.HTML(); e != nil && p.Element != nil && induce.Holds(e, p.Element) {
					return true
				}
			}
		}
	}
	if _, isList := s.goal.want(s.goal.rows[0]).([]any); isList || by.isNamed && !s.namesItself(now) {
		return true
	}
	s.doubt = fmt.Sprintf("the expected value is still on the page, at %s; use that if it is the one that you want", s.show(by))
	return false
}

// namesItself reports whether the old selector says what it selects, as a class or a label does and a bare tag does not.
func (s *search) namesItself(c *candidate) bool {
	steps := sources(c.src.Select)
	return len(steps) > 0 && strings.ContainsAny(lastName.FindString(steps[len(steps)-1]), ".#=[$")
}

func (s *search) show(c *candidate) string {
	return showChain(sources(choiceAt(c.src, c.choice).Select))
}
