package sinks

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// table is an open table sink.
type table struct {
	*ledger
	sink    *sink
	db      *sqldb.DB
	fence   *sqldb.Fence
	schema  *sqldb.Table
	layouts []*layout
}

// layout is the statement for items that have the same fields.
type layout struct {
	fields  []string
	columns []sqldb.Column
	upsert  *sqldb.Upsert
	// unfit is set if the table lacks a field, as for an item from before the spec was edited.
	unfit *sqldb.Refusal
}

func openTable(ctx context.Context, s *sink, dbs *databases, opts Options) (writer, error) {
	db, schema, err := checkTable(ctx, s, dbs, opts)
	if err != nil {
		return nil, err
	}
	t := &table{sink: s, db: db, schema: schema}
	if schema == nil {
		if err := db.Create(ctx, s.table, s.columns(), s.key()); err != nil {
			return nil, err
		}
		if _, t.schema, err = checkTable(ctx, s, dbs, opts); err != nil {
			return nil, err
		}
	}
	if t.ledger, err = openLedger(ctx, db, s, opts); err != nil {
		return nil, err
	}
	// With an epoch of its own, a sink cannot fence out another that names the same database.
	t.fence, err = db.Fence(ctx, opts.Name+" "+s.name)
	return t, err
}

func (t *table) write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	if !t.loaded && slices.ContainsFunc(entries, t.sink.wants) || len(t.fresh(t.sink, entries)) > 0 {
		if err := t.fence.Tx(ctx, func(tx *sql.Tx) error { return t.store(ctx, tx, entries) }); err != nil {
			// Only the database knows whether the commit took effect.
			t.loaded = false
			return nil, fmt.Errorf("cannot write the table %s in %s: %w", t.sink.table, t.db, err)
		}
	}
	return t.rejections(t.sink, entries), nil
}

func (t *table) store(ctx context.Context, tx *sql.Tx, entries []Entry) error {
	if !t.loaded {
		if err := t.load(ctx, tx); err != nil {
			return err
		}
	}
	fresh := t.fresh(t.sink, entries)
	if len(fresh) == 0 {
		return nil
	}
	b := batch{table: t, group: groupOf(fresh), lastBucket: map[string]int{}}
	for i, e := range fresh {
		for j, item := range e.Items {
			if !t.sink.takes(e, item) {
				continue
			}
			if err := b.add(ctx, tx, item, place{i, j}); err != nil {
				return err
			}
		}
	}
	if err := b.flush(ctx, tx); err != nil {
		return err
	}
	slices.SortFunc(b.refused, func(x, y refusal) int { return cmp.Or(x.Entry-y.Entry, x.Item-y.Item) })
	return t.record(ctx, tx, b.group)
}

func (t *table) layoutOf(item value.Item) *layout {
	for _, l := range t.layouts {
		if slices.EqualFunc(l.fields, item.Fields, func(name string, f value.Field) bool { return name == f.Name }) {
			return l
		}
	}
	l := &layout{}
	var overwrite []string
	for _, f := range item.Fields {
		c, ok := t.schema.Column(f.Name)
		if !ok {
			l.unfit = &sqldb.Refusal{Reason: "no column", Message: fmt.Sprintf("the table has no column %q", f.Name)}
		}
		l.fields, l.columns = append(l.fields, f.Name), append(l.columns, c)
		if !slices.Contains(t.sink.key(), f.Name) && (t.sink.overwrite == nil || slices.Contains(*t.sink.overwrite, f.Name)) {
			overwrite = append(overwrite, f.Name)
		}
	}
	l.upsert = t.db.Upsert(t.sink.table, l.fields, t.sink.key(), overwrite)
	t.layouts = append(t.layouts, l)
	return l
}

// row turns an item into its statement's arguments.
func (l *layout) row(db *sqldb.DB, item value.Item) ([]any, *sqldb.Refusal) {
	if l.unfit != nil {
		return nil, l.unfit
	}
	args := make([]any, len(item.Fields))
	for i, f := range item.Fields {
		var err error
		if args[i], err = db.Fit(l.columns[i], f.Value); err != nil {
			return nil, sqldb.Refused(err)
		}
	}
	return args, nil
}

func (*table) finish() error { return nil }
func (*table) close() error  { return nil }
