package sinks

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// statement is the upsert for items that have the same fields.
type statement struct {
	fields  []string
	columns []sqldb.Column
	upsert  *sqldb.Upsert
	// noColumn is set if the table lacks a field, as for an item from before the spec was edited.
	noColumn *sqldb.Refusal
}

func (t *tableSink) statementFor(item value.Item) *statement {
	for _, s := range t.statements {
		if slices.EqualFunc(s.fields, item.Fields, func(name string, f value.Field) bool { return name == f.Name }) {
			return s
		}
	}
	s := &statement{}
	var names, overwrite []string
	for _, f := range item.Fields {
		c, ok := t.schema.Column(f.Name)
		if !ok {
			s.noColumn = &sqldb.Refusal{Reason: "no column", Message: fmt.Sprintf("the table has no column %q", f.Name)}
		}
		s.fields, s.columns = append(s.fields, f.Name), append(s.columns, c)
		names = append(names, c.Name)
		if !slices.Contains(t.Key(), f.Name) && (t.Overwrite == nil || slices.Contains(*t.Overwrite, f.Name)) {
			overwrite = append(overwrite, c.Name)
		}
	}
	key := xslices.Map(t.Key(), func(field string) string {
		c, _ := t.schema.Column(field)
		return c.Name
	})
	s.upsert = t.db.Upsert(t.TableName, names, key, overwrite).Tune(s.columns)
	t.statements = append(t.statements, s)
	return s
}

// row turns an item into the statement's arguments.
func (s *statement) row(db *sqldb.DB, item value.Item) ([]any, *sqldb.Refusal) {
	if s.noColumn != nil {
		return nil, s.noColumn
	}
	args := make([]any, len(item.Fields))
	for i, f := range item.Fields {
		var err error
		if args[i], err = db.Fit(s.columns[i], f.Value); err != nil {
			return nil, sqldb.Refused(err)
		}
	}
	return args, nil
}

// batch sorts the rows of one transaction into a bucket for each statement, so
// that items of several parsers take few statements however they alternate.
// Rows with the same key are still written in their order.
type batch struct {
	group
	sink    *tableSink
	buckets []bucket
	// lastBucket is the bucket of each key's latest row.
	lastBucket map[string]int
	key        []byte
}

type bucket struct {
	*statement
	rows      [][]any
	positions []position
}

// position is an entry's index in its group, and an item's in that entry.
type position struct{ entry, item int }

func (b *batch) add(ctx context.Context, tx *sql.Tx, item value.Item, at position) error {
	s := b.sink.statementFor(item)
	row, refused := s.row(b.sink.db, item)
	if refused != nil {
		b.refuse(at, refused)
		return nil
	}
	i := slices.IndexFunc(b.buckets, func(x bucket) bool { return x.statement == s })
	if i < 0 {
		i, b.buckets = len(b.buckets), append(b.buckets, bucket{statement: s})
	}
	// Buckets are written in order, so a row whose key is in a later bucket must wait for a flush.
	if key := b.sink.Key(); len(key) > 0 && len(b.buckets) > 1 {
		b.key = b.key[:0]
		for _, name := range key {
			v, _ := item.Get(name)
			b.key = append(append(b.key, value.Text(v)...), 0)
		}
		if b.lastBucket[string(b.key)] > i {
			if err := b.flush(ctx, tx); err != nil {
				return err
			}
			i, b.buckets = 0, []bucket{{statement: s}}
		}
		b.lastBucket[string(b.key)] = i
	}
	b.buckets[i].rows = append(b.buckets[i].rows, row)
	b.buckets[i].positions = append(b.buckets[i].positions, at)
	return nil
}

func (b *batch) flush(ctx context.Context, tx *sql.Tx) error {
	for _, x := range b.buckets {
		if err := x.upsert.Write(ctx, tx, x.rows, func(i int, r *sqldb.Refusal) { b.refuse(x.positions[i], r) }); err != nil {
			return err
		}
	}
	b.buckets = nil
	clear(b.lastBucket)
	return nil
}

func (b *batch) refuse(at position, r *sqldb.Refusal) {
	// []rune replaces invalid UTF-8 as the ledger's JSON will, so a repeat gives the same message.
	message := "the table " + b.sink.TableName + " refused the item: " + string([]rune(r.Message))
	b.Refused = append(b.Refused, refusal{Entry: at.entry, Item: at.item, Reason: r.Reason, Message: message})
}
