package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// sessions is a kind of connection.
type sessions struct {
	connector driver.Connector
	// key is the same for kinds whose connections can stand in for one another.
	key string
	// private connections serve only the DB that opened them, and end with it.
	private bool
	// oneWriter says that they write to a file, which takes one writer at a time.
	oneWriter bool
	// idleLimit, if not zero, lowers the pool's.
	idleLimit time.Duration
}

type userSQLKey struct{}

// UserSQL marks a query or transaction as one that runs a user's statement. That may
// leave variables, settings, locks or temporary tables in its session, so from then
// on the connection serves only the same DB.
func UserSQL(ctx context.Context) context.Context { return context.WithValue(ctx, userSQLKey{}, true) }

// open gives a sql.DB that keeps no connection itself, and borrows one for each query or transaction.
func (p *pool) open(s sessions) *sql.DB {
	s.idleLimit = min(cmp.Or(s.idleLimit, idleLimit), idleLimit)
	db := sql.OpenDB(&borrower{sessions: s, pool: p})
	db.SetMaxIdleConns(0)
	return db
}

// A borrower is the driver.Connector of one sql.DB.
type borrower struct {
	sessions
	pool   *pool
	closed atomic.Bool
}

func (b *borrower) Driver() driver.Driver { return b.connector.Driver() }

func (b *borrower) Connect(ctx context.Context) (driver.Conn, error) {
	var needs []*semaphore.Weighted
	isUsers := ctx.Value(userSQLKey{}) != nil
	if isUsers {
		needs = append(needs, b.pool.userSQL)
	}
	if b.oneWriter {
		needs = append(needs, b.pool.writer)
	}
	release, err := acquire(ctx, append(needs, b.pool.all))
	if err != nil {
		return nil, err
	}
	c, err := b.pool.take(ctx, b)
	if err != nil {
		release()
		return nil, err
	}
	if isUsers || b.private {
		c.owner = b
	}
	return loan{c, b, release}, nil
}

// Close is called when the sql.DB closes.
func (b *borrower) Close() error {
	b.closed.Store(true)
	b.pool.closeIdle(func(c *conn) bool { return c.owner == b })
	return nil
}

// A loan is a connection that Close gives back to its pool.
type loan struct {
	*conn
	to      *borrower
	release func()
}

func (l loan) Close() error {
	defer l.release()
	return l.to.pool.put(l.conn, l.to)
}

func (l loan) CheckNamedValue(arg *driver.NamedValue) error {
	if checker, ok := l.driverConn.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(arg)
	}
	return driver.ErrSkip
}
