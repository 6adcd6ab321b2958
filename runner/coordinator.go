package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/sinks"
)

const (
	standbyEvery = 250 * time.Millisecond
	upkeepEvery  = time.Second
)

// A coordinator takes the lead when it can, and serves one term after another.
// It holds what must outlast a term.
type coordinator struct {
	*process
	// stopping ends, with the reason as its cause, when the worker has stopped.
	stopping context.Context
	// ready is closed once the worker may start.
	ready     chan struct{}
	markReady func()

	watch watch
	// mine is the run that this process last worked on.
	mine string
	// cutShort says that no other coordinator has led since, and the run was not finished.
	cutShort bool
	// started says that everything was reached once, or that the run is in
	// other hands. Before that, a server that is down is an error; after it,
	// an outage to wait out.
	started bool
	// These three are asked for once, and cleared when they are done.
	fresh, retryFailed bool
	retry              *Retry

	sources *sourceSet
	alerts  *alerter
	// changes counts the times that this coordinator has added to the queue.
	changes int64
}

func newCoordinator(stopping context.Context, p *process) *coordinator {
	c := &coordinator{process: p, stopping: stopping, ready: make(chan struct{}), fresh: p.opts.Fresh, retry: p.opts.Retry}
	c.sources = &sourceSet{process: p, readers: map[int]*reader{}}
	c.markReady = sync.OnceFunc(func() { close(c.ready) })
	return c
}

func (c *coordinator) coordinate(ctx context.Context) (err error) {
	if c.alerts, err = newAlerter(ctx, c.process); err != nil {
		return err
	}
	defer c.alerts.sending.Wait()
	defer c.sources.close()
	return c.leadOrStandBy(ctx)
}

func (c *coordinator) leadOrStandBy(ctx context.Context) error {
	standing := false
	for {
		var leader store.Leader
		err := patiently(ctx, c.log, func() (err error) {
			leader, err = c.store.Lead(ctx, c.plan.Spec.Queue.Lease)
			return err
		})
		switch {
		case errors.Is(err, store.ErrBusy):
			err = c.standBy(ctx, !standing)
			standing = true
		case err == nil:
			if standing {
				c.log.Info("taking over as coordinator")
			}
			standing = false
			err = c.afterLead(ctx, c.lead(ctx, leader))
		}
		if err != nil {
			return err
		}
	}
}

// afterLead returns nil if the lead should be asked for again.
func (c *coordinator) afterLead(ctx context.Context, err error) error {
	switch fenced := errors.Is(err, sqldb.ErrFenced); {
	case fenced && c.store.Embedded:
		err = errors.New("another crawlrun with this spec's name, and a queue of its own, has taken over the database; " +
			"give the two one queue with --redis, or give each its own `name`")
	case fenced || errors.Is(err, store.ErrDeposed):
		c.log.Warn("lost the lead, to another coordinator or with the store's data; asking for it again")
		return c.pause(ctx, standbyEvery)
	}
	if isFault(err) {
		c.alerts.raise("stopped", "", "the crawl has stopped", err.Error())
	}
	return err
}

// standBy waits a moment while another coordinator leads.
func (c *coordinator) standBy(ctx context.Context, first bool) error {
	switch {
	case c.retry != nil:
		return c.askForRetry(ctx)
	case c.store.Embedded:
		return fmt.Errorf("another crawlrun is already running this spec (it holds %s); to share one crawl between processes, use --redis", c.store.Name)
	case c.fresh:
		return errors.New("--fresh would pull the run from under a live coordinator: stop that one first, or, if it has died, wait for its lease to run out")
	}
	if first {
		c.log.Info("another coordinator leads; standing by")
	}
	c.started, c.cutShort = true, false
	snap, err := c.snapshot(ctx)
	if err != nil {
		return err
	}
	if c.mustExit(snap.Run) {
		return endOf(snap.Run)
	}
	c.markReady()
	return c.pause(ctx, standbyEvery)
}

// mustExit reports whether the run has ended in a way that ends this process
// too. A stop does so even under --keep-alive, or a standby would undo it.
func (c *coordinator) mustExit(run store.Run) bool {
	return c.watch.ended(run) && (run.Open || !c.opts.KeepAlive)
}

// lead serves one term. A shift that meets an outage is dropped whole, and the
// next picks up from what is stored.
func (c *coordinator) lead(parent context.Context, leader store.Leader) error {
	ctx, depose := context.WithCancelCause(parent)
	var beside sync.WaitGroup
	beside.Go(func() { depose(c.renew(ctx, leader)) })
	beside.Go(func() { c.monitor(ctx) })
	c.presence.coordinator(func(s *runstate.Coordinator) { s.Leads = true })
	defer func() {
		depose(nil)
		beside.Wait()
		last, cancel := withGrace(ctx, time.Second)
		defer cancel()
		_ = c.presence.current().Announce(last, c.store, presenceTTL) // its task counts are only shown
		c.presence.coordinator(func(s *runstate.Coordinator) { *s = runstate.Coordinator{} })
		_ = leader.Resign(last) // else the lease runs out
	}()

	t := &term{coordinator: c, leader: leader, down: &outage{log: c.log}}
	defer t.disconnect()
	for {
		err := t.serve(ctx)
		if ctx.Err() != nil && !errors.Is(err, errFinished) {
			return context.Cause(ctx)
		}
		// A coordinator that was deposed while paused still holds its files.
		locked := errors.Is(err, sinks.ErrLocked) && !c.store.Embedded
		if !locked && (!c.started || !transient(err)) {
			return err
		}
		c.presence.coordinator(func(s *runstate.Coordinator) { s.Outage = c.redact(err.Error()) })
		if err := c.pause(ctx, t.down.failed(err)); err != nil {
			return err
		}
	}
}

func (c *coordinator) renew(ctx context.Context, leader store.Leader) error {
	for sleep(ctx, min(upkeepEvery, c.plan.Spec.Queue.Lease/4)) {
		if err := leader.Renew(ctx); err != nil && !errors.Is(err, store.ErrUnavailable) {
			return err
		}
	}
	return ctx.Err()
}

// pause waits for d or the bell. Its error says why the coordinator must stop.
func (c *coordinator) pause(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-c.coordinatorBell:
	case <-c.stopping.Done():
		return context.Cause(c.stopping)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// waitingFor says, in the log and in status, what the coordinator waits for.
func (c *coordinator) waitingFor(what string) {
	changed := false
	c.presence.coordinator(func(s *runstate.Coordinator) { changed, s.Waiting = s.Waiting != what, what })
	if changed && what != "" {
		c.log.Info(what)
	}
}
