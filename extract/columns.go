package extract

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
	"crawlrun/schema"
)

// noteTaskReads records what the parser just compiled reads of its task.
func (c *compiler) noteTaskReads(parser string, columns []schema.Text) {
	for _, e := range c.spec.Parsers {
		if c.uses&eval.NameTask != 0 && c.graph.isOrLeads(e.Name.Value, parser) {
			c.requests.ReadsTask(e.Name.Value)
		}
	}
	c.checkTaskColumns(c.graph.startsOf(parser), columns)
}

// checkTaskColumns checks that the start entries' rows have the columns. Those of
// `for` and sitemaps are known now; the others are listed for a check when the run
// starts. With several sources, any of them may lack a column, which is then null.
func (c *compiler) checkTaskColumns(entries []int, columns []schema.Text) {
	var known []string
	var sourced, fromTable []int
	for _, i := range entries {
		switch s := c.spec.Start[i]; {
		case len(s.For) > 0:
			known = append(known, s.For.Names()...)
		case s.Sitemap.IsSet():
			known = append(known, "url", "lastmod")
		case s.HasSource():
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
