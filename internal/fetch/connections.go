package fetch

import (
	"context"
	"maps"
	"net"
	"slices"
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

// MostOpen is how many requests a process may have open, and still have files for all else.
func MostOpen() int { return openFileLimit() / 4 }

// connLimit bounds the open connections of all pools together. MaxIdleConns cannot: it closes none that speak HTTP/2.
type connLimit struct {
	open, most atomic.Int64

	mu sync.Mutex
	// networks has the concurrency of each.
	networks map[*network]int
}

func newConnLimit() *connLimit { return &connLimit{networks: map[*network]int{}} }

// set gives a network room for this many requests at once. Zero takes it out.
func (l *connLimit) set(n *network, concurrency int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.networks[n] = concurrency; concurrency == 0 {
		delete(l.networks, n)
	}
	largest, sum := 0, 0
	for _, c := range l.networks {
		largest, sum = max(largest, c), sum+c
	}
	// The margin is for the connections in use, and for dials whose requests found another.
	l.most.Store(int64(idleConns(largest) + max(2*largest, min(2*sum, idleConns(0)))))
}

// closeIdle is called when a new connection would be one too many.
func (l *connLimit) closeIdle() {
	l.mu.Lock()
	networks := slices.Collect(maps.Keys(l.networks))
	l.mu.Unlock()
	for _, n := range networks {
		n.closeIdle()
	}
}

func (l *connLimit) counting(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if l.open.Load() >= l.most.Load() {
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
