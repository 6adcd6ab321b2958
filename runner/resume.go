package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// resumes reports whether an unfinished run is to be taken up. One that never
// queued a row does not bind a spec that has changed since.
func (t *term) resumes(snap store.Snapshot, last runstate.Record) bool {
	stillborn := snap.SeedStep == 0 && last.Definition != t.plan.Spec.Definition
	return last.ID == t.mine || !t.fresh && !last.Disposable && !stillborn
}

// adoptBatch takes up the batch of a run, and reports whether it is still the latest.
func (t *term) adoptBatch(ctx context.Context, record runstate.Record) (bool, error) {
	if t.table == nil {
		return true, nil
	}
	return t.table.Resume(ctx, record.Values())
}

// resume opens the last run again, under this process's spec.
func (t *term) resume(ctx context.Context, snap store.Snapshot, record runstate.Record) (runstate.Record, error) {
	if err := t.checkResume(snap, record); err != nil {
		return record, err
	}
	if record.ID != t.mine && snap.Run.Open {
		t.log.Info("resuming the run", "started", report.Time(record.Started), "pages_done", snap.Counts[runstate.Pages], "pending", snap.Pending)
	}
	t.retryFailed = t.retryFailed || t.retriesAtStart(snap, record)
	record.Opened, record.Ended, record.FailedChecks = snap.Now, time.Time{}, nil
	record.Sinks, record.Output = t.plan.Sinks.Names(), t.plan.Output
	record.Disposable = t.store.Embedded && t.plan.Sinks.StdoutOnly()
	return record, t.setRun(ctx, record)
}

func (t *term) checkResume(snap store.Snapshot, record runstate.Record) error {
	const ways = "go back to what it had, or abandon it and start again with `crawlrun run --fresh`"
	if record.Definition != t.plan.Spec.Definition {
		return errors.New("the last run has work left, and was started with another `start`, `tasks` or `vars` (--var counts): " + ways)
	}
	for parser, pending := range snap.Parsers {
		if _, ok := t.plan.Spec.Parsers.Get(parser); !ok {
			return fmt.Errorf("the last run has %d requests pending for the parser %q, which the spec no longer has: %s", pending, parser, ways)
		}
	}
	now := slices.Sorted(slices.Values(t.plan.Sinks.Names()))
	before := slices.Sorted(slices.Values(record.Sinks))
	if !slices.Equal(now, before) && (runstate.Items.Total(snap.Counts) > 0 || snap.Outbox > 0) {
		return fmt.Errorf("the last run has work left, and writes to %s, not to %s: %s", strings.Join(before, ", "), strings.Join(now, ", "), ways)
	}
	return nil
}
