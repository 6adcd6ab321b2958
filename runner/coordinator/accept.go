package coordinator

import (
	"context"
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// `crawlrun accept` marks a run in the history, which any process may do. What
// the run is then owed is for the leader: the command's own, one under
// --keep-alive, or, if the command failed half way, the next to start.

// publishAccepted publishes the last run if it has been accepted since it ended.
func (l *leader) publishAccepted(ctx context.Context, hooks *hooks) error {
	d := l.deps
	snap, err := loop.Snapshot(ctx, d.Log, d.Store)
	if err != nil {
		return err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err != nil || record.Verdict != runstate.NotPassed || l.state.fresh {
		return err
	}
	history, err := runstate.History(ctx, d.Store)
	if err != nil || len(history) == 0 || history[0].ID != record.ID || !history[0].Accepted {
		return err
	}
	if record.Definition != d.Plan.Spec.Definition && len(record.Owed) > 0 {
		d.Log.Warn("the accepted run had another `start`, `tasks` or `vars`, so what it was owed lapses", "owed", record.Owed)
		record.Owed = nil
	}
	p := publisher{table: l.table, hooks: hooks}
	if slices.Equal(d.Plan.Sinks.Names(), record.Sinks) {
		p.sinks, err = d.Plan.Sinks.Open(ctx, l.sinkOptions(record.Values(), runstate.Items.Total(snap.Counts) > 0))
		switch {
		case err == nil:
			defer p.sinks.Close()
		case loop.Transient(err), d.Plan.Sinks.Uploads(record.Values()):
			return err
		default:
			// The user may have moved or edited a file since, which is no reason to hold back the hooks.
			d.Log.Warn("the outputs of the accepted run are left as they are", "because", err)
		}
	}
	p.changes = l.newChangeReporter(record, p.sinks)
	if record, err = p.publish(ctx, record, snap, history[0], history); err != nil {
		return err
	}
	if err := conclude(ctx, d.Log, d.Plan, d.Store, l.lease, history[0]); err != nil {
		return err
	}
	return setRun(ctx, d.Log, l.lease, record.Run(snap.Run.Spec))
}

// awaitPublishing waits a moment for another coordinator to publish an accepted
// run. It returns ErrIdle once that is done.
func awaitPublishing(ctx context.Context, st *crawl.Store, w *waiter) error {
	snap, err := loop.Snapshot(ctx, w.log, st)
	if err != nil {
		return err
	}
	switch record, err := runstate.RecordOf(snap.Run); {
	case err != nil:
		return err
	case record.Verdict != runstate.NotPassed:
		return loop.ErrIdle
	}
	return w.pause(ctx, standbyEvery)
}
