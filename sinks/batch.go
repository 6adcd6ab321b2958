package sinks

import (
	"context"
	"database/sql"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// place is an item's index in its entry, and the entry's in its group.
type place struct{ entry, item int }

// batch gathers the rows of one transaction by layout, so that two parsers'
// items, however they alternate, take a few statements. Rows of the same key
// are still written in their order.
type batch struct {
	group
	table   *table
	buckets []bucket
	// lastBucket says where each key's latest row waits.
	lastBucket map[string]int
	key        []byte
}

type bucket struct {
	layout *layout
	rows   [][]any
	places []place
}

func (b *batch) add(ctx context.Context, tx *sql.Tx, item value.Item, at place) error {
	l := b.table.layoutOf(item)
	row, refused := l.row(b.table.db, item)
	if refused != nil {
		b.refuse(at, refused)
		return nil
	}
	i := slices.IndexFunc(b.buckets, func(x bucket) bool { return x.layout == l })
	if i < 0 {
		i, b.buckets = len(b.buckets), append(b.buckets, bucket{layout: l})
	}
	// The first bucket is written first, so only the others' keys can be overtaken.
	if key := b.table.sink.key(); len(key) > 0 && len(b.buckets) > 1 {
		b.key = b.key[:0]
		for _, name := range key {
			val, _ := item.Get(name)
			b.key = append(append(b.key, value.Text(val)...), 0)
		}
		if b.lastBucket[string(b.key)] > i {
			if err := b.flush(ctx, tx); err != nil {
				return err
			}
			i, b.buckets = 0, []bucket{{layout: l}}
		}
		b.lastBucket[string(b.key)] = i
	}
	b.buckets[i].rows = append(b.buckets[i].rows, row)
	b.buckets[i].places = append(b.buckets[i].places, at)
	return nil
}

func (b *batch) flush(ctx context.Context, tx *sql.Tx) error {
	for _, x := range b.buckets {
		err := x.layout.upsert.Write(ctx, tx, x.rows, func(i int, r *sqldb.Refusal) { b.refuse(x.places[i], r) })
		if err != nil {
			return err
		}
	}
	b.buckets = nil
	clear(b.lastBucket)
	return nil
}

func (b *batch) refuse(at place, r *sqldb.Refusal) {
	// Through []rune, bytes that are not UTF-8 become what JSON will store.
	message := "the table " + b.table.sink.table + " refused the item: " + string([]rune(r.Message))
	b.refused = append(b.refused, refusal{Entry: at.entry, Item: at.item, Reason: r.Reason, Message: message})
}
