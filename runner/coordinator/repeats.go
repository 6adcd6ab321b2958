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
	"crawlrun/sinks"
)

// This file keeps a task that is crawled again, by --tasks or by a repair of its batch, from doubling its rows.

// A repeatError names tasks whose rows are in sinks that would keep them beside the new ones, and says why of each sink.
type repeatError struct{ tasks, sinks []string }

func (e *repeatError) Error() string {
	return fmt.Sprintf("cannot crawl %s again (%s): the old rows cannot be replaced in %s; "+
		"leave those tasks as done, or else remove their old rows, set them to state 0, and run with --fresh and no --tasks",
		report.Plural(int64(len(e.tasks)), "task"), tasktable.ListIDs(e.tasks), strings.Join(e.sinks, ", nor in "))
}

// findRepeats gives a repeatError if any of these tasks has stored rows that the run of opts cannot replace.
func findRepeats(ctx context.Context, plan *crawl.Plan, table *tasktable.Table, opts sinks.Options, tasks []tasktable.Task) error {
	repeats := &repeatError{}
	for _, sink := range plan.Sinks.OnlyAdding() {
		ids, err := table.Stored(ctx, tasks, xslices.Map(sink.Items, runstate.Items.Counter))
		why := "dedup may leave out some of the new ones"
		if err == nil && len(ids) > 0 && !plan.RedoesInPart() {
			ids, why, err = plan.Sinks.Irreplaceable(ctx, sink.Name, opts, ids)
		}
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			repeats.tasks, repeats.sinks = append(repeats.tasks, ids...), append(repeats.sinks, sink.Name+", since "+why)
		}
	}
	if len(repeats.tasks) == 0 {
		return nil
	}
	repeats.tasks = slices.Compact(slices.Sorted(slices.Values(repeats.tasks)))
	return repeats
}

// optionsFor gives the options of the sinks for the last run. Its ID is left out if this spec would begin another.
func (s *starter) optionsFor(f startFacts) sinks.Options {
	opts := s.sinkOptions
	if opts.Run = f.last.Values(); f.last.Definition != f.spec.Definition || !slices.Equal(f.last.Sinks, f.sinks) {
		opts.Run.ID = ""
	}
	return opts
}

// findRepeatsOfRepair is findRepeats for the rows that wait in a batch whose run has finished.
func (s *starter) findRepeatsOfRepair(ctx context.Context, f startFacts) error {
	if len(s.plan.Sinks.OnlyAdding()) == 0 {
		return nil
	}
	var tasks []tasktable.Task
	if err := s.table.EachUnended(ctx, func(id string) { tasks = append(tasks, tasktable.Task{ID: id}) }); err != nil {
		return err
	}
	return findRepeats(ctx, s.plan, s.table, s.optionsFor(f), tasks)
}
