package mend

import (
	"slices"
	"strings"
	"unicode"

	"crawlrun/internal/specedit"
	"crawlrun/internal/value"
)

// mendUnseen mends the hidden and `page` fields that go only into links or updates, such as a cursor or a last
// page's number. It proposes values that are a part of those, and the tests themselves say which is right.
func (g *group) mendUnseen() {
	for _, f := range g.fields {
		isLost := func(r *row) bool { return len(r.page.Matches(f.compiled, r.at)) == 0 }
		if f.isSettled || !f.selects() || len(f.src.Select) == 0 || !f.src.Hidden && !g.isPage || len(g.rows) == 0 || !all(g.rows, isLost) {
			continue
		}
		parts := map[*page][]string{}
		for _, pg := range g.pages {
			parts[pg] = partsOf(value.Text(pg.test.Want["links"]) + value.Text(pg.test.Want["updates"]))
		}
		s := g.searchFor(f, goal{
			rows: g.rows,
			want: func(r *row) any { return r.page.test.Name },
			fits: func(r *row, v any) bool {
				own := partsOf(value.Text(v))
				return len(own) > 0 && all(own, func(part string) bool { return slices.Contains(parts[r.page], part) })
			},
		})
		if c := s.confirmedByTests(); c != nil {
			s.write([]*candidate{c}, Mended, nil)
		}
	}
}

func partsOf(text string) []string {
	return strings.FieldsFunc(strings.NewReplacer("%3D", "=", "%2F", "/", "%2B", "+", "%3A", ":").Replace(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// confirmedByTests gives the first selector with which every test of the parser has its links and updates, if they lack some now.
func (s *search) confirmedByTests() *candidate {
	const mostTried = 16
	if s.hasItsLinks(s.doc) {
		return nil
	}
	var routes []route
	for _, r := range s.goal.rows[:min(len(s.goal.rows), maxSourceRows)] {
		for _, p := range s.placesIn(r) {
			for _, way := range s.routesTo(r, p.Place, s.readers[p.choice]) {
				routes = append(routes, route{way, p.choice})
			}
		}
	}
	slices.SortStableFunc(routes, func(a, b route) int { return a.Cost - b.Cost })
	tried := map[string]bool{}
	for _, way := range routes[:min(len(routes), 4*maxJudged)] {
		c := &candidate{src: withSelector(s.field.src, 0, way.Select)}
		compiled, ok := s.compile(c.src)
		if !ok || way.choice > 0 {
			continue
		}
		// Selectors that give the same values would give the same verdict.
		var values []any
		for _, r := range s.goal.rows {
			v, _ := r.page.ReadAt(compiled, r.at)
			values = append(values, v)
		}
		if tried[keyOf(values)] || len(tried) == mostTried {
			continue
		}
		tried[keyOf(values)] = true
		if doc := s.doc.Clone(); doc.Set(s.field.path.To("select"), specedit.Texts(way.Select...)) == nil && s.hasItsLinks(doc) {
			return c
		}
	}
	return nil
}

// hasItsLinks reports whether the parser's tests fail, if at all, only by their items.
func (p *parserMender) hasItsLinks(doc *specedit.Doc) bool {
	run, err := p.runTests(doc)
	return err == nil && all(run.tests, func(t test) bool {
		return t.err != nil || t.Request.Parser != p.name || all(t.Differences, func(line string) bool { return strings.HasPrefix(line, "items") || strings.HasPrefix(line, "and ") })
	})
}
