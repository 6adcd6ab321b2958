package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

const (
	// windowRows is how many rows one statement may have to read.
	windowRows = 50_000
	// maxIDs is how many ids one statement names.
	maxIDs = 1000
	// noState stands for NULL, and for whatever else is no whole number.
	noState = math.MinInt
)

// statement is SQL, or a part of it, with its arguments.
type statement struct {
	text string
	args []any
}

func (s statement) String() string { return s.text }

// sqlf formats SQL, and gathers the arguments of those parts that are statements.
func sqlf(format string, parts ...any) statement {
	s := statement{text: fmt.Sprintf(format, parts...)}
	for _, part := range parts {
		if inner, ok := part.(statement); ok {
			s.args = append(s.args, inner.args...)
		}
	}
	return s
}

// bound is a placeholder for each argument, with commas between.
func bound(args ...any) statement { return statement{sqldb.Placeholders(len(args)), args} }

// asInt is a boolean for an integer column.
func asInt(set bool) int {
	if set {
		return 1
	}
	return 0
}

func (s statement) exec(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, s.text, s.args...)
	return err
}

// window is the ids in (after, upTo], in the table's own order. A nil end is open.
type window struct{ after, upTo any }

// taskRows builds the statements on the user's task table, and reads its rows.
type taskRows struct {
	db                          *sqldb.DB
	name, idColumn, stateColumn string // as the database spells them
	table, id, state            string // quoted
	// where is the spec's condition, bound for the current batch.
	where      statement
	windowSize int
}

// wrap says what was being done to the table. It keeps nil.
func (r *taskRows) wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, r.name, err)
}

// idArg keeps an id beyond int64 a number: as text, it may be compared as a double.
func (r *taskRows) idArg(id any) any {
	if d, ok := id.(value.Decimal); ok {
		if n, err := strconv.ParseUint(d.String(), 10, 64); err == nil {
			return n
		}
	}
	return r.db.Arg(id)
}

// among is the condition for the rows with these ids.
func (r *taskRows) among(ids []any) statement {
	return sqlf("%s IN (%s)", r.id, bound(xslices.Map(ids, r.idArg)...))
}

// within is the condition for the rows of a window.
func (r *taskRows) within(w window) statement {
	s := sqlf("%s IS NOT NULL", r.id)
	if w.after != nil {
		s = sqlf("%s > %s", r.id, bound(r.idArg(w.after)))
	}
	if w.upTo != nil {
		s = sqlf("%s AND %s <= %s", s, r.id, bound(r.idArg(w.upTo)))
	}
	return s
}

func (r *taskRows) inState(state int, condition statement) statement {
	return sqlf("%s = %d AND %s", r.state, state, condition)
}

// filtered narrows a condition to the rows that the spec's `where` takes.
func (r *taskRows) filtered(condition statement) statement {
	if r.where.text == "" {
		return condition
	}
	// The line break ends a comment at the end of the user's text.
	return sqlf("%s AND (%s\n)", condition, r.where)
}

func (r *taskRows) setState(state int, condition statement, more ...assignment) statement {
	set := sqlf("%s = %d", r.state, state)
	for _, a := range more {
		to, isSQL := a.value.(statement)
		if !isSQL {
			to = bound(a.value)
		}
		set = sqlf("%s, %s = %s", set, r.db.Quote(a.column), to)
	}
	return sqlf("UPDATE %s SET %s WHERE %s", r.table, set, condition)
}

// query gives all the rows of a statement whose size is bounded.
func (r *taskRows) query(ctx context.Context, s statement) ([]map[string]any, error) {
	return r.db.ReadAll(ctx, r.db, s.text, s.args...)
}

// first gives up to n of the rows that meet a condition and the spec's `where`.
func (r *taskRows) first(ctx context.Context, columns string, condition statement, order string, n int) ([]map[string]any, error) {
	return r.query(ctx, sqlf("SELECT %s FROM %s WHERE %s ORDER BY %s\nLIMIT %d", columns, r.table, r.filtered(condition), order, n))
}

// firstIn gives up to n of a window's rows in a state. It limits a window whose end is open.
func (r *taskRows) firstIn(ctx context.Context, w *window, state, n int) (_ []map[string]any, err error) {
	if w.upTo == nil {
		if *w, err = r.windowAfter(ctx, w.after); err != nil {
			return nil, err
		}
	}
	return r.first(ctx, "*", r.inState(state, r.within(*w)), r.id, n)
}

func (r *taskRows) windowAfter(ctx context.Context, after any) (window, error) {
	w := window{after: after}
	rows, err := r.query(ctx, sqlf("SELECT %s AS id FROM %s WHERE %s ORDER BY %[1]s LIMIT 1 OFFSET %[4]d", r.id, r.table, r.within(w), r.windowSize-1))
	if len(rows) > 0 {
		w.upTo = rows[0]["id"]
	}
	return w, err
}

func (r *taskRows) eachWindow(ctx context.Context, visit func(window) error) error {
	for after := any(nil); ; {
		w, err := r.windowAfter(ctx, after)
		if err == nil {
			err = visit(w)
		}
		if err != nil || w.upTo == nil {
			return err
		}
		after = w.upTo
	}
}

// lockStates locks the rows, and gives their states by Task.ID.
func (r *taskRows) lockStates(ctx context.Context, tx *sql.Tx, ids []any) (map[string]int, error) {
	s := sqlf("SELECT %s AS id, %s AS state FROM %s WHERE %s%s", r.id, r.state, r.table, r.among(ids), r.db.ForUpdate())
	rows, err := r.db.ReadAll(ctx, tx, s.text, s.args...)
	states := make(map[string]int, len(rows))
	for _, row := range rows {
		states[value.Text(row["id"])] = stateOf(row["state"])
	}
	return states, err
}

func (r *taskRows) idOf(row map[string]any) any { return row[r.idColumn] }

func (r *taskRows) taskOf(row map[string]any) Task { return Task{value.Text(r.idOf(row)), row} }

func stateOf(cell any) int {
	if n, ok := cell.(int); ok {
		return n
	}
	if f, ok := cell.(float64); ok && f == math.Trunc(f) {
		return int(f)
	}
	return noState
}
