package coordinator

import (
	"context"
	"errors"
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
	"crawlrun/sinks"
)

// This file carries out `run --tasks`, which is a retry of the task rows that it names.
//
// The run is reopened with the ids in its record, the rows go to state 2, and the record then says
// so. Only after that are they queued, as any row in state 2 is. So wherever the process dies, each
// row is crawled once more, and not twice, whether `run` follows or the same command.

// named gives the ids of `run --tasks`, if that is what is asked.
func (f startFacts) named() []string {
	if f.self.retry == nil {
		return nil
	}
	return f.self.retry.Tasks
}

// noteNamed puts in the record of a run that is being resumed the tasks that it is resumed for, if any.
func (s *starter) noteNamed(ctx context.Context, f startFacts, record *runstate.Record, ids []string) error {
	if !f.snap.Run.Open || len(ids) == 0 && f.last.ID != f.self.lastRunID {
		record.Named = nil // another command goes on with the run, and does all that it would
	}
	if len(ids) == 0 {
		return nil
	}
	tasks, err := findNamed(ctx, s.plan, s.table, s.optionsFor(f), ids, record.Named)
	if err != nil || len(tasks) == 0 {
		return err
	}
	for _, task := range tasks {
		record.Named, record.Untaken = append(record.Named, task.ID), append(record.Untaken, task.ID)
	}
	s.log.Info("the last run is reopened, to crawl tasks again", "count", len(tasks))
	s.warnOfRedo(*record)
	return nil
}

// findNamed gives the rows that have these ids, but for those that are taken already. It refuses any whose items would be doubled.
func findNamed(ctx context.Context, plan *crawl.Plan, table *tasktable.Table, opts sinks.Options, ids, taken []string) ([]tasktable.Task, error) {
	tasks, err := table.Find(ctx, ids)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(task tasktable.Task) bool { return slices.Contains(taken, task.ID) })
	return tasks, findRepeats(ctx, plan, table, opts, tasks)
}

// takeNamed moves to state 2 the rows that a stored record has yet to take.
func (s *starter) takeNamed(ctx context.Context, record runstate.Record) (runstate.Record, error) {
	var found []tasktable.Task
	for _, id := range record.Untaken {
		tasks, err := s.table.Find(ctx, []string{id})
		if _, gone := errors.AsType[*tasktable.NamedError](err); gone {
			continue // since it was named
		} else if err != nil {
			return record, err
		}
		found = append(found, tasks...)
	}
	if len(found) > 0 {
		if err := s.table.Retake(ctx, found); err != nil {
			return record, err
		}
	}
	record.Untaken = nil
	return record, s.save(ctx, record)
}

// warnOfRedo says what crawling a task again does not undo or repeat.
func (s *starter) warnOfRedo(record runstate.Record) {
	if s.plan.Spec.RemembersRequests() {
		s.log.Warn("lasting dedup still skips the pages that it remembers; `crawlrun reset --seen` makes it forget them all")
	}
	if len(s.plan.EndHooks) > 0 && len(record.Owed) == 0 {
		s.log.Warn("the run's end hooks have run already, and will not see the rows that it stores now")
	}
}

// redo queues named tasks in a run that is under way, and counts them.
func (t *tasks) redo(ctx context.Context, ids []string) (int, error) {
	rows, err := findNamed(ctx, t.plan, t.table, t.sinkOptions, ids, nil)
	if err == nil {
		err = t.table.Retake(ctx, rows)
	}
	if err != nil {
		return 0, err
	}
	t.seeder.log.Info("crawling tasks again", "count", len(rows))
	return len(rows), t.queue(ctx, rows)
}
