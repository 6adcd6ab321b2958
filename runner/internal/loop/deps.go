// Package loop is what the worker's and the coordinator's loops have in common:
// what they are made from, how they wait, and why they end.
package loop

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// Deps is what the worker and the coordinator of one spec are made from. Their
// parts copy the fields that they use.
type Deps struct {
	// ID names this process in the store. It is never used again.
	ID       string
	Plan     *crawl.Plan
	Store    *crawl.Store
	Options  crawl.Options
	Log      *slog.Logger
	Presence *Presence
	Failures *FailureLog
	// StartWorker is sent when the worker may start. The other two only cut a wait short.
	StartWorker, WakeWorker, WakeCoordinator Wakeup
}

// NewDeps fills in Options.Concurrency, if it is not set.
func NewDeps(plan *crawl.Plan, st *crawl.Store, opts crawl.Options) *Deps {
	opts.Concurrency = cmp.Or(opts.Concurrency, plan.Spec.HTTP.Concurrency)
	host, _ := os.Hostname() // it is only shown
	self := runstate.Process{ID: rand.Text(), Host: host, PID: os.Getpid(), Started: time.Now()}
	return &Deps{
		ID: self.ID, Plan: plan, Store: st, Options: opts, Log: opts.Log,
		StartWorker: make(Wakeup, 1), WakeWorker: make(Wakeup, 1), WakeCoordinator: make(Wakeup, 1),
		Presence: &Presence{notes: st, log: opts.Log, role: opts.Role, self: self, worker: runstate.Worker{Concurrency: opts.Concurrency}},
		Failures: &FailureLog{log: opts.Log, seen: map[string]int{}},
	}
}

// A FailureLog warns of the first few failures of each reason. The rest are
// logged at debug level, and counted in the summary.
type FailureLog struct {
	log  *slog.Logger
	mu   sync.Mutex
	seen map[string]int
}

// Report logs a failure, and where it happened unless its message says so.
func (l *FailureLog) Report(f store.Failure, whereKey, where string) {
	const warnedFailures, warnedReasons = 3, 100
	l.mu.Lock()
	level := slog.LevelDebug
	if n, known := l.seen[f.Reason]; n < warnedFailures && (known || len(l.seen) < warnedReasons) {
		l.seen[f.Reason]++
		level = slog.LevelWarn
	}
	l.mu.Unlock()
	var attrs []slog.Attr
	if !strings.Contains(f.Message, where) {
		attrs = append(attrs, slog.String(whereKey, where))
	}
	l.log.LogAttrs(context.Background(), level, "failed: "+f.Message, attrs...)
}
