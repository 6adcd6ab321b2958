package sqlitestore

import (
	"context"
	"fmt"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

type task struct {
	id   int64
	name string
	// open counts unfinished requests. ending is the outbox entry that ends the task, or 0.
	open, ending, updates int64
	failures, permanent   int64
	firstError            string
}

// task returns nil for a task that the store does not have.
func (t *tx) task(name string) *task {
	if k := t.tasks[name]; k != nil || name == "" {
		return k
	}
	for r := range t.query(`SELECT id, open, ending, updates, failures, permanent, error FROM tasks WHERE name = ?`, name) {
		t.tasks[name] = &task{r.int64(), name, r.int64(), r.int64(), r.int64(), r.int64(), r.int64(), r.text()}
	}
	return t.tasks[name]
}

func (t *tx) saveTask(k *task) {
	t.exec(`UPDATE tasks SET open = ?, ending = ?, updates = ?, failures = ?, permanent = ?, error = ? WHERE id = ?`,
		k.open, k.ending, k.updates, k.failures, k.permanent, k.firstError, k.id)
}

func (t *tx) endIfDone(k *task) {
	if k.open == 0 {
		k.ending = t.addEntry(k.name, nil)
	}
}

func (t *tx) forgetTask(k *task) {
	if k.failures > 0 {
		for _, f := range t.failuresOf(k.name) {
			t.removeFailure(f)
		}
	}
	if k.updates > 0 {
		t.exec(`DELETE FROM updates WHERE task = ?`, k.id)
	}
	t.exec(`DELETE FROM kept WHERE scope = ?`, k.id)
	t.exec(`DELETE FROM tasks WHERE id = ?`, k.id)
	delete(t.tasks, k.name)
}

func (t *tx) taskEnd(name string) *store.TaskEnd {
	end := new(store.TaskEnd)
	for r := range t.query(`SELECT failures > 0, failures > 0 AND failures = permanent, error, source, id, updates FROM tasks WHERE name = ?`, name) {
		end.Failed, end.Permanent, end.Error, end.Row = r.bool(), r.bool(), r.text(), r.blob()
		if id := r.int64(); r.bool() {
			for u := range t.query(`SELECT value FROM updates WHERE task = ? ORDER BY n`, id) {
				end.Updates = append(end.Updates, u.blob())
			}
		}
	}
	return end
}

func (l *leader) Seed(ctx context.Context, step int64, seeds []store.Seed, position []byte) (int, error) {
	if len(seeds) > store.MaxSeeds {
		return 0, fmt.Errorf("%d seeds in one step are more than %d", len(seeds), store.MaxSeeds)
	}
	var added int
	err := l.writeDurably(ctx, func(t *tx) {
		switch last := t.number(`SELECT seed_step FROM run`); {
		case step == last+1:
			for i := range seeds {
				if t.seed(&seeds[i]) {
					added++
				}
			}
			t.exec(`UPDATE run SET seed_step = ?, seed_added = ?, seed_position = ?`, step, added, position)
		case step == last && step > 0:
			added = int(t.number(`SELECT seed_added FROM run`))
		default:
			t.fail(store.ErrNotLeader)
		}
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// seed adds one start row, and reports false if it was skipped as a duplicate.
func (t *tx) seed(s *store.Seed) bool {
	k := t.task(s.Task)
	if known := k != nil && (k.open > 0 || k.ending != 0); known || !t.markIfNew(rowKeyScope, dedup.Mark{Run: s.RowKey}) {
		return false
	}
	if k != nil {
		t.forgetTask(k)
	}
	if s.Task != "" {
		k = &task{id: t.newID(), name: s.Task}
		t.tasks[k.name] = k
		t.exec(`INSERT INTO tasks VALUES (?, ?, 0, 0, 0, 0, 0, '', ?)`, k.id, k.name, s.Row)
	}
	if s.Failure != nil {
		f := failure{Failure: *s.Failure}
		f.Kind, f.Task = store.FailedRow, s.Task
		t.addFailure(f)
	}
	t.enqueueNew(s.Requests, k)
	if k != nil {
		t.endIfDone(k)
	}
	return true
}
