package seed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/sqldb"
)

// query is a start entry's SQL.
type query struct {
	entry
	opts Options
}

func (q query) failed(err error) error {
	return fmt.Errorf("%s: the start query failed: %w", q.SQL.Pos, err)
}

// run gives each row, with its columns as the spec spells them. With noRows it
// asks for the columns alone.
func (q query) run(ctx context.Context, noRows bool, each func(map[string]any) error) error {
	db, err := q.opts.DB(ctx)
	if err != nil {
		return err
	}
	text, args, err := q.sql.Bind(&eval.Scope{Run: q.opts.Run}, db.Verbatim)
	if err != nil {
		return err
	}
	if noRows {
		text = "SELECT * FROM (\n" + strings.TrimRight(text, "; \t\r\n") + "\n) AS start_rows LIMIT 0"
	}
	rows, err := db.QueryContext(sqldb.UserSQL(ctx), text, db.Args(args)...)
	if err != nil {
		return q.failed(err)
	}
	defer rows.Close()
	scanner, err := db.Scanner(rows)
	if err != nil {
		return q.failed(err)
	}
	if scanner.Names, err = respell(scanner.Names, q.opts.Columns, "the start query at "+q.SQL.Pos.String()); err != nil {
		return err
	}
	for rows.Next() {
		row, err := scanner.Row()
		if err != nil {
			return q.failed(err)
		}
		if err := each(row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return q.failed(err)
	}
	return nil
}

// check validates the query, first wrapped so that it returns no rows. Not every
// query can be wrapped, so if that fails, it runs the query as written.
func (q query) check(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := func(map[string]any) error {
		cancel()
		return io.EOF
	}
	err := q.run(ctx, true, stop)
	if err != nil {
		err = q.run(ctx, false, stop)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// queryReader reads a query once.
type queryReader struct {
	rows *spool
	keys *rowKeys
}

func (r queryReader) read(context.Context) (Row, error) {
	row, _, err := r.rows.next(r.keys)
	return row, err
}

func (r queryReader) waiting() bool { return false }
func (r queryReader) Close() error  { return errors.Join(r.rows.Close(), r.keys.Close()) }

// repeater runs a query again and again. After each pass its State is CaughtUp, never Done: only
// the coordinator knows when no more rows can come. It needs no position: after a restart
// it gives the rows again, and the store skips them by their RowKey.
type repeater struct {
	query query
	seen  *rowKeys

	// pass is the result that is being read, if any.
	pass *spool
}

func (r *repeater) Next(ctx context.Context, limit int) (batch Batch, err error) {
	if r.pass == nil {
		if r.pass, err = r.query.spool(ctx); err != nil {
			return Batch{}, err
		}
	}
	batch.Position = position{}.encode()
	for len(batch.Rows) < limit {
		row, first, err := r.pass.next(r.seen)
		if errors.Is(err, io.EOF) {
			batch.State = CaughtUp
			return batch, r.endPass()
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return Batch{}, err
		}
		if first {
			batch.Rows = append(batch.Rows, row)
		}
	}
	return batch, nil
}

func (r *repeater) endPass() (err error) {
	if r.pass != nil {
		err, r.pass = r.pass.Close(), nil
	}
	return err
}

func (r *repeater) Queued(context.Context) error { return nil }
func (r *repeater) Close() error                 { return errors.Join(r.endPass(), r.seen.Close()) }
