package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// Take moves up to n rows from state 0 to 2, and gives them. It reads a bounded
// part of the table, so it may give none and still have more to read.
func (t *Table) Take(ctx context.Context, n int) (tasks []Task, more bool, err error) {
	if tasks, more, err = t.take(ctx, n); err != nil {
		return nil, false, fmt.Errorf("taking tasks from %s: %w", t.info.Name, err)
	}
	return tasks, more, nil
}

func (t *Table) take(ctx context.Context, n int) ([]Task, bool, error) {
	if err := t.bindWhere(); err != nil {
		return nil, false, err
	}
	if err := t.count(ctx); err != nil {
		return nil, false, err
	}
	if t.ahead == nil {
		if found, err := t.look(ctx, "0"); !found {
			return nil, false, err
		}
	}
	next := t.nextByID
	if t.plan.tasks.OrderBy.Value != "" {
		next = t.nextInOrder
	}
	rows, ahead, err := next(ctx, n)
	if err == nil && len(rows) > 0 {
		err = t.markDoing(ctx, rows)
	}
	if err != nil {
		return nil, false, err
	}
	t.ahead = ahead
	return t.tasksOf(rows), ahead != nil, nil
}

func (t *Table) nextByID(ctx context.Context, n int) (rows []map[string]any, ahead *window, err error) {
	w := *t.ahead
	if w.upTo == nil {
		if w, err = t.windowAfter(ctx, w.after); err != nil {
			return nil, nil, err
		}
	}
	rows, err = t.query(ctx, t.db, t.selectRows("*", t.within(w), stateTodo, t.id, n))
	switch {
	case len(rows) == n:
		ahead = &window{after: rows[n-1][t.idColumn], upTo: w.upTo}
	case w.upTo != nil:
		ahead = &window{after: w.upTo}
	default:
		t.tail = w.after
	}
	return rows, ahead, err
}

// nextInOrder must consider every row, so it is only as fast as its index. It
// ranks a whole refill at once, and when that comes short it is not asked again
// until a look finds a row.
func (t *Table) nextInOrder(ctx context.Context, n int) (rows []map[string]any, ahead *window, err error) {
	order := t.plan.tasks.OrderBy.Value
	if len(t.ranked) == 0 {
		want := max(n, t.plan.refill)
		if rows, err = t.query(ctx, t.db, t.selectRows(t.id, t.within(window{}), stateTodo, order, want)); err != nil || len(rows) == 0 {
			return nil, nil, err
		}
		for _, row := range rows {
			t.ranked = append(t.ranked, row[t.idColumn])
		}
		t.rankedAll = len(rows) < want
	}
	ids := t.ranked[:min(n, listedIDs, len(t.ranked))]
	if t.ranked = t.ranked[len(ids):]; len(t.ranked) > 0 || !t.rankedAll {
		ahead = t.ahead
	}
	rows, err = t.query(ctx, t.db, t.selectRows("*", t.among(ids), stateTodo, order, n))
	return rows, ahead, err
}

func (t *Table) selectRows(columns string, of statement, state int, order string, n int) statement {
	return t.ours(of).between(
		fmt.Sprintf("SELECT %s FROM %s WHERE %s = %d AND ", columns, t.name, t.state, state),
		fmt.Sprintf(" ORDER BY %s\nLIMIT %d", order, n))
}

// markDoing also reopens a batch that was done.
func (t *Table) markDoing(ctx context.Context, rows []map[string]any) error {
	counts := t.counts
	ids := make([]any, len(rows))
	for i, row := range rows {
		ids[i] = row[t.idColumn]
		counts.move(stateTodo, stateDoing)
	}
	return t.writeAndRecord(ctx, false, func(tx *sql.Tx) (Counts, error) {
		for some := range slices.Chunk(ids, listedIDs) {
			s := t.among(some).between(fmt.Sprintf("UPDATE %s SET %s = %d WHERE %[2]s = %[4]d AND ", t.name, t.state, stateDoing, stateTodo), "")
			if _, err := tx.ExecContext(ctx, s.text, s.args...); err != nil {
				return counts, err
			}
		}
		return counts, nil
	})
}

// Doing gives up to n rows in state 2 that follow after, which is nil at first.
// It gives none only at the end of the table.
func (t *Table) Doing(ctx context.Context, after *Task, n int) ([]Task, error) {
	if t.counted && t.counts.Doing == 0 {
		return nil, nil
	}
	var from any
	if after != nil {
		from = after.Row[t.idColumn]
	}
	for {
		var rows []map[string]any
		w, err := t.windowAfter(ctx, from)
		if err == nil {
			rows, err = t.query(ctx, t.db, t.selectRows("*", t.within(w), stateDoing, t.id, n))
		}
		if err != nil {
			return nil, fmt.Errorf("reading tasks under way from %s: %w", t.info.Name, err)
		}
		if len(rows) > 0 || w.upTo == nil {
			return t.tasksOf(rows), nil
		}
		from = w.upTo
	}
}
