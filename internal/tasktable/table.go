// Package tasktable hands out and ends the rows of a user's task table, and
// opens and closes its batches. Both tables have feapder's layout.
//
// Invariants:
//   - Every write is fenced, and every call may be repeated after an error or a crash.
//   - A row stays at -1 through a new batch unless the runner's own list says
//     that a failed request put it there. Row and list change in one transaction.
//   - No row of a batch is handed out before all rows have been reset for it.
//   - Without order_by, no statement reads more than a window of the table, and
//     Take, End and a repeated Next read a fixed number of windows.
package tasktable

import (
	"context"
	"database/sql"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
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
	// Unfinished reports whether the crawl under a Redis key has work left.
	// It is nil if there is no Redis.
	Unfinished func(ctx context.Context, key string) (bool, error)
}

// Task is a row that has been handed out.
type Task struct {
	ID  string
	Row map[string]any
}

// Counts is the rows that `where` takes, by state. Rows that others add or
// change are counted for certain only at the next sweep.
type Counts struct {
	Total, Todo, Doing, Done, Failed, Other int64
}

func (c *Counts) of(state int) *int64 {
	switch state {
	case stateTodo:
		return &c.Todo
	case stateDoing:
		return &c.Doing
	case stateDone:
		return &c.Done
	case stateFailed:
		return &c.Failed
	}
	return &c.Other
}

// move counts a change of state. A row that was not counted before has been added since.
func (c *Counts) move(from, to int) {
	if n := c.of(from); *n > 0 {
		*n--
	} else {
		c.Total++
	}
	*c.of(to)++
}

// Table is one coordinator's hold on a task table, for one goroutine.
type Table struct {
	plan  *Plan
	db    *sqldb.DB
	fence *sqldb.Fence
	opts  Options

	info            *sqldb.Table
	idColumn        string
	name, id, state string // quoted
	records         *records
	zone            *time.Location
	now             func(context.Context) (time.Time, error)
	advice          string

	// batch is the last record, if loaded says that it has been read.
	batch  record
	loaded bool
	added  bool
	where  statement

	// counts holds only while counted is set, which a write of unknown outcome clears.
	counts  Counts
	counted bool
	walk
}

// statement is SQL with its arguments.
type statement struct {
	text string
	args []any
}

// Counts gives the counts as they are known, without a query.
func (t *Table) Counts() Counts { return t.counts }

// Advice says which index order_by lacks, if any.
func (t *Table) Advice() string { return t.advice }

// write runs work under the fence.
func (t *Table) write(ctx context.Context, work func(*sql.Tx) error) error {
	err := t.fence.Tx(ctx, work)
	if err != nil {
		t.counted = false
	}
	return err
}

// exec runs one statement under the fence.
func (t *Table) exec(ctx context.Context, s statement) error {
	return t.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, s.text, s.args...)
		return err
	})
}

// query gives all the rows of a statement whose size is bounded.
func (t *Table) query(ctx context.Context, q sqldb.Querier, s statement) ([]map[string]any, error) {
	rows, err := q.QueryContext(ctx, s.text, s.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	scanner, err := t.db.Scanner(rows)
	if err != nil {
		return nil, err
	}
	var all []map[string]any
	for rows.Next() {
		row, err := scanner.Row()
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func (t *Table) tasksOf(rows []map[string]any) []Task {
	tasks := make([]Task, len(rows))
	for i, row := range rows {
		tasks[i] = Task{ID: value.Text(row[t.idColumn]), Row: row}
	}
	return tasks
}
