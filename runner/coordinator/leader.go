package coordinator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// idleEvery is how often a coordinator with nothing to do asks whether that has changed.
const idleEvery = time.Second

// A leader works on one run after another, for as long as it holds the lease. Its
// connections outlast an outage, so that waiting one out neither runs tasks.add
// again nor counts the task table at each try.
type leader struct {
	deps    *loop.Deps
	lease   store.Leader
	state   *state
	waiter  *waiter
	sources *sourceSet
	alerts  *alerter
	owner   *ownership
	outage  loop.Outage
	db      *database
	// table is nil without a task table.
	table *tasktable.Table
}

func (l *leader) run(ctx context.Context) error {
	defer l.db.close()
	if err := l.owner.claimStore(ctx); err != nil {
		return err
	}
	for {
		err := l.nextRun(ctx)
		// A coordinator that was deposed while paused still holds its files.
		locked := errors.Is(err, sinks.ErrLocked) && !l.deps.Store.Embedded
		switch finished, rest := errors.Is(err, loop.ErrFinished), l.deps.Options.Rest; {
		case rest != nil && (finished || errors.Is(err, loop.ErrIdle)):
			l.state.connected = true
			l.noteWait(rest)
			return err
		case l.state.keepAlive && (finished || errors.Is(err, loop.ErrIdle)):
			l.connected()
			err = l.waiter.pause(ctx, idleEvery)
		case ctx.Err() == nil && (locked || sqldb.Crowded(err) || l.state.connected && loop.Transient(err)):
			if l.db.conn != nil {
				l.db.conn.CloseIdle()
			}
			l.deps.Presence.Coordinator(func(s *runstate.Coordinator) { s.Outage = l.deps.Plan.Redact(err.Error()) })
			err = l.waiter.pause(ctx, l.outage.Failed(err))
		case finished:
			return err
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// nextRun takes the run that is open or due from its start to its end. It
// returns ErrFinished when that run is over, and ErrIdle if there is none.
func (l *leader) nextRun(ctx context.Context) error {
	if err := l.openTable(ctx); err != nil {
		return err
	}
	d := l.deps
	hooks := &hooks{plan: d.Plan, store: d.Store, log: d.Log, db: l.db, table: l.table}
	if err := l.publishAccepted(ctx, hooks); err != nil || d.Options.Accept {
		return cmp.Or(err, loop.ErrIdle)
	}
	starter := &starter{
		plan: d.Plan, store: d.Store, lease: l.lease, log: d.Log, state: l.state, waiter: l.waiter,
		table: l.table, sources: l.sources, hooks: hooks, sinkOptions: l.sinkOptions(value.Run{}, false),
	}
	record, err := starter.start(ctx)
	if err = l.owner.afterStart(ctx, err); err != nil {
		return err
	}
	l.state.lastRunID, l.state.unfinished = record.ID, true
	l.state.watch.Join(record)
	l.waiter.explain("")

	snap, err := loop.Snapshot(ctx, d.Log, d.Store)
	if err != nil {
		return err
	}
	// The hooks come first, since they may create or empty what the sinks write to.
	if err := hooks.runBegin(ctx, record); err != nil {
		return err
	}
	out, err := d.Plan.Sinks.Open(ctx, l.sinkOptions(record.Values(), runstate.Items.Total(snap.Counts) > 0))
	if err != nil {
		return err
	}
	defer out.Close()
	history, err := readHistory(ctx, d.Log, d.Store)
	if err != nil {
		return err
	}
	r := l.newRunLoop(record, hooks, out)
	r.drainer.tally, r.drainer.guard = newTally(snap.Counts), newGuard(d.Plan, history, record)
	if r.tasks.reader, err = l.trialTasks(ctx, record); err != nil {
		return err
	}
	if err := r.drainer.changes.withdrawAbandoned(ctx); err != nil {
		return err
	}
	if err := r.catchUp(ctx, snap); err != nil {
		return err
	}
	if broken := r.drainer.guard.broken; len(broken) > 0 && l.state.specChanged && !d.Plan.ConsumesRows() {
		// The spec may have been mended since those rows were read, so the run is redone at once.
		return r.finisher.markBroken(ctx, broken, "")
	}
	l.connected()
	err = l.notePause(ctx, r.run(ctx))
	if errors.Is(err, loop.ErrLimit) {
		// Some files get their rows only now, and a pause that could not write them is no success.
		return cmp.Or(out.Close(), err)
	}
	return err
}

func (l *leader) newRunLoop(record runstate.Record, hooks *hooks, out *sinks.Set) *runLoop {
	d, run := l.deps, record.Values()
	seeder := &seeder{plan: d.Plan, lease: l.lease, log: d.Log, presence: d.Presence, failures: d.Failures, wakeWorker: d.WakeWorker, sources: l.sources}
	tasks := &tasks{plan: d.Plan, run: run, table: l.table, seeder: seeder, presence: d.Presence, sinkOptions: l.sinkOptions(run, true)}
	changes := l.newChangeReporter(record, out)
	return &runLoop{
		runID: record.ID, store: d.Store, lease: l.lease, log: d.Log, state: l.state, waiter: l.waiter, seeder: seeder, tasks: tasks,
		feeder:   &feeder{plan: d.Plan, run: run, opts: d.Options, wake: d.WakeCoordinator, sources: l.sources, seeder: seeder, tasks: tasks},
		drainer:  &drainer{plan: d.Plan, memory: d.Store.Shared.Memory, lease: l.lease, log: d.Log, failures: d.Failures, sinks: out, changes: changes, tasks: tasks, kept: newKeptTally(d.Plan), drained: time.Now()},
		finisher: &finisher{plan: d.Plan, store: d.Store, lease: l.lease, log: d.Log, state: l.state, record: record, publisher: publisher{out, l.table, hooks, changes}, tasks: tasks, alerts: l.alerts},
	}
}

// connected records that everything the leader needs has been reached.
func (l *leader) connected() {
	l.state.connected = true
	l.deps.StartWorker.Send()
	l.outage.Over()
	l.deps.Presence.Coordinator(func(s *runstate.Coordinator) { s.Outage = "" })
}

func (l *leader) sinkOptions(run value.Run, stored bool) sinks.Options {
	plan := l.deps.Plan
	opts := sinks.Options{
		Name: plan.Spec.Name, StateDir: l.deps.Store.StateDir, Run: run, Stored: stored,
		Append: plan.BuildsOn(), Stdout: l.deps.Options.Stdout, Lease: plan.Spec.Queue.Lease,
		Trial: plan.Trial, Redo: l.redo(), Log: l.deps.Log, Pools: l.deps.Store.Shared.SQL,
	}
	if l.table != nil {
		opts.Redone = l.table.Redone
	}
	return opts
}

func (l *leader) openTable(ctx context.Context) (err error) {
	plan, st := l.deps.Plan, l.deps.Store
	if plan.Tasks == nil || plan.Trial || l.table != nil {
		return nil
	}
	if err := l.db.open(ctx); err != nil {
		return err
	}
	opts := plan.TaskOptions()
	if !st.Embedded {
		opts.StageAt = func(ctx context.Context, key string) (tasktable.Stage, error) { return stageAt(ctx, st, key) }
	}
	if l.table, err = plan.Tasks.Open(ctx, l.db.conn, l.db.fence, opts); err != nil {
		return err
	}
	if rest := l.deps.Options.Rest; rest != nil {
		l.table.Follow(rest.Tasks)
	}
	if advice := l.table.IndexAdvice; advice != "" && !l.state.connected {
		l.deps.Log.Warn(advice)
	}
	return nil
}

// stageAt says how far the crawl under another key of the same Redis has come.
func stageAt(ctx context.Context, st *crawl.Store, key string) (tasktable.Stage, error) {
	client, err := st.Redis(ctx)
	if err != nil {
		return "", err
	}
	if unfinished, err := redisstore.Unfinished(ctx, client, key); err != nil || unfinished {
		return tasktable.Working, err
	}
	run, err := redisstore.RunAt(ctx, client, key)
	if err != nil || run.Open {
		return tasktable.Working, err // it may have been retried since
	}
	record, err := runstate.RecordOf(run)
	if record.Verdict == runstate.NotPassed {
		return tasktable.NotPassed, err
	}
	return tasktable.Passed, err
}

// A database is the spec's own, opened on first use. Its fence makes it refuse
// the writes of every earlier leader.
type database struct {
	plan   *crawl.Plan
	shared *crawl.Shared
	lease  store.Leader
	log    *slog.Logger
	owner  *ownership
	conn   *sqldb.DB
	fence  *sqldb.Fence
}

func (d *database) open(ctx context.Context) error {
	if d.conn != nil {
		return nil
	}
	conn, err := d.shared.OpenDatabase(ctx, d.plan)
	if err != nil {
		return err
	}
	if err = d.owner.claimBatches(ctx, conn); err == nil {
		d.fence, err = conn.Fence(ctx, d.plan.Spec.Queue.Key)
	}
	if err != nil {
		_ = conn.Close() // no transaction is open
		return err
	}
	d.conn = conn
	// A coordinator that was deposed while paused may just have fenced out the
	// true leader. It must find that out before it writes.
	return loop.Retry(ctx, d.log, func() error { return d.lease.Renew(ctx) })
}

func (d *database) close() {
	if d.conn != nil {
		_ = d.conn.Close() // every write has been committed or rolled back
	}
}
