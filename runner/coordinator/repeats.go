package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// This file keeps a task that is crawled again, by --tasks or by a repair of its batch, from doubling its rows.

// A repeatError names tasks whose rows are in sinks that would keep them beside the new ones.
type repeatError struct{ tasks, sinks []string }

func (e *repeatError) Error() string {
	return fmt.Sprintf("to crawl %s again (%s) would double rows in %s, since only a table with a `key` has its rows replaced; "+
		"leave those tasks as done, or else remove their old rows, set them to state 0, and run with --fresh and no --tasks",
		report.Plural(int64(len(e.tasks)), "task"), tasktable.ListIDs(e.tasks), strings.Join(e.sinks, " and "))
}

// findRepeats gives a repeatError if any of these tasks has stored rows that would then be there twice.
func findRepeats(ctx context.Context, plan *crawl.Plan, table *tasktable.Table, tasks []tasktable.Task) error {
	repeats := &repeatError{}
	for _, sink := range plan.Sinks.OnlyAdding() {
		ids, err := table.Stored(ctx, tasks, xslices.Map(sink.Items, runstate.Items.Counter))
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			repeats.tasks, repeats.sinks = append(repeats.tasks, ids...), append(repeats.sinks, sink.Name)
		}
	}
	if len(repeats.tasks) == 0 {
		return nil
	}
	repeats.tasks = slices.Compact(slices.Sorted(slices.Values(repeats.tasks)))
	return repeats
}

// findRepeatsOfRepair is findRepeats for the rows that wait in a batch whose run has finished.
func (s *starter) findRepeatsOfRepair(ctx context.Context) error {
	if len(s.plan.Sinks.OnlyAdding()) == 0 {
		return nil
	}
	var tasks []tasktable.Task
	if err := s.table.EachUnended(ctx, func(id string) { tasks = append(tasks, tasktable.Task{ID: id}) }); err != nil {
		return err
	}
	return findRepeats(ctx, s.plan, s.table, tasks)
}
