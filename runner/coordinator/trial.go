package coordinator

import (
	"context"

	"crawlrun/internal/runstate"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
)

// A trial (see crawl.Plan.SetTrial) is an ordinary run on an empty store. Its leader never opens the
// task table for writing: table stays nil, and tasks come from a reader and end nowhere.

// trialBatch stands in for the batch, which a trial does not open.
func trialBatch(plan *crawl.Plan, record runstate.Record) *runstate.Batch {
	run := plan.TrialRun(record.ID, record.Started)
	if !run.HasBatch {
		return nil
	}
	batch := &runstate.Batch{ID: run.BatchID, Date: run.BatchDate, Deadline: run.BatchDate.Add(plan.Spec.Tasks.Batch.Every)}
	if times := plan.Spec.Times(); times != nil {
		batch.Deadline = times.Next(record.Started)
	}
	return batch
}

// trialTasks gives the reader of a trial's task rows, or nil if this is no trial or has none.
func (l *leader) trialTasks(ctx context.Context, record runstate.Record) (*tasktable.Reader, error) {
	plan := l.deps.Plan
	if !plan.Trial || plan.Tasks == nil {
		return nil, nil
	}
	db, err := l.sources.database(ctx)
	if err != nil {
		return nil, err
	}
	return plan.Tasks.Read(ctx, db, record.Values(), plan.TaskOptions())
}
