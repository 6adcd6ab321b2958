package seed

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"

	_ "modernc.org/sqlite" // holds the counts that do not fit in memory

	"crawlrun/internal/dedup"
)

// rowKeysInMemory is how many distinct rows are counted in memory. Further ones are counted on disk.
const rowKeysInMemory = 100_000

// rowKeys gives each row a key that does not depend on the order of the rows: a hash
// of its content and of the number of identical rows before it.
type rowKeys struct {
	entry  int
	memory map[dedup.Key]uint64
	disk   *sql.DB
	tx     *sql.Tx
	upsert *sql.Stmt
}

func newRowKeys(entry int) *rowKeys {
	return &rowKeys{entry: entry, memory: map[dedup.Key]uint64{}}
}

// keyOf returns the RowKey of a row, and whether it is the first row with this content.
func (t *rowKeys) keyOf(content []byte) (key dedup.Key, first bool, err error) {
	n, err := t.count(dedup.Of(content))
	if err != nil {
		return dedup.Key{}, false, fmt.Errorf("keeping count of start rows in a temporary file: %w", err)
	}
	return rowKey(t.entry, content, n), n == 1, nil
}

// rowKey is the key of a start entry's nth row with this content, from 1.
func rowKey(entry int, content []byte, n uint64) dedup.Key {
	return dedup.Of(binary.AppendUvarint(nil, uint64(entry)), content, binary.AppendUvarint(nil, n))
}

func (t *rowKeys) count(key dedup.Key) (n uint64, err error) {
	if n = t.memory[key]; n > 0 || len(t.memory) < rowKeysInMemory {
		t.memory[key] = n + 1
		return n + 1, nil
	}
	if t.disk == nil {
		if err := t.openDisk(); err != nil {
			return 0, err
		}
	}
	err = t.upsert.QueryRow(key[:]).Scan(&n)
	return n, err
}

// openDisk opens a database with no name, which SQLite deletes even after a
// kill. It is never committed.
func (t *rowKeys) openDisk() (err error) {
	if t.disk, err = sql.Open("sqlite", ""); err != nil {
		return err
	}
	if t.tx, err = t.disk.Begin(); err != nil {
		return err
	}
	if _, err = t.tx.Exec(`pragma cache_size = -16000; create table tally (key blob primary key, n int) without rowid`); err != nil {
		return err
	}
	t.upsert, err = t.tx.Prepare(`insert into tally values (?, 1) on conflict do update set n = n + 1 returning n`)
	return err
}

func (t *rowKeys) Close() (err error) {
	if t.tx != nil {
		err = t.tx.Rollback()
	}
	if t.disk != nil {
		err = errors.Join(err, t.disk.Close())
	}
	return err
}
