package coordinator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// tasks moves rows from the task table to the queue, and writes their ends back.
// Without a task table, table is nil and it has nothing to do.
type tasks struct {
	plan  *crawl.Plan
	run   value.Run
	table *tasktable.Table
	// reader stands in for table in a trial.
	reader   *tasktable.Reader
	seeder   *seeder
	presence *loop.Presence
	// sinkOptions are those that the run's sinks were opened with.
	sinkOptions sinks.Options
	// foundEmpty is when the table last had no row to give.
	foundEmpty time.Time
}

// requeueDoing queues the rows in state 2. The store skips those that it knows,
// so what is added is what a crash, a wiped queue or another tool left behind.
func (t *tasks) requeueDoing(ctx context.Context) error {
	if t.table == nil {
		return nil
	}
	t.showCounts()
	for after := (*tasktable.Task)(nil); ; {
		rows, err := t.table.Doing(ctx, after, store.MaxSeeds)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := t.queue(ctx, rows); err != nil {
			return err
		}
		after = &rows[len(rows)-1]
	}
}

// take moves rows from the table to the queue. A table that had none is
// left alone for a while, unless there is nothing else to do.
func (t *tasks) take(ctx context.Context, limit int, idle bool) (fed bool, err error) {
	if t.plan.Tasks == nil || !idle && time.Since(t.foundEmpty) < idleEvery {
		return false, nil
	}
	take := t.table.Take
	if t.reader != nil {
		take = t.reader.Take
	}
	rows, more, err := take(ctx, limit)
	if err == nil && len(rows) > 0 {
		return true, t.queue(ctx, rows)
	}
	if !more {
		t.foundEmpty = time.Now()
	}
	return more, err
}

func (t *tasks) queue(ctx context.Context, rows []tasktable.Task) (err error) {
	seeds := make([]store.Seed, len(rows))
	for i, task := range rows {
		seeds[i] = store.Seed{Task: task.ID, Row: value.AppendValue(nil, task.Row)}
		if seeds[i].Requests, err = t.route(task.Row); err != nil {
			seeds[i].Failure = t.seeder.rowFailure("unusable row", err.Error(), t.name(task.ID), task.Row)
		}
	}
	t.showCounts()
	return t.seeder.add(ctx, seeds)
}

// route makes the requests of every start entry that takes a row.
func (t *tasks) route(row map[string]any) (queued []store.Request, err error) {
	for entry := range t.plan.Spec.Start {
		if !t.plan.Sources.FromTasks(entry) {
			continue
		}
		requests, err := t.plan.Starts.Requests(entry, row, t.run)
		if err != nil {
			return nil, err
		}
		queued = append(queued, t.plan.PackRequests(requests)...)
	}
	if len(queued) == 0 {
		return nil, errors.New("no entry of `start` takes this row: every `when` is false")
	}
	return queued, nil
}

// logPages lets a batch or run be counted again if some of its tasks are redone.
func (t *tasks) logPages(ctx context.Context, pages tasktable.Tally) error {
	if t.table == nil || len(pages.Tasks) == 0 {
		return nil
	}
	return t.table.Batches.LogPages(ctx, pages)
}

// end writes the ends in a group of entries to the table. The store does
// not yet know of the group's own rejections, so they are added here.
func (t *tasks) end(ctx context.Context, entries []store.Entry, rejected []store.Rejection) error {
	rejections := map[string]string{}
	for _, r := range slices.Backward(rejected) {
		rejections[r.Failure.Task] = r.Failure.Message
	}
	var endings []tasktable.Ending
	for _, entry := range entries {
		if entry.End == nil {
			continue
		}
		ending, err := endingOf(entry)
		if err != nil {
			return err
		}
		if message, ok := rejections[entry.Task]; ok {
			ending.Failed, ending.Permanent, ending.Error = true, false, cmp.Or(ending.Error, message)
		}
		endings = append(endings, ending)
	}
	if len(endings) == 0 || t.table == nil {
		return nil
	}
	refusals, err := t.table.End(ctx, t.run, endings)
	if err != nil {
		return err
	}
	t.showCounts()
	var seeds []store.Seed
	for _, r := range refusals {
		where := t.name(r.ID)
		seeds = append(seeds, store.Seed{RowKey: dedup.Of([]byte(where)), Failure: t.seeder.rowFailure("task update refused", r.Message, where, nil)})
	}
	for chunk := range slices.Chunk(seeds, store.MaxSeeds) {
		if err := t.seeder.add(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func endingOf(entry store.Entry) (tasktable.Ending, error) {
	end := entry.End
	ending := tasktable.Ending{ID: entry.Task, Failed: end.Failed, Permanent: end.Permanent, Error: end.Error}
	for _, payload := range end.Updates {
		update, _, err := value.ReadItem(payload)
		if err != nil {
			return ending, err
		}
		ending.Updates = append(ending.Updates, update.Fields...)
	}
	row, _, err := value.ReadValue(end.Row)
	ending.Row, _ = row.(map[string]any)
	return ending, err
}

func (t *tasks) name(id string) string { return t.plan.Spec.Tasks.Table.Value + " row " + id }

func (t *tasks) showCounts() {
	if t.table == nil {
		return
	}
	counts := t.table.Counts()
	t.presence.Coordinator(func(c *runstate.Coordinator) {
		c.Tasks = &runstate.Tasks{Total: counts.Total, Done: counts.Done + counts.Failed, Failed: counts.Failed}
	})
}
