package runner

import (
	"cmp"
	"context"
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// whenIdle finishes the run, unless more may come.
func (s *shift) whenIdle(ctx context.Context, snap store.Snapshot) (acted bool, err error) {
	if s.table != nil {
		closing, err := s.table.Close(ctx)
		if err != nil {
			return false, err
		}
		if closing.WaitingFor != "" {
			s.waitingFor("the batch stays open: waiting for " + closing.WaitingFor)
			return false, s.pause(ctx, idleEvery)
		}
		if !closing.Closed {
			return true, nil
		}
		if closing.Strays != "" {
			s.log.Warn(closing.Strays)
		}
	} else if s.opts.KeepAlive && !s.sealed() {
		s.waitingFor("waiting for start rows")
		return false, s.newRound(ctx, snap)
	}
	return false, s.finish(ctx, snap)
}

// newRound clears the seen sets of a run that never ends, whenever it is idle.
func (s *shift) newRound(ctx context.Context, snap store.Snapshot) error {
	if snap.Counts[runstate.Pages] == s.roundPages {
		return nil
	}
	s.roundPages = snap.Counts[runstate.Pages]
	return s.write(ctx, func() error { return s.leader.NewRound(ctx) })
}

// finish marks the run as over last of all, so that a crash before then
// resumes it and finishes it again.
func (s *shift) finish(ctx context.Context, snap store.Snapshot) error {
	items, failed := runstate.Items.Total(snap.Counts), runstate.Failed(snap)
	if len(snap.Counts) == 0 && failed == 0 {
		s.log.Warn("the run made no request: `start` gave no row, or none that its `when` takes")
	}
	// A run that only failed does not replace the last output with an empty file.
	if items > 0 || failed == 0 {
		if err := s.sinks.Finish(); err != nil {
			return err
		}
	}
	if s.record.FirstEnded.IsZero() {
		if err := s.runHooks(ctx, s.plan.endHooks); err != nil {
			return err
		}
	}
	now, err := s.snapshot(ctx)
	if err != nil {
		return err
	}
	s.record.Ended, s.record.FirstEnded = now.Now, cmp.Or(s.record.FirstEnded, now.Now)
	if err := s.write(ctx, func() error { return s.judge(ctx, snap) }); err != nil {
		return err
	}
	if s.table != nil {
		s.showTaskCounts()
		_ = s.presence.current().Announce(ctx, s.store, presenceTTL) // the counts are only shown
	}
	s.alerts.finished(snap, s.record)
	s.alerts.sending.Wait()
	if err := s.setRun(ctx, s.record); err != nil {
		return err
	}
	s.cutShort = false
	if s.opts.KeepAlive {
		s.log.Info("the run is over", "pages", snap.Counts[runstate.Pages], "items", items, "failed", failed)
		for _, check := range s.record.FailedChecks {
			s.log.Error("a check failed: " + check)
		}
	}
	return errFinished
}

// judge holds the run to the spec's checks, and adds it to the history.
func (s *shift) judge(ctx context.Context, snap store.Snapshot) error {
	history, err := runstate.History(ctx, s.store)
	if err != nil {
		return err
	}
	past := runstate.Past{
		ID: s.record.ID, Started: s.record.Started, Ended: s.record.Ended, Batch: s.record.Batch,
		Counts: snap.Counts, Failed: runstate.Failed(snap),
	}
	if i := slices.IndexFunc(history, func(p runstate.Past) bool { return p.ID == past.ID }); i >= 0 {
		past.Accepted = history[i].Accepted // the run was reopened
		history = slices.Delete(history, i, i+1)
	}
	var previous *runstate.Past
	if !past.Accepted {
		previous = runstate.Baseline(history)
	}
	for _, check := range s.plan.failedChecks(s.scope(), past, previous) {
		past.FailedChecks = append(past.FailedChecks, s.redact(check))
	}
	s.record.FailedChecks = past.FailedChecks
	return past.Remember(ctx, s.store)
}
