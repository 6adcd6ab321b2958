package extract

import (
	"cmp"
	"slices"

	"crawlrun/internal/eval"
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
		if !s.When.IsSet() && len(spec.Parsers) > 0 {
			g.markAlways(cmp.Or(s.Parse.Value, spec.Parsers[0].Name.Value))
		}
	}
	return g
}

func (g *graph) add(from string, follows []schema.Follow, conditional bool) {
	for _, f := range follows {
		to := g.meant(cmp.Or(f.Parse.Value, from))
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

// meant lets a misspelt name lead to its parser, so that one slip draws one message.
func (g *graph) meant(name string) string {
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
		if g.isOrLeads(g.meant(cmp.Or(s.Parse.Value, g.spec.Parsers[0].Name.Value)), parser) {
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

// noteTaskReads records what the parser just compiled reads of its task.
func (c *compiler) noteTaskReads(parser string, columns []schema.Text) {
	for _, e := range c.spec.Parsers {
		if c.uses&eval.NameTask != 0 && c.graph.isOrLeads(e.Name.Value, parser) {
			c.requests.ReadsTask(e.Name.Value)
		}
	}
	c.checkTaskColumns(c.graph.startsOf(parser), columns)
}

// checkTaskColumns checks columns where the spec itself makes the entries'
// rows, and else keeps them for a check at the start. Where rows come from
// several sources, any of them may lack a column, which is then null.
func (c *compiler) checkTaskColumns(entries []int, columns []schema.Text) {
	var known []string
	var sourced, fromTable []int
	for _, i := range entries {
		switch s := c.spec.Start[i]; {
		case len(s.For) > 0:
			known = append(known, s.For.Names()...)
		case s.Sitemap.IsSet():
			known = append(known, "url", "lastmod")
		case s.SQL.IsSet(), s.File.IsSet(), s.Redis.IsSet():
			sourced = append(sourced, i)
		case c.spec.Tasks != nil:
			fromTable = append(fromTable, i)
		}
	}
	for _, column := range columns {
		switch {
		case len(entries) == 0, slices.Contains(known, column.Value), len(sourced)+min(1, len(fromTable)) > 1:
		case len(sourced)+len(fromTable) > 0:
			for _, i := range slices.Concat(sourced, fromTable) {
				c.taskColumns[i] = append(c.taskColumns[i], column)
			}
		case len(known) > 0:
			c.diags.Errorf(column.Pos, "task has no %q; %s", column.Value, suggest.Hint(column.Value, distinct(known)))
		default:
			c.diags.Errorf(column.Pos, "the start entries that lead here have no rows, so task has no %q; add `for`, `file` or another source", column.Value)
		}
	}
}
