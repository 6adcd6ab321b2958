package sinks

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

const (
	ledgerTable  = "crawlrun_applied"
	ledgerFormat = 1
	// A group's record is split into parts that any server's packet holds.
	partBytes = 64 << 10
)

var ledgerColumns = []value.Column{
	{Name: "crawl", Type: "string"}, {Name: "sink", Type: "string"}, {Name: "seq", Type: "int"}, {Name: "part", Type: "int"},
	{Name: "run", Type: "string"}, {Name: "record", Type: sqldb.Bytes},
}

// ledger keeps a table sink's applied entries in the table's own database.
type ledger struct {
	applied
	crawl, name, run string
	insert           *sqldb.Upsert

	// loaded says that applied is what the database holds.
	loaded bool
	// next numbers the next group. forgotten counts those trimmed, but not yet deleted.
	next      int64
	forgotten int
}

// ledgerRecord is the stored form of a group.
type ledgerRecord struct {
	Format  int       `json:"format"`
	Entries []byte    `json:"entries"`
	Refused []refusal `json:"refused,omitempty"`
}

func openLedger(ctx context.Context, db *sqldb.DB, s *sink, opts Options) (*ledger, error) {
	names := columnNames(ledgerColumns)
	l := &ledger{crawl: opts.Name, name: s.name, run: opts.Run.ID, insert: db.Upsert(ledgerTable, names, nil, nil)}
	return l, db.Create(ctx, ledgerTable, ledgerColumns, names[:4])
}

// load reads this run's records, and deletes those of earlier runs.
func (l *ledger) load(ctx context.Context, tx *sql.Tx) error {
	// DELETE would also lock other crawls' neighbouring rows, so it runs only when needed.
	records, stale, err := l.read(ctx, tx)
	if err != nil {
		return err
	}
	if stale {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? AND run <> ?", l.crawl, l.name, l.run); err != nil {
			return err
		}
	}
	l.applied, l.forgotten = applied{}, 0
	for _, data := range records {
		g, err := decodeGroup(data)
		if err != nil {
			return fmt.Errorf("%s cannot be read: %w; use the crawlrun that began the run, or start over with --fresh", ledgerTable, err)
		}
		l.add(g)
	}
	l.loaded = true
	return nil
}

func (l *ledger) read(ctx context.Context, tx *sql.Tx) (records [][]byte, stale bool, err error) {
	rows, err := tx.QueryContext(ctx, "SELECT seq, part, run, record FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? ORDER BY seq, part", l.crawl, l.name)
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

func decodeGroup(data []byte) (group, error) {
	var r ledgerRecord
	if err := json.Unmarshal(data, &r); err != nil {
		return group{}, err
	}
	if r.Format != ledgerFormat {
		return group{}, fmt.Errorf("its format is %d", r.Format)
	}
	ids, err := unpackIDs(r.Entries)
	if err == nil && slices.ContainsFunc(r.Refused, func(x refusal) bool { return x.Entry < 0 || x.Entry >= len(ids) }) {
		err = errors.New("a rejection is of no entry")
	}
	return group{ids: ids, refused: r.Refused}, err
}

// record adds a group in its rows' transaction. If that fails, the ledger must be loaded again.
func (l *ledger) record(ctx context.Context, tx *sql.Tx, g group) error {
	if l.forgotten += l.trim(); l.forgotten >= compactAfter {
		_, err := tx.ExecContext(ctx, "DELETE FROM "+ledgerTable+" WHERE crawl = ? AND sink = ? AND seq < ?", l.crawl, l.name, l.next-int64(len(l.groups)))
		if err != nil {
			return err
		}
		l.forgotten = 0
	}
	data, err := json.Marshal(ledgerRecord{Format: ledgerFormat, Entries: packIDs(g.ids), Refused: g.refused})
	if err != nil {
		return err
	}
	var rows [][]any
	for part := range slices.Chunk(data, partBytes) {
		rows = append(rows, []any{l.crawl, l.name, l.next, len(rows), l.run, part})
	}
	var refused error
	err = l.insert.Write(ctx, tx, rows, func(_ int, r *sqldb.Refusal) { refused = fmt.Errorf("%s: %w", ledgerTable, r) })
	if err := errors.Join(err, refused); err != nil {
		return err
	}
	l.next++
	l.add(g)
	return nil
}
