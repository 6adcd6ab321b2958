package coordinator

import (
	"context"
	"slices"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/runner/internal/loop"
)

// resume opens the last run again, under this process's spec.
func (s *starter) resume(ctx context.Context, f startFacts, d startDecision) (record runstate.Record, err error) {
	if record = s.opened(f.last, f); f.stopAccepted {
		record.Waived = slices.Concat(record.Waived, f.last.Broken)
	}
	if b := record.Batch; b != nil && s.table != nil {
		// The schedule may have changed. The date stays, since rows have been stored under it.
		record.Batch = &runstate.Batch{ID: b.ID, Date: b.Date, Deadline: s.table.Batches.Current().Deadline, Began: b.Began}
	}
	switch d.action {
	case reopenBatch:
		if _, err = s.table.Batches.Reopen(ctx); len(s.plan.EndHooks) > 0 && len(record.Owed) == 0 {
			s.log.Warn("the batch's end hooks have run already, and will not see the rows that it stores now; to run them again, set a task row to 0 and pass --fresh")
		}
	case carryOver:
		record.FirstEnded, record.Owed, record.Done, record.Deleted, record.Served = time.Time{}, nil, nil, 0, f.snap.Now
		if err = loop.Retry(ctx, s.log, func() error { return s.lease.NewRound(ctx) }); err == nil {
			err = s.hooks.oweBegin(ctx, "")
		}
	}
	if err == nil {
		err = s.noteNamed(ctx, f, &record, d.named)
	}
	if err != nil {
		return record, err
	}
	if s.table != nil {
		s.table.LeaveWaiting(len(record.Named) > 0)
	}
	if record.ID != s.state.lastRunID && f.snap.Run.Open {
		s.log.Info("resuming the run", "started", report.Time(record.Started), "pages_done", f.snap.Counts[runstate.Pages], "pending", f.snap.Pending)
	}
	if f.fieldsChanged() {
		s.warnOfEarlierFields(f.snap)
	}
	s.state.retryFailed = s.state.retryFailed || d.retryFailed
	if err = s.save(ctx, record); err == nil && len(record.Untaken) > 0 {
		record, err = s.takeNamed(ctx, record)
	}
	if err == nil && len(d.named) > 0 {
		s.state.retry = nil // the failures of other tasks stay as they are
	}
	return record, err
}

func (s *starter) save(ctx context.Context, record runstate.Record) error {
	return setRun(ctx, s.log, s.lease, record.Run(s.plan.Spec.Hash))
}
