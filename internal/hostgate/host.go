package hostgate

import (
	"time"

	"crawlrun/internal/store"
)

const (
	// pollEvery is how often a process asks whether another has ended a request that it waits for.
	pollEvery = 15 * time.Millisecond
	// quietFor is how long a spec that has a host to itself, and no gap, sends without asking.
	quietFor = 100 * time.Millisecond
)

// A host is this process's part in one host's state. The gate's lock guards all but ledger.
type host struct {
	gate   *Gate
	name   string
	board  store.HostBoard
	visits map[*Visitor]*visit
	// last and pausedUntil are the latest that are known here, so they outlast a board's failure.
	last, pausedUntil time.Time
	gap               time.Duration
	quietUntil        time.Time

	// At most one goroutine runs sync, and owns ledger. changed tells it to go round again.
	syncing, changed bool
	timer            *time.Timer
	ledger           ledger
}

// A visit is one visitor's requests to one host.
type visit struct {
	host         *host
	visitor      *Visitor
	limits       store.Limits
	waiters      []waiter
	open, parked int
	// active is when a request last came or ended.
	active time.Time
}

func newHost(g *Gate, name string) *host {
	h := &host{gate: g, name: name, visits: map[*Visitor]*visit{}}
	h.timer = time.AfterFunc(linger, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		h.wake()
	})
	return h
}

func (h *host) visitOf(v *Visitor) *visit {
	if h.visits[v] == nil {
		h.visits[v] = &visit{host: h, visitor: v}
		v.visits[h], h.quietUntil = h.visits[v], time.Time{}
	}
	if h.board == nil {
		h.board = v.spec.Board
	}
	return h.visits[v]
}

func (h *host) isQuiet(now time.Time) bool { return now.Before(h.quietUntil) }

// wake has the state brought up to date. Changes that come meanwhile share the next round trip.
func (h *host) wake() {
	h.changed, h.quietUntil = true, time.Time{}
	if !h.syncing && !h.gate.closed {
		h.syncing = true
		h.gate.syncing.Go(h.sync)
	}
}

func (h *host) sync() {
	g := h.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	for h.changed {
		h.changed = false
		r, board := h.report(time.Now()), h.board
		if len(r.visits) == 0 && time.Since(h.last) > linger && time.Now().After(h.pausedUntil) {
			h.timer.Stop()
			if g.hosts[h.name] == h {
				delete(g.hosts, h.name)
			}
			break
		}
		g.mu.Unlock()
		starts, err := h.ledger.update(g.lifetime, board, h.name, r)
		g.mu.Lock()
		if err != nil {
			h.warn(err)
		}
		if next := h.handOut(starts); !g.closed {
			h.timer.Reset(next)
		}
	}
	h.syncing = false
}

func (v *visit) busy() bool { return v.open > 0 || len(v.waiters) > 0 }

// until is when the visit's limits lapse, unless it has another request.
func (v *visit) until(now time.Time) time.Time {
	switch {
	case v.busy():
		return now.Add(silentLimit)
	case v.visitor.left:
		return time.Time{}
	}
	return v.active.Add(v.limits.Gap + v.limits.Jitter + linger)
}

// report also drops the visits that are over, which it names for the last time.
func (h *host) report(now time.Time) report {
	r := report{last: h.last, pausedUntil: h.pausedUntil}
	for visitor, v := range h.visits {
		until := v.until(now)
		if !until.After(now) {
			until = time.Time{}
			delete(h.visits, visitor)
			delete(visitor.visits, h)
		}
		r.visits = append(r.visits, visitReport{visitor.id, visitor.spec.Name, v.limits, len(v.waiters), v.open, until})
	}
	return r
}

// handOut gives the starts to the first waiters, and returns how long the state can then be left alone.
func (h *host) handOut(starts map[string][]instant) (next time.Duration) {
	s, now := &h.ledger.state, time.Now()
	local := func(i instant) time.Time { return now.Add(i.sub(instantOf(now.Add(h.ledger.skew)))) }
	if last := local(s.Last); s.Dealt > 0 && last.After(h.last) {
		h.last = last
	}
	if s.PausedUntil > instantOf(now.Add(h.ledger.skew)) && h.pausedUntil.Before(now) {
		h.pausedUntil = local(s.PausedUntil)
	}
	h.gap = s.gap()
	contended, waiting, sent := s.contended(), false, false
	next = max(linger, h.pausedUntil.Sub(now))
	for visitor, v := range h.visits {
		for _, start := range starts[visitor.id] {
			if len(v.waiters) == 0 {
				h.changed = true // its request has gone away
				break
			}
			v.waiters[0] <- &Pass{visit: v, start: local(start), gap: h.gap, contended: contended}
			v.waiters, v.open, sent = v.waiters[1:], v.open+1, true
		}
		if waiting = waiting || len(v.waiters) > 0; v.busy() {
			next = min(next, refreshEvery)
		}
	}
	switch due := local(s.nextStart()).Sub(now) - store.Lookahead; {
	case waiting && due > 0:
		next = min(next, due)
	case waiting && len(s.Users) > len(h.visits):
		next = pollEvery
	case waiting && !s.full():
		next = 0 // a start fell due while the board was being asked
	case sent && !waiting && !contended && h.gap == 0 && !h.changed && now.After(h.pausedUntil):
		h.quietUntil, next = now.Add(quietFor), quietFor
	}
	return next
}

// warn speaks through any one spec, and at most once a minute for the whole process.
func (h *host) warn(err error) {
	for visitor := range h.visits {
		if g := h.gate; time.Since(g.warned) > time.Minute && !g.closed {
			g.warned = time.Now()
			visitor.spec.Log.Warn("cannot share host limits with other processes for now; this one keeps to them by itself", "error", err)
		}
	}
}
