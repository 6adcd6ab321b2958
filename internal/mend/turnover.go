package mend

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/schema"
)

// A list of news or jobs has none of its rows a week later. The expected rows then show only what kind of values each field has.

// A column is the search for a field whose expected values were all in rows that have gone.
type column struct {
	*search
	// values are the expected ones, or the first member of each if they are lists. known has their keys, and others those of the other fields' words.
	values        []any
	known, others map[string]bool
	// sample has a few of the rows that are there now.
	sample []*row
}

// newColumn gives nil if no row had a value, or if those that are still there have settled the field.
func (g *group) newColumn(f *field) *column {
	const mostRows = 24
	rows, hasValue := g.rows, func(r *row) bool { return !isNone(r.want[f.name]) }
	if fresh := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.want != nil }); f.left != nil && f.left.Kind == Broken && 2*len(fresh) > len(rows) {
		rows = fresh
	}
	if !f.selects() || f.src.Hidden || len(f.src.Select) == 0 || len(rows) == 0 || slices.ContainsFunc(rows, hasValue) {
		return nil
	}
	c := &column{known: map[string]bool{}, others: map[string]bool{}, sample: rows[:min(len(rows), mostRows)]}
	c.search = g.searchFor(f, goal{rows: c.sample})
	for _, want := range g.expected {
		if v := want[f.name]; !isNone(v) && !same(c.none, v) {
			c.values, c.known[keyOf(firstOf(v))] = append(c.values, firstOf(v)), true
		}
		for name, v := range want {
			if text, ok := firstOf(v).(string); ok && name != f.name && !number.MatchString(text) {
				c.others[keyOf(text)] = true
			}
		}
	}
	if len(c.values) == 0 {
		return nil
	}
	return c
}

func (c *column) isOfItsKind(v any) bool {
	const mostCompared = 20
	return c.known[keyOf(v)] ||
		!c.others[keyOf(v)] && slices.ContainsFunc(c.values[:min(len(c.values), mostCompared)], func(want any) bool { return mayHaveBecome(want, v) })
}

// A guess is a version of the field that gives values of the expected kind, about as often as they were expected.
type guess struct {
	*candidate
	gives []any
	// recurs says that most of them are among the expected values, as the names of a few towns or makers would be.
	recurs bool
	// stale counts those that look like former prices.
	stale int
}

// try gives nil for a version that is not such a one.
func (c *column) try(src schema.Field) *guess {
	compiled, ok := c.compile(src)
	if !ok {
		return nil
	}
	g, alike, known, distinct := &guess{candidate: &candidate{src: src}}, 0, 0, map[string]bool{}
	for _, r := range c.sample {
		got, err := r.page.ReadAt(compiled, r.at)
		nodes := r.page.Matches(compiled, r.at)
		switch {
		case err == nil && (isNone(got) || len(nodes) == 0):
			continue
		case err != nil, r.want != nil:
			return nil
		case g.node == nil:
			c.noteMatch(g.candidate, r, nodes[0])
		}
		g.leansOnOrder = g.leansOnOrder || !src.All && differ(nodes)
		g.gives, distinct[keyOf(got)] = append(g.gives, got), true
		if c.whyStale(r, nodes[0], firstOf(got)) != "" {
			g.stale++
		}
		if c.isOfItsKind(firstOf(got)) {
			alike++
		}
		if c.known[keyOf(firstOf(got))] && !number.MatchString(keyOf(firstOf(got))) {
			known++
		}
	}
	filled := len(g.gives)
	g.recurs = 2*known > filled
	isBoilerplate := len(distinct) == 1 && filled > 2 && len(c.known) > 2 && !g.recurs
	if g.stale == filled || 2*filled*len(c.expected) < len(c.values)*len(c.sample) || 4*alike < 3*filled || isBoilerplate {
		return nil
	}
	return g
}

// tellingEnd finds a tag at the end of a selector that says what its element is, and the ending after it.
var tellingEnd = regexp.MustCompile(`(?:^|[ >])(h[1-6]|a|img|time)(?:[.#][\w-]+)*(::[\w()-]+)?$`)

// find gives the one place in the rows that has taken the field's part, and says why. It gives nil if two are as likely.
func (c *column) find() (_ *guess, why string) {
	guesses := c.guesses()
	var byTag []*guess
	old := sources(c.field.src.Select)
	if m := tellingEnd.FindStringSubmatch(old[len(old)-1]); m != nil {
		if g := c.try(withSelector(c.field.src, 0, []string{m[1] + m[2]})); g != nil && !g.leansOnOrder {
			byTag = []*guess{g}
		}
	}
	those := func(test func(*guess) bool) []*guess {
		return slices.DeleteFunc(slices.Clone(guesses), func(g *guess) bool { return !test(g) })
	}
	isTyped := func(g *guess) bool {
		text, _ := g.node.Text()
		return c.field.src.Type == schema.Date || c.field.src.Type == schema.Datetime || c.hasWords(g.candidate) || isQuantity(c.values[0]) && money.MatchString(text) && c.field.src.Regex.Value == ""
	}
	for _, rule := range []struct {
		guesses []*guess
		why     string
	}{
		{those(func(g *guess) bool { return g.isNamed }), "the page calls this by the field's name"},
		{byTag, "this has the old selector's tag"},
		{those(func(g *guess) bool { return g.recurs }), "this gives values that those rows had too"},
		{those(isTyped), "this is the only value of its kind in a row"},
	} {
		if len(rule.guesses) > 0 && all(rule.guesses, func(g *guess) bool { return g.stale == 0 && same(g.gives, rule.guesses[0].gives) }) {
			return rule.guesses[0], rule.why
		}
	}
	return nil, ""
}

// guesses has one for each place of the first rows whose value is of the field's kind.
func (c *column) guesses() (guesses []*guess) {
	const mostRoutes = 4
	tried, reader := map[string]*guess{}, c.readers[0]
	// With no values to check them by, a position or some stray words could lead anywhere.
	isShaky := func(way induce.Route) bool {
		return isPositional(way.Select) || !all(wordsOf(way.Select), c.hints.areIn)
	}
	for r, p := range c.places() {
		routes := slices.DeleteFunc(c.routesTo(r, p, reader), isShaky)
		for _, way := range routes[:min(len(routes), mostRoutes)] {
			chain := strings.Join(way.Select, "\n")
			if _, known := tried[chain]; !known {
				if tried[chain] = c.try(withSelector(c.field.src, 0, way.Select)); tried[chain] != nil && !tried[chain].leansOnOrder {
					tried[chain].cost, guesses = way.Cost, append(guesses, tried[chain])
				}
			}
			if g := tried[chain]; g != nil && !g.leansOnOrder {
				break
			}
		}
		if len(tried) >= maxJudged {
			break
		}
	}
	slices.SortStableFunc(guesses, func(a, b *guess) int { return a.cost - b.cost })
	return guesses
}

// places gives those of the first rows whose value is of the field's kind. An attribute counts only if the field has read one.
func (c *column) places() iter.Seq2[*row, induce.Place] {
	old, reader := strings.Join(sources(c.field.src.Select), " "), c.readers[0]
	readsAttribute := c.field.src.Type == schema.URL || strings.Contains(old, "::attr") || strings.Contains(old, "@")
	return func(yield func(*row, induce.Place) bool) {
		for _, r := range c.sample[:min(len(c.sample), maxSourceRows)] {
			index := reader.index(r)
			for _, key := range slices.Sorted(maps.Keys(index)) {
				// A whole page, which a `with` may read, has too many texts of any kind.
				if !c.known[key] && (len(index) > maxJudged || !c.isOfItsKind(reader.valueAt(r, index[key][0]))) {
					continue
				}
				for _, p := range innermost(index[key][:min(len(index[key]), maxPlaces)]) {
					if !r.isApart(p.Element) && (p.Node.IsJSON() || readsAttribute || isText(p)) && !yield(r, p) {
						return
					}
				}
			}
		}
	}
}

// mendColumns mends the fields whose expected values were all in rows that have gone.
func (g *group) mendColumns() {
	for _, f := range g.fields {
		c := g.newColumn(f)
		if c == nil {
			continue
		}
		// A position that gives the right kind of value may have come to be another field's.
		kept := c.try(f.src)
		if kept != nil && !isPositional(sources(f.src.Select)) {
			continue
		}
		const gone = "the rows that had its expected values have gone"
		if found, why := c.find(); found != nil && (kept == nil || !same(kept.gives, found.gives)) {
			f.left = nil
			c.write([]*candidate{found.candidate}, Inferred, []string{gone + "; " + why, fmt.Sprintf("for example, it gave %s, and now gives %s", show(c.values[0]), show(found.gives[0]))})
		} else if f.left == nil && kept == nil {
			f.left = &Finding{Broken, f.pos, f.key, []string{fmt.Sprintf("%s, and nothing shows which value of the new rows stands where %s did", gone, show(c.values[0]))}}
		}
	}
}
