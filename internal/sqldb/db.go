// Package sqldb connects to the user's MySQL, MariaDB or SQLite database, and
// holds most of what differs between them.
//
// Sessions are strict: a value that does not fit is an error. Integers and
// decimals keep their value both ways. Datetimes are written and read as wall
// time in the database's own zone, so they agree with its NOW() whatever the
// runner's zone; SQLite's zone is UTC. RowsAffected counts the rows that
// matched, changed or not. No error holds a password.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Dialect is a kind of database.
type Dialect int

// The dialects. MySQL covers MariaDB.
const (
	SQLite Dialect = iota
	MySQL
)

// Options tunes a connection.
type Options struct {
	// Lease is how long a fenced transaction may lie idle before the server
	// ends it. Zero is 30 seconds.
	Lease time.Duration
	// Existing refuses a SQLite file that is not there, in place of creating it.
	Existing bool
}

// DB is a pool of connections to one database.
type DB struct {
	*sql.DB
	Dialect Dialect
	// Zone is the database's own time zone.
	Zone *time.Location
	// MaxBytes and MaxArgs bound one statement with its arguments.
	MaxBytes, MaxArgs int

	label string
	// fenced serves Fence. On MySQL its sessions end with the lease.
	fenced  *sql.DB
	mariaDB bool
}

// Querier is a DB or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open connects, and fails at once if it cannot. Paths in url are relative to
// baseDir. A missing SQLite file is created.
func Open(ctx context.Context, url, baseDir string, opts Options) (*DB, error) {
	at, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if at.dialect == SQLite {
		path := resolve(baseDir, at.path)
		if _, err := os.Stat(path); opts.Existing && err != nil {
			return nil, fmt.Errorf("cannot open the database: %w", err)
		}
		return openSQLite(ctx, path)
	}
	if opts.Lease == 0 {
		opts.Lease = 30 * time.Second
	}
	return openMySQL(ctx, at, baseDir, opts.Lease)
}

// Close closes every connection.
func (db *DB) Close() error { return errors.Join(db.fenced.Close(), db.DB.Close()) }

// String names the database for messages, without credentials.
func (db *DB) String() string { return db.label }

// Quote makes name one identifier, whatever it holds. SQLite takes backticks
// too, and unlike double quotes never reads them as a string.
func (db *DB) Quote(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Now reads the database's clock, in its zone.
func (db *DB) Now(ctx context.Context) (time.Time, error) {
	if db.Dialect == SQLite {
		return time.Now().UTC(), nil
	}
	var micros int64
	err := db.QueryRowContext(ctx, "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))").Scan(&micros)
	return time.UnixMicro(micros).In(db.Zone), err
}

// Placeholders returns n question marks with commas between.
func Placeholders(n int) string { return strings.TrimSuffix(strings.Repeat("?,", n), ",") }

// each runs a query, and calls row with every row scanned into dest.
func each(ctx context.Context, q Querier, query string, args, dest []any, row func()) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}
