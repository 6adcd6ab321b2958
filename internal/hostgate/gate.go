// Package hostgate keeps several specs together within the strictest limits that
// any of them has for a host. Each spec's store has applied its own limits already.
//
// Invariants:
//   - A spec's limits count for a host only from its first request there until
//     shortly after its next could have begun, and never after it has left.
//   - Starts go round the waiting visitors in turn.
//   - The rules are in state, and nowhere else. With a board, processes pass one state
//     among them by compare-and-swap. While the board fails, each keeps to the limits alone.
package hostgate

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/internal/store"
)

// ErrLeft says that the visitor has left.
var ErrLeft = errors.New("the spec has stopped")

// Gate is the hosts of one process. It is safe for concurrent use.
type Gate struct {
	// lifetime bounds the calls to boards.
	lifetime context.Context
	end      context.CancelFunc

	mu     sync.Mutex
	hosts  map[string]*host
	closed bool
	warned time.Time
	// syncing counts the hosts that are being brought up to date.
	syncing sync.WaitGroup
}

// New starts nothing.
func New() *Gate {
	lifetime, end := context.WithCancel(context.Background())
	return &Gate{lifetime: lifetime, end: end, hosts: map[string]*host{}}
}

// Close gives the boards a second to be told who has left. g may be nil.
func (g *Gate) Close() {
	if g == nil {
		return
	}
	g.mu.Lock()
	g.closed = true
	for _, h := range g.hosts {
		h.timer.Stop()
	}
	g.mu.Unlock()
	defer g.end()
	defer time.AfterFunc(time.Second, g.end).Stop()
	g.syncing.Wait()
}

// Spec says who visits.
type Spec struct {
	// Name is the same in each process that runs the spec.
	Name string
	// Board, if set, is shared with other processes. A host uses the first that it is offered.
	Board store.HostBoard
	Log   *slog.Logger
	// OnPark, if set, is called when Parked has grown. It must not block. Without it, no request is parked or turned away.
	OnPark func()
}

// A Visitor is one run of a spec in this process. A nil Visitor never waits.
type Visitor struct {
	gate   *Gate
	id     string
	spec   Spec
	parked atomic.Int64
	// The gate's lock guards these.
	visits map[*host]*visit
	left   bool
}

// Join gives nil if g is nil.
func (g *Gate) Join(spec Spec) *Visitor {
	if g == nil {
		return nil
	}
	return &Visitor{gate: g, id: rand.Text()[:12], spec: spec, visits: map[*host]*visit{}}
}

// Parked counts the requests that are in for a long wait.
func (v *Visitor) Parked() int {
	if v == nil {
		return 0
	}
	return int(v.parked.Load())
}

// Leave ends the visitor's waits, and lifts its limits once its open requests have ended. It may be called again.
func (v *Visitor) Leave() {
	if v == nil {
		return
	}
	v.gate.mu.Lock()
	defer v.gate.mu.Unlock()
	if v.left {
		return
	}
	v.left = true
	for h, visit := range v.visits {
		for _, w := range visit.waiters {
			close(w)
		}
		visit.waiters = nil
		h.wake()
	}
}

// Enter waits until a request may be sent to a host. limits are the spec's for that host. Unless
// there is an error, which is ErrLeft, a *BusyError or that of ctx, the caller must call Done.
func (v *Visitor) Enter(ctx context.Context, name string, limits store.Limits) (*Pass, error) {
	if v == nil {
		return nil, nil
	}
	g := v.gate
	g.mu.Lock()
	if v.left {
		g.mu.Unlock()
		return nil, ErrLeft
	}
	h := g.hosts[name]
	if h == nil {
		h = newHost(g, strings.Clone(name))
		g.hosts[h.name] = h
	}
	visit, now := h.visitOf(v), time.Now()
	visit.limits, visit.active = limits, now
	if h.isQuiet(now) && limits.Gap == 0 && limits.Jitter == 0 {
		defer g.mu.Unlock()
		visit.open, h.last = visit.open+1, now
		return &Pass{visit: visit, start: now}, nil
	}
	w := make(waiter, 1)
	visit.waiters = append(visit.waiters, w)
	h.wake()
	g.mu.Unlock()

	pass, err := visit.await(ctx, w)
	if err != nil {
		return nil, err
	}
	if wait := time.Until(pass.start); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			pass.Done()
			return nil, ctx.Err()
		}
	}
	return pass, nil
}
