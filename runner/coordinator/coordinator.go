// Package coordinator begins and ends runs, feeds start rows to the queue, and
// moves results from the outbox to the sinks and the task table.
//
// Of a spec's coordinators one is the leader, and the rest stand by. The leader
// decides which run to work on (decideStart), works on it in one serial loop
// (runLoop), and decides how it ends (decideEnd). The outbox is where workers
// commit results; drainer.drain takes a page from there to its stored rows.
//
// Invariants:
//   - Only the leader writes. The store and the databases refuse a deposed one.
//   - Every step may be repeated. After an outage the run loop is dropped, and a
//     new one carries on from what is stored, as it would after a crash.
//   - Nothing is published before the run has its verdict, and a hook that the verdict holds back is owed (endStep).
//   - Items are stored before their task ends, and both before they leave the outbox.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/panics"
	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// standbyEvery is how often a standby asks for the lead.
const standbyEvery = 250 * time.Millisecond

// FetchSitemap fetches a sitemap for an entry of the spec's `start`.
type FetchSitemap func(ctx context.Context, entry int, url string, run value.Run) (*web.Response, error)

// A coordinator is the election loop. It holds what outlasts one time as leader.
type coordinator struct {
	deps    *loop.Deps
	state   *state
	waiter  *waiter
	sources *sourceSet
	alerts  *alerter
	owner   *ownership
}

// state is what this process has been asked to do, and what it has done.
type state struct {
	// rests says that the caller does the waiting between runs: see crawl.Rest.
	keepAlive, rests bool
	// --fresh, `retry` and queue.retry_failed act once, and are then cleared.
	fresh, retryFailed bool
	retry              *crawl.Retry
	// lastRunID is the run that this process last worked on. unfinished says that
	// it did not finish that run, and that no other coordinator has led since.
	lastRunID  string
	unfinished bool
	// specChanged says that the run that this process last opened had another spec before.
	specChanged bool
	// connected says that every server was reached once, or that another process
	// led. Before that, a server that is down is an error; after it, an outage.
	connected bool
	watch     loop.EndWatch
	// due is when the next run is, as of the last decision to wait. It is zero if no time will bring one.
	due time.Time
	// unacked has the first entries in the outbox of the run that this process last abandoned.
	unacked map[dedup.Key]bool
}

// mustExit reports whether the run has ended in a way that ends this process
// too. A stop does so even under --keep-alive, or a standby would resume the run.
func (s *state) mustExit(run store.Run) bool {
	return s.watch.Ended(run) && (run.Open || !s.keepAlive || s.rests)
}

// Run leads or stands by until there is a reason to exit, which is its error. When
// stop ends, it stores what is in the outbox and returns stop's cause. When ctx
// ends, it returns at once. It sends StartWorker once it has accepted the run.
func Run(ctx, stop context.Context, d *loop.Deps, fetchSitemap FetchSitemap) error {
	alerts, err := newAlerter(ctx, d)
	if err != nil {
		return err
	}
	defer alerts.wait()
	c := &coordinator{
		deps: d, alerts: alerts,
		owner:   &ownership{plan: d.Plan, store: d.Store, log: d.Log, adopt: d.Options.Adopt},
		state:   &state{keepAlive: d.Options.KeepAlive, fresh: d.Options.Fresh, retry: d.Options.Retry},
		waiter:  &waiter{log: d.Log, presence: d.Presence, wake: d.WakeCoordinator, stop: stop},
		sources: &sourceSet{plan: d.Plan, store: d.Store, stdin: d.Options.Stdin, fetchSitemap: fetchSitemap, readers: map[int]*reader{}},
	}
	defer c.sources.close()
	if rest := d.Options.Rest; rest != nil {
		c.state.rests, c.state.lastRunID, c.state.connected = true, rest.LastRun, rest.Connected
		defer func() { rest.Connected = c.state.connected }()
	}
	if err := c.owner.claimStore(ctx); err != nil {
		return err
	}
	for standing := false; ; {
		lease, err := loop.RetryValue(ctx, c.deps.Log, func() (store.Leader, error) { return d.Store.Lead(ctx, d.Plan.Spec.Queue.Lease) })
		switch {
		case errors.Is(err, store.ErrBusy):
			err, standing = c.standBy(ctx, !standing), true
		case err == nil:
			if standing && !d.Options.Accept {
				c.deps.Log.Info("taking over as coordinator")
			}
			err, standing = c.afterLead(ctx, c.lead(ctx, lease)), false
		}
		if errors.Is(err, loop.ErrFinished) && c.state.lastRunID == "" && !c.state.rests {
			return c.owner.afterStandingBy(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// standBy waits a moment while another coordinator leads.
func (c *coordinator) standBy(ctx context.Context, first bool) error {
	switch st := c.deps.Store; {
	case c.deps.Options.Accept:
		return awaitPublishing(ctx, st, c.waiter)
	case c.state.retry != nil:
		return askLeaderToRetry(ctx, st, c.waiter, *c.state.retry)
	case st.Embedded && c.state.rests:
		return c.restBehindLeader()
	case st.Embedded:
		return fmt.Errorf("another crawlrun is already running this spec (it holds %s); to share one crawl between processes, use --redis", st.Name)
	case c.state.fresh:
		return errors.New("--fresh would pull the run from under a live coordinator: stop that one first, or, if it has died, wait for its lease to run out")
	}
	c.state.connected, c.state.unfinished = true, false
	snap, err := loop.Snapshot(ctx, c.deps.Log, c.deps.Store)
	if err != nil {
		return err
	}
	if c.state.mustExit(snap.Run) {
		return loop.EndOf(snap.Run)
	}
	if c.state.rests && !snap.Run.Open {
		return c.restBehindLeader()
	}
	if first {
		c.deps.Log.Info("another coordinator leads; standing by")
	}
	c.deps.StartWorker.Send()
	return c.waiter.pause(ctx, standbyEvery)
}

// lead works as the leader, with the lease's renewal and the monitor beside it.
func (c *coordinator) lead(parent context.Context, lease store.Leader) error {
	d := c.deps
	ctx, depose := context.WithCancelCause(parent)
	var beside sync.WaitGroup
	watcher := &monitor{spec: d.Plan.Spec, store: d.Store, presence: d.Presence, alerts: c.alerts}
	beside.Go(func() { depose(panics.Catch(func() error { return renew(ctx, lease, d.Plan.Spec.Queue.Lease) })) })
	beside.Go(func() { depose(panics.Catch(func() error { watcher.run(ctx); return nil })) })
	d.Presence.Coordinator(func(s *runstate.Coordinator) { s.Leads = true })
	defer func() {
		depose(nil)
		beside.Wait()
		last, cancel := loop.WithGrace(ctx, time.Second)
		defer cancel()
		d.Presence.Announce(last) // for its task counts
		d.Presence.Coordinator(func(s *runstate.Coordinator) { *s = runstate.Coordinator{} })
		_ = lease.Resign(last) // else the lease runs out
	}()
	l := &leader{
		deps: d, lease: lease, state: c.state, waiter: c.waiter, sources: c.sources, alerts: c.alerts, owner: c.owner,
		outage: loop.Outage{Log: c.deps.Log}, db: &database{plan: d.Plan, shared: d.Store.Shared, lease: lease, log: c.deps.Log, owner: c.owner},
	}
	return panics.Catch(func() error { return l.run(ctx) })
}

func renew(ctx context.Context, lease store.Leader, length time.Duration) error {
	for loop.Sleep(ctx, min(time.Second, length/4)) {
		if err := lease.Renew(ctx); err != nil && !errors.Is(err, store.ErrUnavailable) {
			return err
		}
	}
	return ctx.Err()
}

// afterLead returns nil if the lead should be asked for again.
func (c *coordinator) afterLead(ctx context.Context, err error) error {
	switch fenced := errors.Is(err, sqldb.ErrFenced) || errors.Is(err, sinks.ErrFenced); {
	case fenced && c.deps.Store.Embedded:
		err = errors.New("another crawlrun with this spec's name, and a queue of its own, has taken over the database; " +
			"give the two one queue with --redis, or give each its own `name`")
	case fenced || errors.Is(err, store.ErrNotLeader):
		c.deps.Log.Warn("lost the lead, to another coordinator or with the store's data; asking for it again")
		return c.waiter.pause(ctx, standbyEvery)
	}
	expected := []error{nil, loop.ErrFinished, loop.ErrIdle, loop.ErrLimit, context.Canceled, sinks.ErrStdoutClosed}
	if !c.deps.Options.Accept && !slices.ContainsFunc(expected, func(target error) bool { return errors.Is(err, target) }) {
		c.alerts.raise("stopped", "", "the crawl has stopped", err.Error())
	}
	return err
}

// A waiter does all of the coordinator's waiting, so that no wait outlasts stop.
type waiter struct {
	log      *slog.Logger
	presence *loop.Presence
	wake     loop.Wakeup
	stop     context.Context
}

// pause waits for d or a wake-up. Its error says why the coordinator must stop.
func (w *waiter) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-w.wake:
	case <-w.stop.Done():
		return context.Cause(w.stop)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// explain says, in the log and in status, what the coordinator waits for.
func (w *waiter) explain(what string) {
	changed := false
	w.presence.Coordinator(func(s *runstate.Coordinator) { changed, s.Waiting = s.Waiting != what, what })
	if changed && what != "" {
		w.log.Info(what)
	}
}
