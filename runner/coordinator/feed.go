package coordinator

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"crawlrun/internal/request"
	"crawlrun/internal/runstate"
	"crawlrun/internal/seed"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// starvedFactor is how far past refill_below the queue may be filled while its
// hosts are too few, or too slow, to keep the workers busy.
const starvedFactor = 20

// A feeder refills the queue with start rows, and then task rows, when it is low.
type feeder struct {
	plan    *crawl.Plan
	run     value.Run
	opts    crawl.Options
	wake    loop.Wakeup
	sources *sourceSet
	seeder  *seeder
	tasks   *tasks
}

// refill queues one group of rows. caughtUp says that no source has a row to give now.
func (f *feeder) refill(ctx context.Context, snap store.Snapshot) (fed, caughtUp bool, err error) {
	if f.seeder.budget <= 0 {
		if !f.queueIsLow(snap) {
			return false, false, nil
		}
		f.seeder.budget = f.plan.Spec.Queue.Refill
	}
	limit := min(f.seeder.budget, store.MaxSeeds)
	if fed, caughtUp, err = f.takeRows(ctx, limit, snap.Idle()); !fed && err == nil {
		fed, err = f.tasks.take(ctx, limit, snap.Idle())
	}
	if caughtUp && !fed {
		f.seeder.budget = 0
	}
	return fed, caughtUp, err
}

// queueIsLow also holds when a slow host fills the queue, and further rows may
// be for other hosts.
func (f *feeder) queueIsLow(snap store.Snapshot) bool {
	low := int64(f.plan.Spec.Queue.RefillBelow)
	if f.plan.Starts.VariedHosts() && snap.Leased < int64(f.opts.Concurrency)/2 && time.Since(f.seeder.lastAdded) > idleEvery {
		low *= starvedFactor
	}
	return snap.Pending < max(low, 1)
}

// takeRows queues the rows that the first source with any has read.
func (f *feeder) takeRows(ctx context.Context, limit int, idle bool) (fed, caughtUp bool, err error) {
	for entry, at := range f.seeder.cursors {
		if at.Done {
			continue
		}
		r, err := f.sources.reader(ctx, entry, at.Position, f.run)
		if err != nil {
			return false, false, err
		}
		if !r.isDue(idle, f.sources.queueChanges, f.opts.KeepAlive && f.plan.Spec.Schedule == nil) {
			continue
		}
		batch, ok, err := r.poll(limit, f.wake)
		if err != nil || !ok {
			return false, false, err
		}
		if err := f.queueRows(ctx, entry, batch); err != nil {
			return false, false, err
		}
		return true, false, r.queued(ctx, batch.Position)
	}
	return false, true, nil
}

func (f *feeder) queueRows(ctx context.Context, entry int, batch seed.Batch) error {
	seeds := make([]store.Seed, 0, len(batch.Rows))
	for _, row := range batch.Rows {
		var requests []*request.Request
		err := row.Err
		if err == nil {
			requests, err = f.plan.Starts.Requests(entry, row.Values, f.run)
		}
		if err != nil {
			seeds = append(seeds, store.Seed{RowKey: row.RowKey, Failure: f.seeder.rowFailure("unusable row", err.Error(), row.Where, row.Values)})
		} else if len(requests) > 0 {
			seeds = append(seeds, store.Seed{RowKey: row.RowKey, Requests: f.plan.PackRequests(requests)})
		}
	}
	now := cursor{Position: batch.Position, Done: batch.State == seed.Done}
	now.Empty = now.Done && len(batch.Rows) == 0 && f.seeder.cursors[entry].Position == nil
	if len(seeds) == 0 && !now.Done && bytes.Equal(now.Position, f.seeder.cursors[entry].Position) {
		return nil
	}
	f.seeder.cursors[entry] = now
	return f.seeder.add(ctx, seeds)
}

// A seeder is the coordinator's one way to add to the queue. A seed is a start
// row or a task row, with its requests or the reason that it has none.
type seeder struct {
	plan       *crawl.Plan
	lease      store.Leader
	log        *slog.Logger
	presence   *loop.Presence
	failures   *loop.FailureLog
	wakeWorker loop.Wakeup
	sources    *sourceSet

	cursors []cursor
	// budget is how many more rows the current refill may add.
	budget    int
	lastAdded time.Time
}

// A cursor is how far a start entry has been queued. The cursors are stored in
// the same atomic step as the rows that move them.
type cursor struct {
	Position []byte `json:"position,omitempty"`
	Done     bool   `json:"done,omitempty"`
	// Empty says that the source was done before its first row.
	Empty bool `json:"empty,omitempty"`
}

// restore puts the cursors, and the sources, where the store says that they are.
func (s *seeder) restore(runID string, snap store.Snapshot) error {
	s.cursors = make([]cursor, len(s.plan.Spec.Start))
	if len(snap.SeedPosition) > 0 {
		if err := json.Unmarshal(snap.SeedPosition, &s.cursors); err != nil {
			return err
		}
	}
	for entry := range s.cursors {
		s.cursors[entry].Done = s.cursors[entry].Done || s.plan.Sources.FromTasks(entry)
	}
	s.sources.closeStale(runID, snap.SeedStep, s.cursors)
	return nil
}

// allQueued reports whether every source has given its last row.
func (s *seeder) allQueued() bool {
	return !slices.ContainsFunc(s.cursors, func(c cursor) bool { return !c.Done })
}

// emptyEntries indexes the start entries whose sources had no row.
func (s *seeder) emptyEntries() (entries []int) {
	for entry, c := range s.cursors {
		if c.Empty {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (s *seeder) add(ctx context.Context, seeds []store.Seed) error {
	position, _ := json.Marshal(s.cursors) // bytes and booleans cannot fail
	added, err := loop.RetryValue(ctx, s.log, func() (int, error) { return s.lease.Seed(ctx, s.sources.step+1, seeds, position) })
	if err != nil {
		return err
	}
	s.sources.step++
	if added > 0 {
		s.budget, s.lastAdded = s.budget-added, time.Now()
		s.sources.queueChanges++
		s.presence.Coordinator(func(c *runstate.Coordinator) { c.Waiting = "" })
		s.wakeWorker.Send()
	}
	s.presence.Coordinator(func(c *runstate.Coordinator) { c.AllQueued = s.plan.Tasks == nil && s.allQueued() })
	return nil
}

// requeue puts the run's failures back in the queue.
func (s *seeder) requeue(ctx context.Context, retry crawl.Retry) (moved int, err error) {
	err = loop.Retry(ctx, s.log, func() error {
		n, err := s.lease.Requeue(ctx, retry.Permanent)
		moved += n
		return err
	})
	if err == nil {
		logRequeued(s.log, "trying failures again", moved)
		s.sources.queueChanges++
		s.wakeWorker.Send()
	}
	return moved, err
}

func (s *seeder) rowFailure(reason, message, where string, row map[string]any) *store.Failure {
	detail := runstate.Detail{Time: time.Now(), Row: where}
	if row != nil {
		detail.Values = s.plan.Redact(string(value.AppendJSON(nil, row)))
	}
	failure := store.Failure{Reason: reason, Message: s.plan.Redact(message), Detail: detail.Bytes()}
	s.failures.Report(failure, "row", where)
	return &failure
}
