package dashboard

import (
	"context"
	"sync"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

const (
	sampleEvery   = 2 * time.Second
	freshFor      = time.Second
	storeTimeout  = 3 * time.Second
	shownFailures = 10
)

// Crawl is what a dashboard shows.
type Crawl struct {
	Store  store.Store
	Spec   *schema.Spec
	Shapes []value.Shape
}

// text hides secrets and escapes control characters.
func (c Crawl) text(s string) string { return terminal.Safe(c.Spec.Secrets().Redact(s)) }

// A watcher reads the store for all clients.
type watcher struct {
	Crawl
	// ctx is the server's context. Reads are shared, so they must not use that of one client.
	ctx     context.Context
	history history

	mu   sync.Mutex
	last reading
}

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

func (w *watcher) read() reading {
	ctx, cancel := context.WithTimeout(w.ctx, storeTimeout)
	defer cancel()
	status, err := report.ReadStatus(ctx, w.Store, w.Spec, w.Shapes)
	if err != nil {
		return reading{err: err}
	}
	failures, err := report.RecentFailures(ctx, w.Store, shownFailures)
	if err != nil {
		return reading{err: err}
	}
	return reading{status: status, failures: failures}
}

// sample feeds the plots, whether or not anyone looks at them.
func (w *watcher) sample() {
	tick := time.Tick(sampleEvery)
	for {
		ctx, cancel := context.WithTimeout(w.ctx, storeTimeout)
		if snap, err := w.Store.Snapshot(ctx); err == nil {
			w.history.add(snap)
		}
		cancel()
		select {
		case <-w.ctx.Done():
			return
		case <-tick:
		}
	}
}
