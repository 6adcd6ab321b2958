package extract

import (
	"cmp"

	"crawlrun/internal/suggest"
	"crawlrun/schema"
)

// graph says which parsers lead to which.
type graph struct {
	spec  *schema.Spec
	edges map[string][]edge
	// reach holds, for each parser asked about, those that one request or more lead to.
	reach map[string]map[string]bool
	// always holds the parsers that some path reaches with no `when` on it.
	always map[string]bool
}

type edge struct {
	to   string
	with []string
	// conditional says that a `when` may keep it from being taken.
	conditional bool
}

func newGraph(spec *schema.Spec) *graph {
	g := &graph{spec: spec, edges: map[string][]edge{}, reach: map[string]map[string]bool{}, always: map[string]bool{}}
	for _, e := range spec.Parsers {
		from := e.Name.Value
		g.add(from, e.Value.Follow, false)
		for _, it := range e.Value.Items {
			g.add(from, it.Value.Follow, it.Value.When.IsSet())
		}
		if e.Value.Next != nil {
			g.edges[from] = append(g.edges[from], edge{to: from})
		}
	}
	for _, s := range spec.Start {
		if !s.When.IsSet() {
			g.markAlways(spec.ParserOf(s))
		}
	}
	return g
}

func (g *graph) add(from string, follows []schema.Follow, conditional bool) {
	for _, f := range follows {
		to := g.nearestParser(cmp.Or(f.Parse.Value, from))
		g.edges[from] = append(g.edges[from], edge{to, storedNames(f.With), conditional || f.When.IsSet()})
	}
}

func (g *graph) markAlways(parser string) {
	g.always[parser] = true
	for _, e := range g.edges[parser] {
		if !e.conditional && !g.always[e.to] {
			g.markAlways(e.to)
		}
	}
}

// nearestParser corrects a misspelt name, so that one typo causes only one message.
func (g *graph) nearestParser(name string) string {
	if _, ok := g.spec.Parsers.Get(name); ok {
		return name
	}
	nearest, _ := suggest.Nearest(name, g.spec.Parsers.Names())
	return nearest
}

func storedNames(fields schema.Map[schema.Field]) (names []string) {
	for _, e := range fields {
		if !e.Value.Hidden {
			names = append(names, e.Name.Value)
		}
	}
	return names
}

// leads reports whether one request or more lead from one parser to another.
func (g *graph) leads(from, to string) bool {
	seen := g.reach[from]
	if seen == nil {
		seen = map[string]bool{}
		g.reach[from] = seen
		for pending := []string{from}; len(pending) > 0; pending = pending[1:] {
			for _, e := range g.edges[pending[0]] {
				if !seen[e.to] {
					seen[e.to], pending = true, append(pending, e.to)
				}
			}
		}
	}
	return seen[to]
}

func (g *graph) isOrLeads(from, to string) bool { return from == to || g.leads(from, to) }

// passedTo lists the names that some path to a parser passes down.
func (g *graph) passedTo(parser string) (names []string) {
	for _, edges := range g.edges {
		for _, e := range edges {
			if len(e.with) > 0 && g.isOrLeads(e.to, parser) {
				names = append(names, e.with...)
			}
		}
	}
	return distinct(names)
}

// startsOf lists, by index, the start entries that a parser's pages may descend from.
func (g *graph) startsOf(parser string) (entries []int) {
	for i, s := range g.spec.Start {
		if g.isOrLeads(g.nearestParser(g.spec.ParserOf(s)), parser) {
			entries = append(entries, i)
		}
	}
	return entries
}

func (g *graph) allStarts() []int {
	entries := make([]int, len(g.spec.Start))
	for i := range entries {
		entries[i] = i
	}
	return entries
}
