// Package runner carries out a crawl.
//
// The store is all that the two roles share. A worker turns leased requests into
// outcomes. The coordinator, in one serial loop, feeds in start rows and writes
// out items and task states. Neither keeps anything in memory that the promise
// depends on, so recovery from any fault is the same as a restart.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"crawlrun/internal/fetch"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/sinks"
)

// Role is the part of a crawl that a process does.
type Role string

// The roles.
const (
	RoleAll         Role = "all"
	RoleCoordinator Role = "coordinator"
	RoleWorker      Role = "worker"
)

// Options are the choices made on the command line.
type Options struct {
	Role      Role
	KeepAlive bool
	// Fresh abandons an unfinished run.
	Fresh bool
	// Retry, if not nil, reopens the last run for its failures.
	Retry *Retry
	// Limit, if not zero, stops the process after that many pages.
	Limit int
	// Concurrency, if not zero, replaces the spec's.
	Concurrency int

	Version string
	Stdin   io.Reader
	Stdout  io.Writer
	Log     *slog.Logger
}

// End is why Run returned without an error.
type End int

// The ends of Run.
const (
	// Finished says that the run is over.
	Finished End = iota
	// Idle says that this process had nothing to do, and has logged why, or that
	// the reader of its standard output wanted no more.
	Idle
	Limited
	Interrupted
)

// coordinatorGrace bounds the last drain after an interrupt.
const coordinatorGrace = commitGrace + 2*time.Second

// process is what the loops of one Run share.
type process struct {
	id          string
	plan        *Plan
	store       *Store
	client      *fetch.Client
	opts        Options
	concurrency int
	log         *slog.Logger
	login       *login
	failures    failureLog
	presence    presence

	// The bells spare the loops of one process their polling delays.
	workerBell, coordinatorBell bell
}

// Run crawls until the run is over. Ending ctx stops it cleanly within seconds.
func Run(ctx context.Context, plan *Plan, st *Store, opts Options) (End, error) {
	p, err := newProcess(plan, st, opts)
	if err != nil {
		return 0, err
	}
	defer p.client.Close()

	var background sync.WaitGroup
	defer background.Wait()
	alive, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	background.Go(func() { p.presence.announce(alive, st) })

	if opts.Role == RoleWorker {
		err = newWorker(p, newCrawler(p)).work(ctx)
	} else {
		err = p.coordinateAndWork(ctx)
	}
	switch {
	case errors.Is(err, errFinished):
		return Finished, nil
	case errors.Is(err, errIdle), errors.Is(err, sinks.ErrStdoutClosed):
		return Idle, nil
	case errors.Is(err, errLimit):
		return Limited, nil
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || transient(err)):
		return Interrupted, nil
	}
	return 0, err
}

func newProcess(plan *Plan, st *Store, opts Options) (*process, error) {
	if opts.Role != RoleCoordinator {
		if err := plan.Spec.Globals.CheckEnv(); err != nil {
			return nil, err
		}
	}
	p := &process{
		id: rand.Text(), plan: plan, store: st, opts: opts, log: opts.Log,
		concurrency: cmp.Or(opts.Concurrency, plan.Spec.HTTP.Concurrency),
		workerBell:  newBell(), coordinatorBell: newBell(),
		failures: failureLog{log: opts.Log, seen: map[string]int{}},
	}
	p.login = &login{process: p}
	host, _ := os.Hostname() // it is only shown
	p.presence.self = runstate.Process{ID: p.id, Host: host, PID: os.Getpid(), Started: time.Now()}
	if opts.Role != RoleCoordinator {
		p.presence.self.Worker = &runstate.Worker{Concurrency: p.concurrency}
	}
	if opts.Role != RoleWorker {
		p.presence.self.Coordinator = &runstate.Coordinator{}
	}
	var err error
	p.client, err = fetch.New(plan.Spec, fetch.Options{Version: opts.Version, Concurrency: p.concurrency})
	return p, err
}

// coordinateAndWork holds the order of starting and stopping. The worker starts
// only when the coordinator has accepted the run, so a spec that is refused
// makes no request. It stops first, so that the coordinator's last drain stores
// all that it committed.
func (p *process) coordinateAndWork(ctx context.Context) error {
	workerCtx, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	stopping, stopCoordinator := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopCoordinator(nil)
	coordinatorCtx, cancel := withGrace(ctx, coordinatorGrace)
	defer cancel()

	c := newCoordinator(stopping, p)
	var worker sync.WaitGroup
	worker.Go(func() {
		select {
		case <-c.ready:
		case <-workerCtx.Done():
		}
		if p.opts.Role == RoleAll && workerCtx.Err() == nil {
			stopCoordinator(newWorker(p, newCrawler(p)).work(workerCtx))
		}
		<-workerCtx.Done()
		stopCoordinator(nil)
	})
	err := c.coordinate(coordinatorCtx)
	stopWorker()
	worker.Wait()
	return err
}

func (p *process) redact(text string) string { return p.plan.Spec.Secrets().Redact(text) }

func (p *process) snapshot(ctx context.Context) (snap store.Snapshot, err error) {
	err = patiently(ctx, p.log, func() error {
		snap, err = p.store.Snapshot(ctx)
		return err
	})
	return snap, err
}
