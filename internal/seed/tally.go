package seed

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"

	_ "modernc.org/sqlite" // holds what outgrows memory

	"crawlrun/internal/dedup"
)

// tallyInMemory is how many distinct rows a tally counts before it uses the disk.
const tallyInMemory = 100_000

// tally names rows whatever their order: by what a row holds, and by how many
// rows like it came before.
type tally struct {
	entry  []byte
	memory map[dedup.Key]uint64
	disk   *sql.DB
	tx     *sql.Tx
	upsert *sql.Stmt
}

func newTally(entry int) *tally {
	return &tally{entry: binary.AppendUvarint(nil, uint64(entry)), memory: map[dedup.Key]uint64{}}
}

// name gives the RowKey of a row, and says whether it is the first of its kind.
func (t *tally) name(content []byte) (once dedup.Key, first bool, err error) {
	n, err := t.count(dedup.Of(content))
	if err != nil {
		return dedup.Key{}, false, fmt.Errorf("keeping count of start rows in a temporary file: %w", err)
	}
	return dedup.Of(t.entry, content, binary.AppendUvarint(nil, n)), n == 1, nil
}

func (t *tally) count(key dedup.Key) (n uint64, err error) {
	if n = t.memory[key]; n > 0 || len(t.memory) < tallyInMemory {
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
func (t *tally) openDisk() (err error) {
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

func (t *tally) Close() (err error) {
	if t.tx != nil {
		err = t.tx.Rollback()
	}
	if t.disk != nil {
		err = errors.Join(err, t.disk.Close())
	}
	return err
}
