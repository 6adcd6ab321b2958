package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"crawlrun/internal/value"
)

const (
	epochTable  = "crawlrun_epoch"
	epochFormat = 1
)

// ErrFenced means that another coordinator has taken over the database.
var ErrFenced = errors.New("another coordinator has taken over")

// Fence lets only the latest coordinator of a crawl write to a database.
type Fence struct {
	db    *DB
	name  string
	epoch int64
}

// Fence raises the epoch of name. It waits for the earlier holder's open
// transaction, which a server ends once it has been idle for the lease.
func (db *DB) Fence(ctx context.Context, name string) (*Fence, error) {
	columns := []value.Column{{Name: "name", Type: "string"}, {Name: "format", Type: "int"}, {Name: "epoch", Type: "int"}}
	if err := db.Create(ctx, epochTable, columns, []string{"name"}); err != nil {
		return nil, err
	}
	f := &Fence{db: db, name: name}
	insert := db.Upsert(epochTable, Names(columns), []string{"name"}, nil)
	err := db.Transact(ctx, func(tx *sql.Tx) error {
		err := insert.WriteAll(ctx, tx, [][]any{{name, epochFormat, 0}})
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE "+epochTable+" SET epoch = epoch + 1 WHERE name = ?", name)
		}
		if err == nil {
			f.epoch, err = f.lock(ctx, tx)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("taking over %s: %w", db, err)
	}
	return f, nil
}

// Tx runs work in one transaction, unless the epoch has been raised. No takeover
// can come between the check and the commit. It costs four statements,
// with the one by which the pool checks its connection.
func (f *Fence) Tx(ctx context.Context, work func(*sql.Tx) error) error {
	return f.db.Transact(ctx, func(tx *sql.Tx) error {
		epoch, err := f.lock(ctx, tx)
		if err != nil {
			return err
		}
		if epoch != f.epoch {
			return fmt.Errorf("%s: %w", f.db, ErrFenced)
		}
		return work(tx)
	})
}

// lock reads the epoch and keeps it locked until the transaction ends.
func (f *Fence) lock(ctx context.Context, tx *sql.Tx) (epoch int64, err error) {
	query := "SELECT format, epoch FROM " + epochTable + " WHERE name = ?" + f.db.ForUpdate()
	var format int
	switch err := tx.QueryRowContext(ctx, query, f.name).Scan(&format, &epoch); {
	case errors.Is(err, sql.ErrNoRows):
		return 0, fmt.Errorf("%s: the row of %q in %s was deleted during the run; run again to resume", f.db, f.name, epochTable)
	case err != nil:
		return 0, err
	case format != epochFormat:
		return 0, fmt.Errorf("%s: %s was written by another version of crawlrun; use that version", f.db, epochTable)
	}
	return epoch, nil
}

// Transact runs work in one transaction, with no fence.
func (db *DB) Transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.fenced.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after the commit, or with the connection
	if err = work(tx); err == nil {
		err = tx.Commit()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
