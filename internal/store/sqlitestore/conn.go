package sqlitestore

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"iter"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// conn is a connection with its prepared statements. It talks to the driver
// itself, since database/sql would cost about as much as the statements do.
//
// The first error sticks: later statements do nothing and find nothing, until
// the transaction is rolled back.
type conn struct {
	raw        driver.Conn
	statements map[string]statement
	args       []driver.NamedValue
	err        error
}

type statement interface {
	driver.StmtExecContext
	driver.StmtQueryContext
	io.Closer
}

func connect(path string) (*conn, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw"}
	raw, err := new(sqlite.Driver).Open(address.String())
	return &conn{raw: raw, statements: map[string]statement{}}, err
}

func (c *conn) close() error {
	var err error
	for _, s := range c.statements {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, c.raw.Close())
}

// bind returns the statement for query, or nil after an error, and sets c.args.
func (c *conn) bind(query string, args []any) statement {
	if c.err != nil {
		return nil
	}
	s := c.statements[query]
	if s == nil {
		var prepared driver.Stmt
		if prepared, c.err = c.raw.Prepare(query); c.err != nil {
			return nil
		}
		s = prepared.(statement)
		c.statements[query] = s
	}
	c.args = c.args[:0]
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			arg = int64(n)
		}
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	return s
}

// exec returns the number of rows changed.
func (c *conn) exec(query string, args ...any) (changed int64) {
	s := c.bind(query, args)
	if s == nil {
		return 0
	}
	var result driver.Result
	if result, c.err = s.ExecContext(context.Background(), c.args); c.err == nil {
		changed, c.err = result.RowsAffected()
	}
	return changed
}

// query yields rows. The loop's body must not change the tables being read.
func (c *conn) query(query string, args ...any) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		s := c.bind(query, args)
		if s == nil {
			return
		}
		var rows driver.Rows
		if rows, c.err = s.QueryContext(context.Background(), c.args); c.err != nil {
			return
		}
		defer rows.Close()
		r := row{values: make([]driver.Value, len(rows.Columns()))}
		for c.err == nil {
			r.column = 0
			if err := rows.Next(r.values); err != nil {
				if !errors.Is(err, io.EOF) {
					c.err = err
				}
				return
			}
			if !yield(&r) {
				return
			}
		}
	}
}

// number returns the one value of a query, or 0 if there is none.
func (c *conn) number(query string, args ...any) int64 {
	for r := range c.query(query, args...) {
		return r.int64()
	}
	return 0
}

// row gives its columns one after another. NULL is the zero value.
type row struct {
	values []driver.Value
	column int
}

func next[T any](r *row) T {
	v, _ := r.values[r.column].(T)
	r.column++
	return v
}

func (r *row) int64() int64 { return next[int64](r) }
func (r *row) int() int     { return int(r.int64()) }
func (r *row) bool() bool   { return r.int64() != 0 }
func (r *row) text() string { return next[string](r) }
func (r *row) blob() []byte { return next[[]byte](r) }

// bulkSizes are the numbers of rows that one INSERT takes, largest first.
var bulkSizes = [...]int{32, 4, 1}

// bulk gathers rows for one table, to insert many with each statement.
type bulk struct {
	columns int
	inserts [len(bulkSizes)]string
	values  []any
}

func newBulk(table string, columns int) bulk {
	b := bulk{columns: columns}
	tuple := "(?" + strings.Repeat(",?", columns-1) + ")"
	for i, size := range bulkSizes {
		// OR FAIL spares SQLite a journal for the statement.
		b.inserts[i] = "INSERT OR FAIL INTO " + table + " VALUES " + tuple + strings.Repeat(","+tuple, size-1)
	}
	return b
}

func (b *bulk) add(c *conn, values ...any) {
	if b.values = append(b.values, values...); len(b.values) == bulkSizes[0]*b.columns {
		b.flush(c)
	}
}

func (b *bulk) flush(c *conn) {
	rest := b.values
	for i, size := range bulkSizes {
		for n := size * b.columns; len(rest) >= n; rest = rest[n:] {
			c.exec(b.inserts[i], rest[:n]...)
		}
	}
	b.values = b.values[:0]
}
