package tasktable

import (
	"context"
	"errors"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// Reader gives the rows that `where` takes, in the order of their ids and in any
// state but -1. It changes and creates nothing, so it needs no fence.
type Reader struct {
	rows *taskRows
	rest window
}

// Read checks the task table against the spec as Open does, and gives a Reader of it.
func (p *Plan) Read(ctx context.Context, db *sqldb.DB, run value.Run, opts Options) (*Reader, error) {
	check, err := p.inspect(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(check.id(ctx), check.state(), check.columns(opts)); err != nil {
		return nil, err
	}
	if err := check.clauses(ctx); err != nil {
		return nil, err
	}
	check.rows.where, err = bind(db, p.where, run)
	return &Reader{rows: check.rows}, err
}

// Take gives the next n rows, or fewer at the end of the table.
func (r *Reader) Take(ctx context.Context, n int) (tasks []Task, more bool, err error) {
	t := r.rows
	rows, err := t.first(ctx, "*", sqlf("%s <> %d AND %s", t.state, stateFailed, t.within(r.rest)), t.id, n)
	if err != nil || len(rows) == 0 {
		return nil, false, t.wrap("reading tasks from", err)
	}
	r.rest.after = t.idOf(rows[len(rows)-1])
	return xslices.Map(rows, t.taskOf), len(rows) == n, nil
}
