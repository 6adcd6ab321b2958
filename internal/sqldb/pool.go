package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// poolSize lets six processes share a PostgreSQL with its default of 100 connections.
	poolSize = 16
	// idleLimit is how long an unused connection is kept.
	idleLimit = 30 * time.Second
)

// errPoolBusy counts as a crowded server.
var errPoolBusy = errors.New("the other specs of this process are using all its connections to that server")

// A pool bounds the connections to one server, and lends them first come, first served. database/sql
// cannot: its pools each hold one kind of session, and let any caller have any connection.
type pool struct {
	size int
	// Each loan takes one of all. Users' SQL may run for long, so it gets only half of them, and a
	// file has one writer, so that the others wait in line and do not poll its lock until they time out.
	all, userSQL, writer *semaphore.Weighted

	mu   sync.Mutex
	lent int
	// idle has the longest unused first.
	idle []*conn
}

func newPool(size int) *pool {
	return &pool{size: size, all: semaphore.NewWeighted(int64(size)), userSQL: semaphore.NewWeighted(int64(size+1) / 2), writer: semaphore.NewWeighted(1)}
}

// driverConn is what database/sql looks for in a connection, and every driver has.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

// A conn is an open connection.
type conn struct {
	driverConn
	// key is that of its sessions. owner, if set, is the only one that may use it again.
	key    string
	owner  *borrower
	expiry *time.Timer
}

func anyConn(*conn) bool { return true }

// acquire waits for each semaphore in turn.
func acquire(ctx context.Context, needs []*semaphore.Weighted) (release func(), err error) {
	releaseAll := func(held []*semaphore.Weighted) {
		for _, s := range held {
			s.Release(1)
		}
	}
	for i, s := range needs {
		if s.TryAcquire(1) {
			continue
		}
		if err := s.Acquire(ctx, 1); err != nil {
			releaseAll(needs[:i])
			if errors.Is(err, context.DeadlineExceeded) {
				err = errPoolBusy
			}
			return nil, err
		}
	}
	return func() { releaseAll(needs) }, nil
}

// take gives an idle connection that passes its check, or else a new one. The caller holds one of p.all.
func (p *pool) take(ctx context.Context, b *borrower) (*conn, error) {
	p.mu.Lock()
	p.lent++
	p.mu.Unlock()
	for c := p.takeIdle(b); c != nil; c = p.takeIdle(b) {
		if c.ResetSession(ctx) == nil {
			return c, nil
		}
		_ = c.Close() // it is of no more use
		if ctx.Err() != nil {
			break
		}
	}
	raw, err := b.connector.Connect(ctx)
	if Crowded(err) {
		// Processes that wait for a crowded server must let go, or each could hold what another needs.
		p.closeIdle(anyConn)
	}
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lent--
		return nil, err
	}
	return &conn{driverConn: raw.(driverConn), key: b.key}, nil
}

// takeIdle prefers b's own connections. If none will do, it makes room for a new one.
func (p *pool) takeIdle(b *borrower) *conn {
	p.mu.Lock()
	for _, owner := range []*borrower{b, nil} {
		for i, c := range slices.Backward(p.idle) {
			if c.owner == owner && c.key == b.key {
				p.remove(i)
				p.mu.Unlock()
				return c
			}
		}
	}
	var oldest *conn
	if p.lent+len(p.idle) > p.size {
		oldest = p.remove(0)
	}
	p.mu.Unlock()
	if oldest != nil {
		_ = oldest.Close() // it was idle
	}
	return nil
}

func (p *pool) remove(i int) *conn {
	c := p.idle[i]
	c.expiry.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return c
}

// put takes back what b has borrowed.
func (p *pool) put(c *conn, b *borrower) error {
	p.mu.Lock()
	p.lent--
	keep := c.IsValid() && !b.closed.Load()
	if keep {
		p.idle = append(p.idle, c)
		c.expiry = time.AfterFunc(b.idleLimit, func() { p.closeIdle(func(idle *conn) bool { return idle == c }) })
	}
	p.mu.Unlock()
	if keep {
		return nil
	}
	return c.Close()
}

func (p *pool) closeIdle(which func(*conn) bool) {
	var closing []*conn
	p.mu.Lock()
	for i := len(p.idle) - 1; i >= 0; i-- {
		if which(p.idle[i]) {
			closing = append(closing, p.remove(i))
		}
	}
	p.mu.Unlock()
	for _, c := range closing {
		_ = c.Close() // it was idle
	}
}

// CloseIdle closes the connections to the database's server that are not in use.
func (db *DB) CloseIdle() { db.pool.closeIdle(anyConn) }
