package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// SQLite's limits as it is compiled by default.
const (
	sqliteMaxBytes = 1_000_000_000
	sqliteMaxArgs  = 32766
)

func openSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "foreign_keys(ON)"},
	}
	// The journal mode is stored in the file, so a user's own database keeps its own.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		options.Add("_pragma", "journal_mode(WAL)")
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, fmt.Errorf("cannot create the database %s: %w", path, err)
		}
	}
	name := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	pool, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	if err := firstRead(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return &DB{DB: pool, fenced: pool, Dialect: SQLite, Zone: time.UTC, MaxBytes: sqliteMaxBytes, MaxArgs: sqliteMaxArgs, label: path}, nil
}

// firstRead waits for others who are creating the file. SQLite does not apply
// busy_timeout to the change of journal mode.
func firstRead(ctx context.Context, pool *sql.DB) error {
	for patience := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		_, err := pool.ExecContext(ctx, "SELECT count(*) FROM sqlite_schema")
		if !Transient(err) || time.Now().After(patience) {
			return err
		}
	}
}
