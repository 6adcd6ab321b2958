// Package tasktable hands out and ends the rows of a user's task table, and
// opens and closes its batches. Both tables have feapder's layout.
//
// Invariants:
//   - Every write is fenced, and every call may be repeated after an error or a crash.
//   - A row stays at -1 through a new batch unless the list of failed tasks says
//     that a failed request put it there. Row and list change in one transaction.
//   - No row of a batch is handed out before all rows have been reset for it.
//   - Without order_by, no statement reads more than a window (a range of ids),
//     and Take, End and a repeated Next read a fixed number of windows.
package tasktable

import (
	"context"
	"database/sql"
	"slices"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// The states of a row.
const (
	stateTodo   = 0
	stateDoing  = 2
	stateDone   = 1
	stateFailed = -1
)

// Options is what the rest of the spec asks of the table.
type Options struct {
	// Read and Written are the columns that start entries and parsers name.
	Read, Written []schema.Text
	// StageAt gives Working if the crawl under a Redis key has work left, and
	// NotPassed if its last run did not pass. It is nil if there is no Redis.
	StageAt func(ctx context.Context, key string) (Stage, error)
}

// Task is a row that has been handed out.
type Task struct {
	ID  string
	Row map[string]any
}

// Ending is what came of a task.
type Ending struct {
	ID string
	// Row is the Task's.
	Row               map[string]any
	Failed, Permanent bool
	Error             string
	// Updates are in order, and later ones win.
	Updates []value.Field
}

// Refusal is a task that was ended as failed because a value for its row was wrong.
type Refusal struct{ ID, Message string }

// Table is one coordinator's access to a task table, for one goroutine.
type Table struct {
	Batches *Batches
	// IndexAdvice says which index order_by lacks, if any.
	IndexAdvice string

	rows     *taskRows
	cursor   *cursor
	progress *progress
	ender    *ender
}

// Counts gives the counts as they are known, without a query.
func (t *Table) Counts() Counts { return t.progress.counts }

// Take moves up to n rows from state 0 to 2, and gives them. It reads a bounded
// part of the table, so it may give none and still have more to read. Taking a
// row reopens a batch that was done.
func (t *Table) Take(ctx context.Context, n int) (tasks []Task, more bool, err error) {
	if t.Batches.leavesWaiting {
		return nil, false, nil
	}
	if err := t.Batches.bindWhere(); err != nil {
		return nil, false, t.rows.wrap("taking tasks from", err)
	}
	rows, ahead, err := t.cursor.next(ctx, n)
	if err == nil && len(rows) > 0 {
		err = t.progress.commit(ctx, false, func(tx *sql.Tx, counts *Counts) error {
			for range rows {
				counts.move(stateTodo, stateDoing)
			}
			for ids := range slices.Chunk(xslices.Map(rows, t.rows.idOf), maxIDs) {
				if err := t.rows.setState(stateDoing, t.rows.inState(stateTodo, t.rows.among(ids))).exec(ctx, tx); err != nil {
					return err
				}
			}
			return t.progress.logTaken(ctx, tx, xslices.Map(rows, func(row map[string]any) string { return t.rows.taskOf(row).ID }), false)
		})
	}
	if err != nil {
		return nil, false, t.rows.wrap("taking tasks from", err)
	}
	t.cursor.ahead = ahead
	return xslices.Map(rows, t.rows.taskOf), ahead != nil, nil
}

// Doing gives up to n rows in state 2 that follow after, which is nil at first.
// It gives none only at the end of the table.
func (t *Table) Doing(ctx context.Context, after *Task, n int) ([]Task, error) {
	if t.progress.counted && t.progress.counts.Doing == 0 {
		return nil, nil
	}
	var w window
	if after != nil {
		w.after = t.rows.idOf(after.Row)
	}
	for ; ; w = (window{after: w.upTo}) {
		rows, err := t.rows.firstIn(ctx, &w, stateDoing, n)
		if err != nil || len(rows) > 0 || w.upTo == nil {
			return xslices.Map(rows, t.rows.taskOf), t.rows.wrap("reading tasks under way from", err)
		}
	}
}

// EachUnended gives the id of each row that is to do or under way.
func (t *Table) EachUnended(ctx context.Context, each func(id string)) error {
	r := t.rows
	return r.wrap("listing the open tasks in", r.eachWindow(ctx, func(w window) error {
		rows, err := r.query(ctx, sqlf("SELECT %s AS id FROM %s WHERE %s IN (%d, %d) AND %s", r.id, r.table, r.state, stateTodo, stateDoing, r.filtered(r.within(w))))
		for _, row := range rows {
			each(value.Text(row["id"]))
		}
		return err
	}))
}

// End writes a group of endings to their rows. A row and the counts of its batch change in one transaction.
// It passes over those of another batch, rows that are gone, and rows that someone
// else has put at -1.
func (t *Table) End(ctx context.Context, run value.Run, endings []Ending) ([]Refusal, error) {
	if !t.Batches.loaded {
		if _, err := t.Batches.load(ctx); err != nil {
			return nil, err
		}
	}
	if len(endings) == 0 || !t.Batches.isCurrent(run) {
		return nil, nil
	}
	if err := t.cursor.ensureCounts(ctx); err != nil {
		return nil, t.rows.wrap("counting the tasks in", err)
	}
	refusals, err := t.ender.end(ctx, run, endings)
	return refusals, t.rows.wrap("ending tasks in", err)
}
