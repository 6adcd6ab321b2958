// Package sqldb connects to the user's SQL database, and keeps what differs
// between kinds of database behind Dialect.
//
// Sessions are strict: a value that does not fit is an error. Integers and
// decimals keep their value both ways. Datetimes are written and read as wall
// time in the database's own zone, so they agree with its NOW() whatever the
// runner's zone; SQLite's zone is UTC, and a timestamptz gets the exact instant.
// A time in value.NoZone is written as it is. Reads go to the server that takes
// the writes, even after a switchover. Connections are few: see Pools.
// RowsAffected counts the rows that matched, changed or not. No error holds a password.
package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// connectLimit is how long a server of any kind has to accept a connection, and answer on it.
const connectLimit = 15 * time.Second

// Options tunes a connection.
type Options struct {
	// Lease is how long a fenced transaction may lie idle before the server
	// ends it. Zero is 30 seconds.
	Lease time.Duration
	// Existing refuses a SQLite file that is not there, in place of creating it.
	Existing bool
	// OnlyReads accepts a server that is read-only.
	OnlyReads bool
	// Pools lends the connections. Nil gives the DB its own.
	Pools *Pools
}

// DB is one user's way into a database. It holds a connection only during a query or transaction.
type DB struct {
	*sql.DB
	Dialect Dialect
	// Zone is the database's own time zone.
	Zone Zone
	// MaxBytes and MaxArgs bound one statement with its arguments.
	MaxBytes, MaxArgs int
	// Folder holds the database's file. It is empty for a server.
	Folder string

	label, serverVersion string
	// fenced serves Fence. A server ends its sessions once they are idle for the lease.
	fenced *sql.DB
	// sessions gives the kinds of connection for DB and for fenced.
	sessions func(lease time.Duration) (plain, fenced sessions, err error)
	pool     *pool
	// ownsPool says that no other DB uses pool.
	ownsPool bool
}

// Querier is a DB or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open connects, and fails at once if it cannot. Paths in url are relative to
// baseDir. A missing SQLite file is created.
func Open(ctx context.Context, url, baseDir string, opts Options) (*DB, error) {
	at, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	opts.Lease = cmp.Or(opts.Lease, 30*time.Second)
	db, err := cmp.Or(opts.Pools, new(Pools)).target(at, baseDir, opts.OnlyReads).open(ctx, at, baseDir, opts)
	if err == nil {
		db.ownsPool = opts.Pools == nil
	}
	return db, err
}

// Close closes the connections that no other DB can use.
func (db *DB) Close() error {
	if db.ownsPool {
		defer db.CloseIdle()
	}
	return errors.Join(db.fenced.Close(), db.DB.Close())
}

// String names the database for messages, without credentials.
func (db *DB) String() string { return db.label }

// Quote makes name one identifier, whatever it holds.
func (db *DB) Quote(name string) string {
	q := db.Dialect.syntax().quote
	return q + strings.ReplaceAll(name, q, q+q) + q
}

// QuoteTable is Quote for a table. Where there are schemas, a dot ends the name of one.
func (db *DB) QuoteTable(name string) string {
	if schema, table, ok := strings.Cut(name, "."); ok && db.Dialect.syntax().schemas {
		return db.Quote(schema) + "." + db.Quote(table)
	}
	return db.Quote(name)
}

// Verbatim prepares SQL that a user wrote for a statement that has placeholders, so that a ? in it stays an operator.
func (db *DB) Verbatim(text string) string {
	return strings.ReplaceAll(text, "?", cmp.Or(db.Dialect.syntax().questionMark, "?"))
}

// CaseEnd ends a CASE whose results are arguments for a column, so that they take its type.
func (db *DB) CaseEnd(column string) string {
	if db.Dialect.syntax().strictTypes {
		return " ELSE " + db.Quote(column) + " END"
	}
	return " END"
}

// SafeTable describes, for messages, the kind of table that is Transactional.
func (db *DB) SafeTable() string { return db.Dialect.syntax().safeTable }

// TooLarge says that something of this many bytes does not fit in a statement that has room for fewer.
func (db *DB) TooLarge(size, room int) string {
	return fmt.Sprintf("the row takes %d bytes and the server accepts %d%s", size, room, db.Dialect.syntax().sizeAdvice)
}

// ForUpdate ends a SELECT that must keep its rows locked until the commit.
func (db *DB) ForUpdate() string { return db.Dialect.syntax().forUpdate }

// AsText is SQL for a column's value as the database prints it.
func (db *DB) AsText(column string) string {
	return fmt.Sprintf(db.Dialect.syntax().asText, db.Quote(column))
}

// Now reads the database's clock, in its zone.
func (db *DB) Now(ctx context.Context) (time.Time, error) {
	var micros int64
	err := db.QueryRowContext(ctx, db.Dialect.syntax().now).Scan(&micros)
	return db.Zone.In(time.UnixMicro(micros)), err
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
