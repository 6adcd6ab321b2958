package runner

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
)

var errNoEntry = errors.New("no entry of `start` takes this row: every `when` is false")

// resendDoing queues the rows in state 2. The store skips those that it knows,
// so what is added is what a crash, a wiped queue or another tool left behind.
func (s *shift) resendDoing(ctx context.Context) error {
	if s.table == nil {
		return nil
	}
	s.showTaskCounts()
	for after := (*tasktable.Task)(nil); ; {
		tasks, err := s.table.Doing(ctx, after, store.MaxSeeds)
		if err != nil || len(tasks) == 0 {
			return err
		}
		if err := s.queueTasks(ctx, tasks); err != nil {
			return err
		}
		after = &tasks[len(tasks)-1]
	}
}

// takeTasks moves rows from the table to the queue. A table that had none is
// left alone for a while, unless there is nothing else to do.
func (s *shift) takeTasks(ctx context.Context, idle bool) (fed bool, err error) {
	if s.table == nil || !idle && time.Since(s.tableAsked) < idleEvery {
		return false, nil
	}
	tasks, more, err := s.table.Take(ctx, min(s.budget, store.MaxSeeds))
	if err != nil {
		return false, err
	}
	if len(tasks) == 0 {
		if !more {
			s.tableAsked = time.Now()
		}
		return more, nil
	}
	return true, s.queueTasks(ctx, tasks)
}

func (s *shift) queueTasks(ctx context.Context, tasks []tasktable.Task) error {
	seeds := make([]store.Seed, len(tasks))
	for i, task := range tasks {
		seed := store.Seed{Task: task.ID, Row: value.AppendValue(nil, task.Row)}
		var err error
		if seed.Requests, err = s.routeTask(task.Row); err != nil {
			seed.Failure = s.rowFailure("unusable row", err.Error(), s.taskName(task.ID), task.Row)
		}
		seeds[i] = seed
	}
	s.showTaskCounts()
	return s.seed(ctx, seeds)
}

// routeTask makes the requests of every start entry that takes a row.
func (s *shift) routeTask(row map[string]any) (queued []store.Request, err error) {
	for entry := range s.plan.Spec.Start {
		if !s.plan.Sources.FromTasks(entry) {
			continue
		}
		requests, err := s.plan.Starts.Requests(entry, row, s.run)
		if err != nil {
			return nil, err
		}
		queued = append(queued, s.plan.queued(requests)...)
	}
	if len(queued) == 0 {
		return nil, errNoEntry
	}
	return queued, nil
}

// endTasks writes the ends in a group of entries to the table. The store does
// not yet know of the group's own rejections, so they are added here.
func (s *shift) endTasks(ctx context.Context, entries []store.Entry, rejected []store.Rejection) error {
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
	if len(endings) == 0 {
		return nil
	}
	refusals, err := s.table.End(ctx, s.run, endings)
	if err != nil {
		return err
	}
	s.showTaskCounts()
	var seeds []store.Seed
	for _, r := range refusals {
		where := s.taskName(r.ID)
		seeds = append(seeds, store.Seed{RowKey: dedup.Of([]byte(where)), Failure: s.rowFailure("task update refused", r.Message, where, nil)})
	}
	for chunk := range slices.Chunk(seeds, store.MaxSeeds) {
		if err := s.seed(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func endingOf(entry store.Entry) (tasktable.Ending, error) {
	end := entry.End
	ending := tasktable.Ending{ID: entry.Task, Failed: end.Failed, Permanent: end.Permanent, Error: end.Error}
	row, _, err := value.ReadValue(end.Row)
	if err != nil {
		return ending, err
	}
	ending.Row, _ = row.(map[string]any)
	for _, payload := range end.Updates {
		update, _, err := value.ReadItem(payload)
		if err != nil {
			return ending, err
		}
		ending.Updates = append(ending.Updates, update.Fields...)
	}
	return ending, nil
}

func (s *shift) taskName(id string) string {
	return s.plan.Spec.Tasks.Table.Value + " row " + id
}

func (s *shift) showTaskCounts() {
	counts := s.table.Counts()
	s.presence.coordinator(func(c *runstate.Coordinator) {
		c.Tasks = &runstate.Tasks{Total: counts.Total, Done: counts.Done + counts.Failed, Failed: counts.Failed}
	})
}
