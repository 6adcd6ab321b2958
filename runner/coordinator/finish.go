package coordinator

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// A finisher carries out what decideEnd says.
type finisher struct {
	plan   *crawl.Plan
	store  store.Store
	lease  store.Leader
	log    *slog.Logger
	state  *state
	record runstate.Record
	sinks  *sinks.Set
	hooks  *hooks
	tasks  *tasks
	alerts *alerter
}

// finish marks the run as over last of all, so that a crash before then
// resumes it and finishes it again.
func (f *finisher) finish(ctx context.Context, snap store.Snapshot) error {
	history, err := loop.RetryValue(ctx, f.log, func() ([]runstate.FinishedRun, error) { return runstate.History(ctx, f.store) })
	if err != nil {
		return err
	}
	d := decideEnd(f.plan, f.record, snap, history, time.Now())
	if d.madeNoRequest {
		f.log.Warn("the run made no request: `start` gave no row, or none that its `when` takes")
	}
	if d.publish {
		if err := f.sinks.Finish(ctx, len(d.verdict.FailedChecks) == 0); err != nil {
			return err
		}
	}
	if d.runHooks {
		if err := f.hooks.run(ctx, f.plan.EndHooks, f.record); err != nil {
			return err
		}
	}
	after, err := loop.Snapshot(ctx, f.log, f.store) // for the store's clock
	if err != nil {
		return err
	}
	record := f.record
	record.Ended, record.FirstEnded, record.FailedChecks = after.Now, cmp.Or(record.FirstEnded, after.Now), d.verdict.FailedChecks
	d.verdict.Ended = after.Now
	if err := loop.Retry(ctx, f.log, func() error { return d.verdict.Save(ctx, f.store) }); err != nil {
		return err
	}
	if f.tasks.table != nil {
		f.tasks.showCounts()
		f.tasks.presence.Announce(ctx)
	}
	f.alerts.finished(snap, record)
	f.alerts.sending.Wait()
	if err := loop.Retry(ctx, f.log, func() error { return f.lease.SetRun(ctx, record.Run(f.plan.Spec.Hash)) }); err != nil {
		return err
	}
	if f.state.unfinished = false; f.state.keepAlive {
		f.log.Info("the run is over", "pages", snap.Counts[runstate.Pages], "items", runstate.Items.Total(snap.Counts), "failed", d.verdict.Failed)
		for _, check := range record.FailedChecks {
			f.log.Error("a check failed: " + check)
		}
	}
	return nil
}
