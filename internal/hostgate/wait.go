package hostgate

import (
	"context"
	"slices"
	"time"

	"crawlrun/internal/store"
)

// A request that has waited for store.Lookahead is parked: it no longer takes up room in its worker.
// A visitor parks enough to keep its place in a host's line, and sends the rest back to its queue.
const parkedPerHost, parkedInAll = 8, 4096

// BusyError turns a request away, as enough of its spec's are waiting for the host.
type BusyError struct {
	// Wait is how long those will last.
	Wait time.Duration
}

func (*BusyError) Error() string { return "other specs are using the host" }

// A waiter gets one pass, or is closed.
type waiter chan *Pass

func (v *visit) await(ctx context.Context, w waiter) (*Pass, error) {
	var long <-chan time.Time
	if v.visitor.spec.OnPark != nil {
		long = time.After(store.Lookahead)
	}
	for parked := false; ; {
		select {
		case pass := <-w:
			if pass == nil {
				return nil, ErrLeft
			}
			pass.Parked = parked
			return pass, nil
		case <-ctx.Done():
			v.withdraw(w)
			return nil, ctx.Err()
		case <-long:
			if busy := v.park(); busy != nil {
				v.withdraw(w)
				return nil, busy
			}
			parked = true
			defer v.unpark() //nolint:gocritic // long fires only once
		}
	}
}

func (v *visit) park() *BusyError {
	h := v.host
	h.gate.mu.Lock()
	defer h.gate.mu.Unlock()
	if v.parked >= parkedPerHost || v.visitor.Parked() >= parkedInAll {
		// A long gap may be lifted at any time, so the wait is kept short.
		return &BusyError{Wait: max(min(max(h.gap*parkedPerHost/2, store.Lookahead), linger), time.Until(h.pausedUntil))}
	}
	v.parked++
	v.visitor.parked.Add(1)
	v.visitor.spec.OnPark()
	return nil
}

func (v *visit) unpark() {
	v.host.gate.mu.Lock()
	defer v.host.gate.mu.Unlock()
	v.parked--
	v.visitor.parked.Add(-1)
}

// withdraw gives up a place in the line, or the pass that has just come for it.
func (v *visit) withdraw(w waiter) {
	v.host.gate.mu.Lock()
	defer v.host.gate.mu.Unlock()
	v.waiters = slices.DeleteFunc(v.waiters, func(other waiter) bool { return other == w })
	if len(w) > 0 {
		v.open--
	}
	v.host.wake()
}
