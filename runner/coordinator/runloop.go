package coordinator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

const (
	// pollEvery is how often the run loop reads the store when nothing wakes it.
	pollEvery = 100 * time.Millisecond
	// stopWait is how long a stopped run waits for the pages that are under way.
	stopWait = 3 * time.Second
)

// A runLoop works on one open run: it drains the outbox, refills the queue, and
// finishes the run when both are empty and no row is left.
type runLoop struct {
	runID    string
	store    *crawl.Store
	lease    store.Leader
	log      *slog.Logger
	state    *state
	waiter   *waiter
	seeder   *seeder
	feeder   *feeder
	tasks    *tasks
	drainer  *drainer
	finisher *finisher

	retryRead, stopSeen time.Time
	// roundPages is the count of pages when the seen sets were last cleared.
	roundPages int64
}

// catchUp does what the last leader left undone, and this process's own retry.
func (r *runLoop) catchUp(ctx context.Context, snap store.Snapshot) error {
	if err := r.seeder.restore(r.runID, snap); err != nil {
		return err
	}
	if r.state.retry != nil || r.state.retryFailed {
		if _, err := r.seeder.requeue(ctx, *cmp.Or(r.state.retry, &crawl.Retry{})); err != nil {
			return err
		}
		r.state.retry, r.state.retryFailed = nil, false
	}
	// A sink that cannot take what is in the outbox should be known before any page is fetched.
	if next := moreToCome; snap.Outbox > 0 {
		if r.state.specChanged {
			next = otherSpec
		}
		if _, err := r.drainer.drain(ctx, snap, next); err != nil {
			return err
		}
	}
	return r.tasks.requeueDoing(ctx)
}

func (r *runLoop) run(ctx context.Context) error {
	for {
		acted, err := r.step(ctx)
		if err == nil && !acted {
			err = r.waiter.pause(ctx, pollEvery)
		}
		if stop := context.Cause(r.waiter.stop); stop != nil && (err == nil || errors.Is(err, stop)) {
			return cmp.Or(r.flush(ctx), stop)
		}
		if err != nil {
			return err
		}
	}
}

// step does what the state of the store calls for, and reports whether that was anything.
func (r *runLoop) step(ctx context.Context) (acted bool, err error) {
	if time.Since(r.retryRead) >= idleEvery {
		r.retryRead = time.Now()
		if err := r.tasks.serveRetry(ctx, r.store); err != nil {
			return false, err
		}
	}
	snap, err := loop.Snapshot(ctx, r.log, r.store)
	switch {
	case err != nil:
		return false, err
	case snap.Run.ID != r.runID || snap.SeedStep != r.seeder.sources.step:
		// A store that was rolled back may still know this leader, but not its last rows.
		return false, store.ErrNotLeader
	case snap.Run.Stop != "":
		if r.stopSeen = cmp.Or(r.stopSeen, time.Now()); snap.Leased > 0 && time.Since(r.stopSeen) < stopWait {
			return false, nil
		}
		return false, cmp.Or(r.flush(ctx), loop.EndOf(snap.Run))
	case len(r.drainer.guard.broken) > 0:
		return true, r.finisher.stop(ctx, r.drainer.guard.broken)
	}
	if acted = r.drainer.isDue(snap); acted {
		if _, err := r.drainer.drain(ctx, snap, moreToCome); err != nil {
			return false, err
		}
	}
	fed, caughtUp, err := r.feeder.refill(ctx, snap)
	if err != nil || acted || fed {
		return true, err
	}
	switch {
	case !caughtUp || snap.Pending > 0:
		return false, nil
	case snap.Outbox > 0:
		_, err := r.drainer.drain(ctx, snap, nothingToCome) // the guard is holding these back
		return true, err
	}
	return r.whenIdle(ctx, snap)
}

// whenIdle finishes the run, unless more rows may come.
func (r *runLoop) whenIdle(ctx context.Context, snap store.Snapshot) (acted bool, err error) {
	if table := r.tasks.table; table != nil {
		switch closing, err := table.Batches.Close(ctx); {
		case err != nil:
			return false, err
		case closing.WaitingFor != "":
			r.waiter.explain("the batch stays open: waiting for " + closing.WaitingFor)
			return false, r.waiter.pause(ctx, idleEvery)
		case !closing.Closed:
			return true, nil
		case closing.Strays != "":
			r.log.Warn(closing.Strays)
		}
	} else if r.state.keepAlive && !r.seeder.allQueued() && r.seeder.plan.Spec.Schedule == nil {
		// This run never ends, so each time that it goes idle it forgets what it has seen.
		r.waiter.explain("waiting for start rows")
		if snap.Counts[runstate.Pages] == r.roundPages {
			return false, nil
		}
		r.roundPages = snap.Counts[runstate.Pages]
		return false, loop.Retry(ctx, r.log, func() error { return r.endRound(ctx) })
	}
	return false, cmp.Or(r.finisher.finish(ctx, snap), loop.ErrFinished)
}

// flush stores what is in the outbox now, but not what other workers go on adding, nor what the guard holds back.
func (r *runLoop) flush(ctx context.Context) error {
	snap, err := loop.Snapshot(ctx, r.log, r.store)
	for err == nil && snap.Outbox > 0 {
		var n int
		if n, err = r.drainer.drain(ctx, snap, pausing); err == nil && n == 0 {
			if r.drainer.held > 0 && snap.Run.Stop == "" {
				r.log.Warn("the last rows lack a field that is usually filled, so they are not stored until the run goes on and shows whether it is broken")
			}
			break
		}
		snap.Outbox -= int64(n)
	}
	return err
}
