package supervisor

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/internal/store"
	"crawlrun/runner"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// A member runs one version of a spec: it tries it, rests, and tries again.
type member struct {
	config Config
	spec   Spec
	// working counts the members of the process that are in a try.
	working *atomic.Int64
	// stop returns once the member has stopped. tryNow ends the rest that follows a failure.
	stop   func()
	tryNow loop.Wakeup

	// Only the member's goroutine uses these.
	//
	// previous is the version that this one replaced, for as long as that has a run to finish.
	previous *crawl.Plan
	store    storeHandle
	rest     crawl.Rest
	// finished says that this version, and not the one before, has seen a run to its end.
	finished bool
	// failures counts the tries in a row that have failed.
	failures int

	mu      sync.Mutex
	current State
}

func newMember(config Config, spec Spec, working *atomic.Int64) *member {
	open := func(ctx context.Context) (*crawl.Store, error) {
		return config.Shared.OpenStore(ctx, spec.Plan, config.StateDir, true)
	}
	return &member{config: config, spec: spec, working: working, current: State{Spec: spec}, tryNow: make(loop.Wakeup, 1), store: storeHandle{open: open}}
}

func (m *member) start(ctx context.Context, running *sync.WaitGroup) {
	running.Add(1)
	m.stop = loop.Start(ctx, func(ctx context.Context) {
		defer running.Done()
		defer m.store.close()
		for ctx.Err() == nil || !m.config.Options.KeepAlive {
			m.working.Add(1)
			watch := m.try(ctx)
			last := m.working.Add(-1) == 0
			if !m.config.Options.KeepAlive {
				return
			}
			if watch != nil {
				if last {
					debug.FreeOSMemory() // with nothing allocated, the collector would take minutes to come round
				}
				watch.wait(ctx)
			}
		}
	})
}

func (m *member) state() State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

func (m *member) show(plan *crawl.Plan, working *crawl.Store, failure error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current.Plan, m.current.Store, m.current.Failure = plan, working, failure
}

// reloaded takes in that the spec's file is the same as before or, with an error, no longer loads.
func (m *member) reloaded(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current.Err = err; m.current.Failure != nil {
		m.tryNow.Send()
	}
}

// try does the run that is open or due, if any. It gives what to wait for then, or nil to try again at once.
func (m *member) try(ctx context.Context) *watch {
	began, result := time.Now(), Result{Spec: m.spec}
	var seen store.Snapshot
	result.Failure = panics.Catch(func() (err error) {
		if result.Store, err = m.store.get(ctx); err != nil {
			return err
		}
		if seen, err = loop.Snapshot(ctx, m.config.Log(m.spec), result.Store); err != nil {
			return err
		}
		result.Plan = m.version(seen)
		m.show(result.Plan, result.Store, nil)
		result.End, err = runner.Run(ctx, result.Plan, result.Store, m.options(result.Spec, seen))
		if ctx.Err() != nil || !m.config.Options.KeepAlive || err == nil {
			return err
		}
		// What a try did to the run before it failed is no news to wake up for.
		if after, unread := result.Store.Snapshot(ctx); unread == nil {
			seen = after
		}
		return err
	})
	result.Took = time.Since(began)
	if ctx.Err() != nil && (errors.Is(result.Failure, context.Canceled) || loop.Transient(result.Failure)) {
		result.End, result.Failure = runner.Interrupted, nil
	}
	return m.conclude(ctx, result, seen)
}

// conclude reports a try, and decides what follows it.
func (m *member) conclude(ctx context.Context, result Result, seen store.Snapshot) (next *watch) {
	defer m.store.release()
	select {
	case <-m.tryNow:
	default:
	}
	m.show(result.Plan, nil, result.Failure)
	switch {
	case !m.config.Options.KeepAlive:
	case result.Failure != nil:
		m.failures++
		now := time.Now()
		result.Again = tryAgainAt(now, m.failures, result.Failure, nextScheduled(result.Plan, now))
		next = m.newWatch(result, seen)
	case result.End == runner.Finished:
		m.failures, m.finished = 0, result.Plan == m.spec.Plan
	case result.End == runner.Interrupted:
		return nil
	default:
		m.failures = 0
		return m.newWatch(result, seen)
	}
	if err := panics.Catch(func() error { m.config.Ended(ctx, result); return nil }); err != nil {
		m.config.Log(result.Spec).Error(err.Error())
	}
	return next
}

func (m *member) options(spec Spec, snap store.Snapshot) crawl.Options {
	opts := m.config.Options
	opts.Log, m.config.Options.Fresh = m.config.Log(spec), false
	if opts.KeepAlive {
		if m.finished && !snap.Run.Open {
			m.rest.LastRun = snap.Run.ID // even if it was another process's, which is no reason for one more
		}
		m.rest.Wait, opts.Rest = crawl.Wait{}, &m.rest
	}
	return opts
}
