package fetch

import (
	"context"
	"net"
	"sync"
	"sync/atomic"

	"crawlrun/internal/memory"
)

const (
	maxIdleConns = 2048
	// memoryPerIdleConn keeps idle connections, with their buffers and goroutines, to about a fifth of the memory.
	memoryPerIdleConn = 384 << 10
)

// idleConns is how many connections to keep for reuse. A broad crawl takes its hosts in turn, so
// a pool that is smaller than their number has closed each connection by the time that it is wanted.
func idleConns(concurrency int) int {
	return max(2*concurrency+64, min(maxIdleConns, openFileLimit()/4, int(memory.Limit()/memoryPerIdleConn)))
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// connLimit bounds the open connections of all pools together. MaxIdleConns cannot: it closes none that speak HTTP/2.
type connLimit struct {
	open atomic.Int64
	most int64
	// closeIdle is called when a new connection would be one too many.
	closeIdle func()
}

func (l *connLimit) counting(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if l.open.Load() >= l.most {
			l.closeIdle()
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		l.open.Add(1)
		return &countedConn{conn, sync.OnceFunc(func() { l.open.Add(-1) })}, nil
	}
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}
