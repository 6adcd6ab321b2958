package dashboard

import (
	"context"
	"errors"
	"sync"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
	"crawlrun/runner/crawl"
)

const (
	sampleEvery   = 2 * time.Second
	freshFor      = time.Second
	storeTimeout  = 3 * time.Second
	shownFailures = 10
)

// A source lends a spec's store.
type source func(ctx context.Context, use func(store.Store) error) error

// A watcher reads one spec's store for all clients.
type watcher struct {
	plan  *crawl.Plan
	store source
	// ctx is the server's context. Reads are shared, so they must not use that of one client.
	ctx     context.Context
	history history
	reasons reasonLabels

	mu   sync.Mutex
	last reading
}

// text hides secrets and escapes control characters.
func (w *watcher) text(s string) string { return terminal.Safe(w.plan.Redact(s)) }

// A reading is one read of the store. Clients share it, so it is never changed. If err is set, it has no data.
type reading struct {
	at       time.Time
	status   *report.Status
	failures []report.Failure
	err      error
}

func (w *watcher) latest() reading {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.last.at) >= freshFor {
		w.last = w.read()
		w.last.at = time.Now()
	}
	return w.last
}

func (w *watcher) read() (r reading) {
	ctx, cancel := context.WithTimeout(w.ctx, storeTimeout)
	defer cancel()
	err := w.store(ctx, func(st store.Store) (err error) {
		if r.status, err = report.ReadStatus(ctx, st, w.plan.Spec, w.plan.Program.Shapes()); err == nil && r.status.Failed > 0 {
			r.failures, err = report.RecentFailures(ctx, st, shownFailures)
		}
		return err
	})
	switch {
	case errors.Is(err, crawl.ErrNotRun):
		return reading{status: report.Unstarted(w.plan.Spec, time.Now())}
	case err != nil:
		return reading{err: err}
	}
	return r
}

// sample feeds the plots, whether or not anyone looks at them, for as long as goOn says. A snapshot that cannot be taken is empty.
func (w *watcher) sample(goOn func(store.Snapshot) bool) {
	tick := time.Tick(sampleEvery)
	for goOn(w.addSample()) {
		select {
		case <-w.ctx.Done():
			return
		case <-tick:
		}
	}
}

func (w *watcher) addSample() (snap store.Snapshot) {
	ctx, cancel := context.WithTimeout(w.ctx, storeTimeout)
	defer cancel()
	err := w.store(ctx, func(st store.Store) (err error) {
		snap, err = st.Snapshot(ctx)
		return err
	})
	if err != nil {
		return store.Snapshot{}
	}
	w.history.add(snap)
	return snap
}
