package supervisor

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// Each of these is a multiple of the one before, so that all specs do all their looking in one burst.
const (
	// workerGlance is how long a worker may take to notice that a run has opened.
	workerGlance = 2 * time.Second
	// coordinatorGlance is how long a coordinator may take to notice a task row, or another process's doing.
	coordinatorGlance = 6 * time.Second
	// announceEvery is also how often an embedded store is opened: little can happen there that needs this process.
	announceEvery = time.Minute
)

// shortestRest keeps a spec from spinning if the runner finds no work where a watch does, as when a database's clock is behind.
const shortestRest = time.Second

// A watch is one rest of a spec. It ends when the spec may have work, and leaves it to the runner to know.
type watch struct {
	plan   *crawl.Plan
	role   crawl.Role
	shared *crawl.Shared
	store  *storeHandle
	log    *slog.Logger
	tryNow loop.Wakeup

	// revision is that of the run when the rest began.
	revision string
	waitsFor crawl.Wait
	// tasks is nil unless a new task row would be this process's to take.
	tasks *tasktable.Watch
	// until is by this machine's clock. It is zero if no time ends the rest.
	until     time.Time
	failed    bool
	embedded  bool
	self      runstate.Process
	announced time.Time
}

func (m *member) newWatch(result Result, seen store.Snapshot) *watch {
	host, _ := os.Hostname() // it is only shown
	rest := &runstate.Rest{Until: result.Again}
	w := &watch{
		plan: result.Plan, shared: m.config.Shared, role: m.config.Options.Role, store: &m.store, log: m.config.Log(result.Spec), tryNow: m.tryNow,
		revision: seen.Run.Revision, until: result.Again.Round(0), failed: result.Failure != nil, embedded: !result.Plan.Spec.Queue.Redis.IsSet(),
		self: runstate.Process{ID: rand.Text(), Host: host, PID: os.Getpid(), Started: time.Now(), Rest: rest},
	}
	if w.failed {
		rest.Error, _, _ = strings.Cut(w.plan.Redact(result.Failure.Error()), "\n")
	} else {
		if w.waitsFor = m.rest.Wait; w.waitsFor.Rows {
			w.tasks = m.rest.Tasks
		}
		rest.Why, rest.Until = w.plan.Redact(w.waitsFor.Why), w.waitsFor.Due
	}
	if due := w.waitsFor.Due; !due.IsZero() {
		// The times have no monotonic reading, so that the hours for which a machine sleeps count.
		w.until = time.Now().Add(max(due.Sub(seen.Now)-result.Took, shortestRest)).Round(0)
	}
	if w.role != crawl.RoleCoordinator {
		w.self.Worker = &runstate.Worker{Waiting: "it is idle"}
	}
	if w.role != crawl.RoleWorker {
		w.self.Coordinator = &runstate.Coordinator{}
	}
	return w
}

// wait returns when the spec should be tried again, or ctx ends.
func (w *watch) wait(ctx context.Context) {
	defer w.withdraw(ctx)
	for began := time.Now(); ; {
		var hasWork bool
		err := panics.Catch(func() (err error) { hasWork, err = w.glance(ctx); return err })
		if hasWork {
			loop.Sleep(ctx, shortestRest-time.Since(began))
			return
		}
		if err != nil && ctx.Err() == nil {
			// Were it a warning, one server that is down would fill the log. If it lasts, the next run says so.
			w.log.Debug("cannot look for work", "error", err)
		}
		now, every := time.Now().Round(0), w.interval()
		next := now.Truncate(every).Add(every)
		if !w.until.IsZero() && w.until.Before(next) {
			next = w.until
		}
		select {
		case <-time.After(next.Sub(now)):
		case <-w.tryNow:
			return
		case <-ctx.Done():
			return
		}
		if !w.until.IsZero() && !time.Now().Before(w.until) {
			return
		}
	}
}

func (w *watch) interval() time.Duration {
	switch {
	case w.role == crawl.RoleWorker || w.waitsFor.Lead:
		return workerGlance
	case w.embedded && w.tasks == nil:
		return announceEvery
	}
	return coordinatorGlance
}

// glance keeps the process's presence alive, and reports whether the spec may have work.
func (w *watch) glance(ctx context.Context) (hasWork bool, err error) {
	defer w.store.release()
	minute := time.Now().Truncate(announceEvery)
	if announce := !minute.Equal(w.announced); announce || !w.embedded || w.waitsFor.Lead {
		st, err := w.store.get(ctx)
		if err != nil {
			return false, err
		}
		if hasWork, err = w.runHasChanged(ctx, st); hasWork || err != nil {
			return hasWork, err
		}
		if announce && w.self.Announce(ctx, st, 2*announceEvery+coordinatorGlance) == nil {
			w.announced = minute
		}
	}
	if w.tasks == nil {
		return false, nil
	}
	db, err := w.shared.ReadDatabase(ctx, w.plan)
	if err != nil {
		return false, err
	}
	defer db.Close()
	return w.tasks.Poll(ctx, db)
}

// runHasChanged reports whether another process has done something that gives this one work.
func (w *watch) runHasChanged(ctx context.Context, st *crawl.Store) (bool, error) {
	snap, err := st.Snapshot(ctx)
	run := snap.Run
	switch changed := run.Revision != w.revision; {
	case err != nil:
		return false, err
	case run.Open && run.Stop != "":
		// A stop holds for every process, or they would take turns to resume the run.
		if w.role == crawl.RoleWorker {
			return false, nil
		}
		return runstate.StopAccepted(ctx, st, run)
	case w.failed:
		// Two processes that both fail would otherwise wake each other without end.
		return changed && !run.Open, nil
	default:
		return changed || w.waitsFor.Lead && !snap.HasLeader, nil
	}
}

func (w *watch) withdraw(ctx context.Context) {
	if w.announced.IsZero() {
		return
	}
	ctx, cancel := loop.WithGrace(ctx, time.Second)
	defer cancel()
	if st, err := w.store.get(ctx); err == nil {
		_ = w.self.Withdraw(ctx, st) // else it expires
	}
}
