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

// text makes any text fit to show.
func (c Crawl) text(s string) string { return terminal.Safe(c.Spec.Secrets().Redact(s)) }

// A watcher reads the store for all clients.
type watcher struct {
	Crawl
	// life bounds reads, in place of the context of whichever client asked first.
	life    context.Context
	history history

	mu   sync.Mutex
	last reading
}

// A reading is shared, and never changed. With err, the rest is empty.
type reading struct {
	at       time.Time
	status   *report.Status
	failures []report.Failure
	err      error
}

func (w *watcher) look() reading {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.last.at) >= freshFor {
		w.last = w.read()
		w.last.at = time.Now()
	}
	return w.last
}

func (w *watcher) read() reading {
	ctx, cancel := context.WithTimeout(w.life, storeTimeout)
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
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for {
		ctx, cancel := context.WithTimeout(w.life, storeTimeout)
		if snap, err := w.Store.Snapshot(ctx); err == nil {
			w.history.add(snap)
		}
		cancel()
		select {
		case <-w.life.Done():
			return
		case <-ticker.C:
		}
	}
}
