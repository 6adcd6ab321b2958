package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
)

// nextRun resumes, reopens or begins a run, or says with errIdle or
// errFinished that there is none to work on.
func (t *term) nextRun(ctx context.Context) (runstate.Record, error) {
	snap, err := t.snapshot(ctx)
	if err != nil {
		return runstate.Record{}, err
	}
	last, err := runstate.RecordOf(snap.Run)
	if err != nil {
		return last, err
	}
	switch {
	case t.retry != nil:
		return t.reopenForRetry(ctx, snap, last)
	case t.mustExit(snap.Run):
		return last, endOf(snap.Run)
	case snap.Run.Open && t.resumes(snap, last):
		current, err := t.adoptBatch(ctx, last)
		if err != nil {
			return last, err
		}
		if current {
			return t.resume(ctx, snap, last)
		}
		// Its outbox goes too: no batch is done before the items of all its tasks are stored.
		t.log.Warn("a later batch has opened, so the unfinished run of the earlier one is dropped")
	case t.opts.KeepAlive && !snap.Run.Open:
		reopens, err := t.reopensForAnother(ctx, snap, last)
		if err != nil {
			return last, err
		}
		if reopens {
			return t.resume(ctx, snap, last)
		}
	}
	if t.table != nil {
		return t.nextBatch(ctx, snap, last)
	}
	return t.nextPlainRun(ctx, snap, last)
}

func (t *term) nextPlainRun(ctx context.Context, snap store.Snapshot, last runstate.Record) (runstate.Record, error) {
	interval := t.plan.Spec.Queue.MinInterval
	due := last.FirstEnded.Add(interval)
	early := !t.fresh && snap.Now.Before(due)
	switch retries := t.retriesAtStart(snap, last); {
	case retries && early:
		return t.resume(ctx, snap, last)
	case retries && t.plan.consumesRows():
		return t.carryOver(ctx, snap, last)
	case early:
		return last, t.idle(ctx, snap, fmt.Sprintf("the last run ended at %s, so by queue.min_interval the next is due at %s",
			report.Time(last.FirstEnded), report.Time(due)))
	case interval == 0 && last.ID != "" && last.ID == t.mine:
		return last, t.idle(ctx, snap, "the run is over; with no queue.min_interval, no other will begin")
	}
	return t.begin(ctx, snap.Now, last, true)
}

func (t *term) nextBatch(ctx context.Context, snap store.Snapshot, last runstate.Record) (runstate.Record, error) {
	due, err := t.table.Next(ctx)
	if err != nil {
		return last, err
	}
	batched := t.plan.Spec.Tasks.Batch != nil
	sameBatch := !due.New && !t.fresh && !snap.Run.Open && (!batched || last.Batch != nil && last.Batch.ID == due.Batch.ID)
	// A batch that rows have reopened goes on as the same run, with its failures and its files.
	reopened := batched && due.Work && last.Definition == t.plan.Spec.Definition && slices.Equal(last.Sinks, t.plan.Sinks.Names())
	switch {
	case sameBatch && reopened:
		if _, err := t.table.Reopen(ctx); err != nil {
			return last, err
		}
		return t.resume(ctx, snap, last)
	case sameBatch && t.retriesAtStart(snap, last):
		if _, err := t.adoptBatch(ctx, last); err != nil {
			return last, err
		}
		if due.Work && !batched {
			return t.carryOver(ctx, snap, last)
		}
		return t.resume(ctx, snap, last)
	case due.Work:
		return t.begin(ctx, snap.Now, last, due.New || !batched && !t.cutShort)
	case batched:
		return last, t.idle(ctx, snap, fmt.Sprintf("the batch of %s is done; the next is due at %s",
			report.Time(due.Batch.Date), report.Time(due.Batch.Deadline)))
	}
	return last, t.idle(ctx, snap, fmt.Sprintf("no row of %s is in state 0 or 2", t.plan.Spec.Tasks.Table.Value))
}

// idle says why there is no run to work on.
func (t *term) idle(ctx context.Context, snap store.Snapshot, why string) error {
	t.waitingFor("nothing to do: " + why)
	t.cutShort = false
	if !snap.Run.Open && (t.opts.KeepAlive || t.store.Embedded) {
		return errIdle
	}
	// Workers that were started for this run see the change, and exit too.
	run := snap.Run
	if run.Open = false; run.ID == "" {
		run.ID = rand.Text()
	}
	if err := t.write(ctx, func() error { return t.leader.SetRun(ctx, run) }); err != nil {
		return err
	}
	return errIdle
}

// begin replaces the last run. anew is false where the run takes over a batch,
// or tasks that the store has lost, whose begin hooks are long past.
func (t *term) begin(ctx context.Context, now time.Time, last runstate.Record, anew bool) (runstate.Record, error) {
	record := runstate.Record{
		ID: rand.Text()[:12], Definition: t.plan.Spec.Definition, Started: now, Opened: now,
		Sinks: t.plan.Sinks.Names(), Output: t.plan.Output, Disposable: t.store.Embedded && t.plan.Sinks.StdoutOnly(),
	}
	if err := t.preflight(ctx, record); err != nil {
		return record, err
	}
	open := t.table.Reopen
	if anew {
		open = t.table.Open
		if err := t.oweBeginHooks(ctx, last); err != nil {
			return record, err
		}
	}
	if t.table != nil {
		batch, err := open(ctx)
		if err != nil {
			return record, err
		}
		record.Batch = batchOf(batch)
	}
	if err := t.write(ctx, func() error { return t.leader.Begin(ctx, record.Run(t.plan.Spec.Hash)) }); err != nil {
		return record, err
	}
	t.fresh = false
	if record.Batch != nil {
		t.log.Info("working on a batch", "date", report.Time(record.Batch.Date), "id", record.Batch.ID)
	}
	return record, nil
}

// preflight finds what is wrong with the sources and sinks before the last run
// is replaced or a batch opened. Begin hooks may be what sets them up, so with
// those it is found once they have run.
func (t *term) preflight(ctx context.Context, record runstate.Record) error {
	if len(t.plan.beginHooks) > 0 {
		return nil
	}
	record.Batch = &runstate.Batch{Date: record.Started} // it is not open yet
	if err := t.sources.check(ctx, record.Values()); err != nil {
		return err
	}
	return t.plan.Sinks.Check(ctx, t.sinkOptions(value.Run{}))
}

func batchOf(b tasktable.Batch) *runstate.Batch {
	if b.ID == 0 {
		return nil
	}
	return &runstate.Batch{ID: b.ID, Date: b.Date, Deadline: b.Deadline}
}
