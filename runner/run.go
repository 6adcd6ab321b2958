// Package runner carries out a crawl: it wires a worker, which turns requests
// into results, to a coordinator, which feeds requests in and stores results.
//
// The two share work only through the store, so they may be in one process or
// in many. Neither keeps anything in memory that the promise depends on, so
// recovery from any fault is the same as a restart.
package runner

import (
	"context"
	"errors"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/runner/coordinator"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/runner/worker"
	"crawlrun/sinks"
)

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

// Run crawls until the run is over. Ending ctx stops it cleanly within seconds.
func Run(ctx context.Context, plan *crawl.Plan, st *crawl.Store, opts crawl.Options) (End, error) {
	if opts.Role != crawl.RoleCoordinator {
		if err := plan.Spec.Globals.CheckEnv(); err != nil {
			return 0, err
		}
	}
	deps := loop.NewDeps(plan, st, opts)
	client, err := worker.NewClient(deps)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	defer loop.Start(context.WithoutCancel(ctx), deps.Presence.Heartbeat)()

	if opts.Role == crawl.RoleWorker {
		err = worker.Run(ctx, deps, client)
	} else {
		err = coordinateAndWork(ctx, deps, client)
	}
	switch {
	case errors.Is(err, loop.ErrFinished):
		if opts.Role == crawl.RoleAll && !plan.Trial {
			worker.SweepCache(ctx, st, client)
		}
		return Finished, nil
	case errors.Is(err, loop.ErrIdle), errors.Is(err, sinks.ErrStdoutClosed):
		return Idle, nil
	case errors.Is(err, loop.ErrLimit):
		return Limited, nil
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || loop.Transient(err)):
		return Interrupted, nil
	}
	return 0, err
}

// coordinateAndWork holds the order of starting and stopping. The worker starts
// only when the coordinator has accepted the run, so a spec that is refused
// makes no request. When ctx ends, or the worker reaches --limit:
//
//  1. The worker claims no more, and commits or hands back what it holds.
//  2. The coordinator stores all that is in the outbox, and gives up the lead.
//  3. Run ends the heartbeat, and closes the HTTP client.
//
// If the coordinator ends first, as when the run is over, 1 follows 2.
func coordinateAndWork(ctx context.Context, deps *loop.Deps, client *worker.Client) error {
	workerDone, stopCoordinator := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopCoordinator(nil)
	defer loop.Start(ctx, func(ctx context.Context) {
		select {
		case <-deps.StartWorker:
		case <-ctx.Done():
		}
		if deps.Options.Role == crawl.RoleAll && ctx.Err() == nil {
			stopCoordinator(panics.Catch(func() error { return worker.Run(ctx, deps, client) }))
		}
		<-ctx.Done()
		stopCoordinator(nil)
	})()
	graceful, cancel := loop.WithGrace(ctx, worker.CommitGrace+2*time.Second)
	defer cancel()
	return coordinator.Run(graceful, workerDone, deps, client.FetchSitemap)
}
