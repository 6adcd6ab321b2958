package tasktable

import (
	"context"
	"slices"
)

// Stored gives the ids of those tasks that have added to one of the counters in the current batch or, with no
// batches, the current run. A task that is done, and that the log does not have, is taken to have done so.
func (t *Table) Stored(ctx context.Context, tasks []Task, counters []string) (ids []string, err error) {
	type history struct{ taken, stored bool }
	histories := map[uint64]*history{}
	for _, task := range tasks {
		histories[TaskKey(task.ID)] = &history{}
	}
	if log := t.progress.tallies; log != nil && len(tasks) > 0 {
		anyTaken := false
		note := func(_ string, tally Tally) {
			for i, task := range tally.Tasks {
				if h := histories[task]; h != nil {
					h.taken, anyTaken = true, true
					h.stored = h.stored || i < len(tally.Added) &&
						slices.ContainsFunc(tally.Added[i], func(c int) bool { return slices.Contains(counters, tally.Counters[c]) })
				}
			}
		}
		// The pages are most of the log, and new tasks have none.
		if err = log.replay(ctx, t.progress.tallyID(), pagesStored, note); err == nil && anyTaken {
			err = log.replay(ctx, t.progress.tallyID(), tasksTaken, note)
		}
	}
	for _, task := range tasks {
		if h := histories[TaskKey(task.ID)]; h.stored || !h.taken && stateOf(task.Row[t.rows.stateColumn]) == stateDone {
			ids = append(ids, task.ID)
		}
	}
	return ids, t.rows.wrap("counting the pages of", err)
}

// Redone says which tasks' latest rows are to replace their earlier ones: those that the batch has taken twice. With no batches,
// a row that is set to 0 asks for more rows, so only Retake counts. It gives nil if the log cannot tell.
func (t *Table) Redone(ctx context.Context) (func(id string) bool, error) {
	twice, err := t.progress.takenTwice(ctx)
	if twice == nil {
		return nil, t.rows.wrap("counting the pages of", err)
	}
	return func(id string) bool {
		named, ok := twice[TaskKey(id)]
		return named || ok && t.progress.records != nil
	}, nil
}

// takenTwice gives the tasks that were taken more than once, and whether Retake
// was the last to take each. It is nil if there is no log, or that misses the batch's start.
func (p *progress) takenTwice(ctx context.Context) (map[uint64]bool, error) {
	if p.tallies == nil {
		return nil, nil //nolint:nilnil // as the comment says
	}
	var taken []uint64 // the latest first
	var named []bool
	whole := false
	err := p.tallies.replay(ctx, p.tallyID(), pagesStored, func(event string, t Tally) {
		taken, named, whole = append(taken, t.Tasks...), append(named, slices.Repeat([]bool{t.Named}, len(t.Tasks))...), event == batchBegun
	})
	if err != nil || !whole {
		return nil, err
	}
	twice, sorted := map[uint64]bool{}, slices.Sorted(slices.Values(taken))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			twice[sorted[i]] = false
		}
	}
	for i, task := range slices.Backward(taken) {
		if _, ok := twice[task]; ok {
			twice[task] = named[i]
		}
	}
	return twice, nil
}
