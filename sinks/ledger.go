package sinks

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

const (
	ledgerTable  = "crawlrun_applied"
	ledgerFormat = 1
	// A group's record is split into rows small enough for any server's packet limit.
	partBytes = 64 << 10
)

var ledgerColumns = []value.Column{
	{Name: "crawl", Type: "string"}, {Name: "sink", Type: "string"}, {Name: "seq", Type: "int"}, {Name: "part", Type: "int"},
	{Name: "run", Type: "string"}, {Name: "record", Type: sqldb.Bytes},
}

// ledger keeps a table sink's applied entries in the table's own database, so
// that one transaction stores both them and their rows.
type ledger struct {
	applied
	crawl, sink, run string
	insert           *sqldb.Upsert
	// loaded says that applied is what the database holds.
	loaded bool
	// next is the next group's seq.
	next int64
}

type ledgerRecord struct {
	Format int `json:"format"`
	group
}

func openLedger(ctx context.Context, db *sqldb.DB, sink string, opts Options) (*ledger, error) {
	names := sqldb.Names(ledgerColumns)
	l := &ledger{crawl: opts.Name, sink: sink, run: opts.Run.ID, insert: db.Upsert(ledgerTable, names, nil, nil)}
	return l, db.Create(ctx, ledgerTable, ledgerColumns, names[:4])
}

// load reads this run's records, and deletes those of earlier runs.
func (l *ledger) load(ctx context.Context, tx *sql.Tx) error {
	records, stale, err := l.read(ctx, tx)
	// DELETE also locks neighbouring rows, which other crawls own, so it runs only when needed.
	if err == nil && stale {
		_, err = tx.ExecContext(ctx, "DELETE FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? AND run <> ?", l.crawl, l.sink, l.run)
	}
	if err != nil {
		return err
	}
	l.applied = applied{}
	for _, data := range records {
		var r ledgerRecord
		if err = json.Unmarshal(data, &r); err == nil && r.Format != ledgerFormat {
			err = fmt.Errorf("its format is %d", r.Format)
		}
		if err = cmp.Or(err, r.validate()); err != nil {
			return fmt.Errorf("%s cannot be read: %w; use the crawlrun that began the run, or start over with --fresh", ledgerTable, err)
		}
		l.add(r.group)
	}
	l.loaded = true
	return nil
}

// read joins the parts of this run's records, and reports whether there are others.
func (l *ledger) read(ctx context.Context, tx *sql.Tx) (records [][]byte, stale bool, err error) {
	rows, err := tx.QueryContext(ctx, "SELECT seq, part, run, record FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? ORDER BY seq, part", l.crawl, l.sink)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	l.next = 0
	for rows.Next() {
		var seq, part int64
		var run string
		var data []byte
		if err := rows.Scan(&seq, &part, &run, &data); err != nil {
			return nil, false, err
		}
		switch {
		case run != l.run:
			stale = true
			continue
		case part == 0 || len(records) == 0:
			records = append(records, data)
		default:
			records[len(records)-1] = append(records[len(records)-1], data...)
		}
		l.next = seq + 1
	}
	return records, stale, rows.Err()
}

// record adds a group in its rows' transaction. If that fails, the ledger must be loaded again.
func (l *ledger) record(ctx context.Context, tx *sql.Tx, g group) error {
	if l.trim() {
		_, err := tx.ExecContext(ctx, "DELETE FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? AND seq < ?", l.crawl, l.sink, l.next-int64(len(l.groups)))
		if err != nil {
			return err
		}
		l.dropped = 0
	}
	data, err := json.Marshal(ledgerRecord{ledgerFormat, g})
	if err != nil {
		return err
	}
	var rows [][]any
	for part := range slices.Chunk(data, partBytes) {
		rows = append(rows, []any{l.crawl, l.sink, l.next, len(rows), l.run, part})
	}
	if err := l.insert.WriteAll(ctx, tx, rows); err != nil {
		return fmt.Errorf("%s: %w", ledgerTable, err)
	}
	l.next++
	l.add(g)
	return nil
}
