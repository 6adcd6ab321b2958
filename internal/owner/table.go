package owner

import (
	"context"
	"database/sql"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// Table has a record for each table of a database that belongs to one spec.
const Table = "crawlrun_owners"

// ToTable applies the claim to a table. Of two specs that claim at once, one is refused.
func (c Claim) ToTable(ctx context.Context, db *sqldb.DB, table string) error {
	names := []string{"table_name", "owner"}
	if err := db.Create(ctx, Table, []value.Column{{Name: names[0], Type: "string"}, {Name: names[1], Type: sqldb.Bytes}}, names[:1]); err != nil {
		return err
	}
	return db.Transact(ctx, func(tx *sql.Tx) error {
		// The row comes first, so that there is one to lock.
		if err := db.Upsert(Table, names, names[:1], nil).WriteAll(ctx, tx, [][]any{{table, nil}}); err != nil {
			return err
		}
		var stored []byte
		if err := tx.QueryRowContext(ctx, "SELECT owner FROM "+Table+" WHERE table_name = ?"+db.ForUpdate(), table).Scan(&stored); err != nil {
			return err
		}
		next, err := c.Apply(stored)
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE "+Table+" SET owner = ? WHERE table_name = ?", next, table)
		}
		return err
	})
}
