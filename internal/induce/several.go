package induce

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"crawlrun/internal/selector"
)

// firstOfList finds the plain selector for examples that each give one entry of a list, such as any one of a book's
// authors, but not always the first. Whatever fits those does so by luck. It gives nil if they are not of that kind.
func (s *search) firstOfList() *trial {
	const mostRoutes = 30
	if s.all || s.Keep != nil || s.kind != "" {
		return nil
	}
	seen := map[string]bool{}
	for _, p := range s.proposals {
		if len(seen) == mostRoutes {
			break
		}
		if seen[p.key()] || p.place.reading != 0 {
			continue
		}
		if seen[p.key()] = true; s.listsEachValue(p.Select) {
			return s.trial(Candidate{Field{Select: p.Select}, p.least}, p)
		}
	}
	return nil
}

// listsEachValue reports whether a chain's first match begins a list that has the value, in every example, and is not always that value.
func (s *search) listsEachValue(steps []string) (isLater bool) {
	for i, e := range s.Examples {
		if s.readers[i] == nil {
			continue
		}
		found := e.Select(steps...)
		at := slices.IndexFunc(found, func(n selector.Node) bool {
			text, _ := n.Text()
			return text == s.readers[i].text
		})
		if at < 0 || at > 0 && !areListed(found[0], found[at]) && !areItems(found[0], found[at]) {
			return false
		}
		isLater = isLater || at > 0
	}
	return isLater
}

// areItems reports whether two matches are items of one list, in markup or in JSON.
func areItems(a, b selector.Node) bool {
	x, y := a.HTML(), b.HTML()
	return x == nil && y == nil || x != nil && y != nil && x.DataAtom == atom.Li && x.Parent == y.Parent
}

// backed gives a field that picks from such a list a last resort, for a page where its luck runs out.
// If every example passes over the first entry, a later one is meant, and it gives nil, as for any other field.
func (s *search) backed(t *trial) *trial {
	picks := t.Else != nil || t.Regex != "" || strings.Contains(strings.Join(t.Select, ""), ":nth-of-type")
	if !picks || len(s.readers) < 2 {
		return nil
	}
	first := s.firstOfList()
	if first == nil || !slices.Contains(first.outcomes, right) || first.Cost >= t.Cost {
		return nil
	}
	c := t.Candidate
	last := &c.Field
	for ; last.Else != nil; last = last.Else {
		last.Else = new(*last.Else)
	}
	if slices.Equal(last.Select, first.Select) && last.Regex == "" {
		return nil
	}
	last.Else = &first.Field
	if longer := s.trial(c, t.from); longer != nil && longer.fits() {
		return longer
	}
	return nil
}
