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
