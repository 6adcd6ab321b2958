package sinks

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
)

// Table is a table in a SQL database.
type Table struct {
	Route
	TableName string
	// URL is the database's, and Dir is what a relative path in it starts from.
	URL, Dir string
	// Overwrite lists the columns that a repeat of the key changes. Nil means all.
	Overwrite *[]string
	// AddColumns gives a table that exists the columns that it lacks.
	AddColumns bool
}

type tableSink struct {
	Table
	*ledger
	db         *sqldb.DB
	fence      *sqldb.Fence
	schema     *sqldb.Table
	statements []*statement
}

// databases holds the databases that several tables share, by URL and Dir.
type databases map[[2]string]*sqldb.DB

func (all databases) open(ctx context.Context, d Table, opts Options) (*sqldb.DB, error) {
	address := [2]string{d.URL, d.Dir}
	if all[address] == nil {
		db, err := sqldb.Open(ctx, d.URL, d.Dir, sqldb.Options{Lease: opts.Lease, Pools: opts.Pools})
		if err != nil {
			return nil, err
		}
		all[address] = db
	}
	return all[address], nil
}

func (all databases) close() (err error) {
	for _, db := range all {
		err = errors.Join(err, db.Close())
	}
	return err
}

// sinkError marks a database's outages and takeovers with this package's errors.
func sinkError(err error) error {
	switch {
	case errors.Is(err, sqldb.ErrFenced):
		return kindError{ErrFenced, err}
	case sqldb.Transient(err):
		return kindError{ErrUnavailable, err}
	}
	return err
}

// Open creates the table if it is missing, and fences out earlier coordinators.
func (d Table) Open(ctx context.Context, opts Options) (_ Sink, err error) {
	defer func() { err = sinkError(err) }()
	t := &tableSink{Table: d}
	if t.db, t.schema, err = d.inspect(ctx, opts); err != nil {
		return nil, err
	}
	if t.schema == nil || len(d.lacking(t.schema)) > 0 {
		if err := t.prepare(ctx); err != nil {
			return nil, err
		}
		if _, t.schema, err = d.inspect(ctx, opts); err != nil {
			return nil, err
		}
	}
	if t.ledger, err = openLedger(ctx, t.db, d.Name, opts); err != nil {
		return nil, err
	}
	// Each sink has its own epoch, so that two in one database do not fence each other out.
	t.fence, err = t.db.Fence(ctx, opts.Name+" "+d.Name)
	return t, err
}

// prepare creates the table, or adds the columns that inspect has allowed it to lack.
func (t *tableSink) prepare(ctx context.Context) error {
	if t.schema == nil {
		return t.db.Create(ctx, t.TableName, t.Columns(), t.Key())
	}
	for _, c := range t.lacking(t.schema) {
		if err := t.db.AddColumn(ctx, t.TableName, c); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableSink) Write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	if !t.loaded && slices.ContainsFunc(entries, t.takesAny) || len(t.unwritten(t.Route, entries)) > 0 {
		if err := t.fence.Tx(ctx, func(tx *sql.Tx) error { return t.store(ctx, tx, entries) }); err != nil {
			// Only the database knows whether the commit took effect.
			t.loaded = false
			return nil, sinkError(fmt.Errorf("cannot write the table %s in %s: %w", t.TableName, t.db, err))
		}
	}
	return t.rejections(t.Name, entries), nil
}

// store writes the rows of new entries, and their record in the ledger, in one transaction.
func (t *tableSink) store(ctx context.Context, tx *sql.Tx, entries []Entry) error {
	if !t.loaded {
		if err := t.load(ctx, tx); err != nil {
			return err
		}
	}
	if entries = t.unwritten(t.Route, entries); len(entries) == 0 {
		return nil
	}
	b := batch{sink: t, group: groupOf(entries), lastBucket: map[string]int{}}
	for i, e := range entries {
		for j, item := range e.Items {
			if !t.Takes(e, item) {
				continue
			}
			if err := b.add(ctx, tx, item, position{i, j}); err != nil {
				return err
			}
		}
	}
	if err := b.flush(ctx, tx); err != nil {
		return err
	}
	slices.SortFunc(b.Refused, func(x, y refusal) int { return cmp.Or(x.Entry-y.Entry, x.Item-y.Item) })
	return t.record(ctx, tx, b.group)
}

func (*tableSink) Finish(context.Context, bool) error { return nil }
func (*tableSink) Close() error                       { return nil }
