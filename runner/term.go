package runner

import (
	"context"
	"errors"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// idleEvery is how often a coordinator with no run looks for a reason to open one.
const idleEvery = time.Second

// A term is one unbroken stretch of leading, with its own connections. They
// outlast an outage, so that waiting one out neither runs `add` again nor counts
// the task table at each try.
type term struct {
	*coordinator
	leader store.Leader
	down   *outage
	db     *sqldb.DB
	fence  *sqldb.Fence
	// table is nil without a task table.
	table *tasktable.Table
}

// serve works off the run that is open or due, and with --keep-alive all later ones.
func (t *term) serve(ctx context.Context) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	for {
		record, err := t.nextRun(ctx)
		if err == nil {
			t.mine, t.cutShort = record.ID, true
			t.watch.join(record)
			t.waitingFor("")
			err = t.work(ctx, record)
		}
		if !t.opts.KeepAlive || !errors.Is(err, errFinished) && !errors.Is(err, errIdle) {
			return err
		}
		t.healthy()
		if err := t.pause(ctx, idleEvery); err != nil {
			return err
		}
	}
}

func (t *term) connect(ctx context.Context) error {
	if t.plan.Tasks == nil || t.table != nil {
		return nil
	}
	db, fence, err := t.database(ctx)
	if err != nil {
		return err
	}
	opts := tasktable.Options{Read: t.plan.taskColumns(), Written: t.plan.Program.UpdateColumns()}
	if !t.store.Embedded {
		opts.Unfinished = func(ctx context.Context, key string) (bool, error) {
			client, err := t.store.client(ctx)
			if err != nil {
				return false, err
			}
			return redisstore.Unfinished(ctx, client, key)
		}
	}
	if t.table, err = t.plan.Tasks.Open(ctx, db, fence, opts); err != nil {
		return err
	}
	if advice := t.table.Advice(); advice != "" && !t.started {
		t.log.Warn(advice)
	}
	return nil
}

// healthy records that everything the term needs has been reached.
func (t *term) healthy() {
	t.started = true
	t.markReady()
	t.down.over()
	t.presence.coordinator(func(s *runstate.Coordinator) { s.Outage = "" })
}

// write makes a call on the leader, waiting out an outage of the store.
func (t *term) write(ctx context.Context, call func() error) error {
	return patiently(ctx, t.log, call)
}

func (t *term) setRun(ctx context.Context, record runstate.Record) error {
	return t.write(ctx, func() error { return t.leader.SetRun(ctx, record.Run(t.plan.Spec.Hash)) })
}

func (t *term) sinkOptions(run value.Run) sinks.Options {
	return sinks.Options{
		Name: t.plan.Spec.Name, StateDir: t.store.StateDir, Run: run,
		BuildsOn: t.plan.buildsOn(), Stdout: t.opts.Stdout, Lease: t.plan.Spec.Queue.Lease,
	}
}

// database is the spec's own, opened and fenced on first use.
func (t *term) database(ctx context.Context) (*sqldb.DB, *sqldb.Fence, error) {
	if t.fence != nil {
		return t.db, t.fence, nil
	}
	db, err := t.plan.openDatabase(ctx)
	if err != nil {
		return nil, nil, err
	}
	if t.fence, err = db.Fence(ctx, t.plan.Spec.Queue.Key); err != nil {
		_ = db.Close() // nothing was written
		return nil, nil, err
	}
	t.db = db
	// A coordinator that was deposed while paused may have raised the epoch
	// last. It must find that out before it writes.
	return t.db, t.fence, t.write(ctx, func() error { return t.leader.Renew(ctx) })
}

func (t *term) disconnect() {
	if t.db != nil {
		_ = t.db.Close() // every write has been committed or rolled back
	}
}
