package hostgate

import (
	"time"

	"crawlrun/internal/store"
)

// A Pass lets one request go to its host. One goroutine uses it at a time. A nil Pass does nothing.
type Pass struct {
	// Parked says that the request had a long wait.
	Parked bool

	visit *visit
	start time.Time
	// gap is what the start was spaced by, and contended says that another spec was at work on the host.
	gap       time.Duration
	contended bool
	done      bool
}

// Send is called just before the request goes out, with the gap that the host has asked for in its robots.txt.
// It reports false if that is news, and other specs may have just sent: the request must then enter again.
func (p *Pass) Send(crawlDelay time.Duration) (ok bool) {
	if p == nil {
		return true
	}
	h := p.visit.host
	h.gate.mu.Lock()
	defer h.gate.mu.Unlock()
	if crawlDelay > p.visit.limits.Gap {
		p.visit.limits.Gap = crawlDelay
		h.wake()
	}
	if p.contended && crawlDelay > p.gap {
		return false
	}
	// A login or robots.txt may have held it up. The next start counts from the real one.
	if now := time.Now(); max(p.gap, crawlDelay) > 0 && now.Sub(p.start) > store.Lookahead/2 && now.After(h.last) {
		h.last = now
		h.wake()
	}
	return true
}

// Pause holds back every spec's requests to the host for at least d from now.
func (p *Pass) Pause(d time.Duration) {
	if p == nil || d <= 0 {
		return
	}
	h := p.visit.host
	h.gate.mu.Lock()
	defer h.gate.mu.Unlock()
	if until := time.Now().Add(d); until.After(h.pausedUntil) {
		h.pausedUntil = until
		h.wake()
	}
}

// Gap is the least time between two of the host's requests, of any spec, when the pass was given.
func (p *Pass) Gap() time.Duration {
	if p == nil {
		return 0
	}
	return p.gap
}

// Done says that the request has ended. It may be called again.
func (p *Pass) Done() {
	if p == nil || p.done {
		return
	}
	p.done = true
	h, now := p.visit.host, time.Now()
	h.gate.mu.Lock()
	defer h.gate.mu.Unlock()
	p.visit.open, p.visit.active = p.visit.open-1, now
	if !h.isQuiet(now) {
		h.wake()
	}
}
