package pace

import (
	"math/bits"
	"net/http"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/web"
)

const (
	// When a host throttles us, our rate is multiplied by slowTo. For each second without
	// throttling, the gap is multiplied by easeBy or, after longQuiet, by recoverBy.
	slowTo    = 0.7
	easeBy    = 0.95
	recoverBy = 0.7
	longQuiet = 15 * time.Second

	minSlow      = 200 * time.Microsecond
	maxFirstSlow = 250 * time.Millisecond
	maxSlow      = 10 * time.Second

	// busyOf32 is how many of the last 32 pages must draw a 503 before the
	// host counts as overloaded. A stray 503 says nothing about our rate.
	busyOf32 = 6
)

// Answer is an HTTP response, as far as pacing cares.
type Answer struct {
	Status int
	// Began is when the request was sent, by the Governor's clock.
	Began time.Time
	// Retried says that this was not the request's first attempt.
	Retried bool
	// RetryAfter is the pause that the host asked for.
	RetryAfter time.Duration
	// Repeatable is the request, if it is safe to send again as a probe.
	Repeatable *web.Request
}

// Answered records a response.
func (g *Governor) Answered(name string, a Answer) {
	g.update(name, func(h *host, now time.Time) {
		h.pause = max(h.pause, a.RetryAfter)
		h.countLimited(a)
		if a.Status < http.StatusInternalServerError {
			h.up()
			h.pagesWork()
		}
		if a.Status < http.StatusMultipleChoices && a.Repeatable != nil {
			h.probePage = a.Repeatable
		}
		if h.throttled(a) {
			if a.Status == http.StatusServiceUnavailable && a.RetryAfter == 0 && h.BusySince.IsZero() {
				h.BusySince, h.dirty = now, true
			}
			// A request sent before the last slowing says nothing of the new rate.
			if a.Began.Add(g.skew).After(h.SlowedAt) {
				h.slow(now, h.lastGood.Add(g.skew).Before(h.SlowedAt))
			}
		} else if a.Status < http.StatusInternalServerError {
			if a.Began.After(h.lastGood) {
				h.lastGood = a.Began
			}
			h.ease(now)
		}
	})
}

// Pause holds a host back for at least d from now.
func (g *Governor) Pause(name string, d time.Duration) {
	g.update(name, func(h *host, _ time.Time) { h.pause = max(h.pause, d) })
}

// Paused reports whether a request that is already leased should go back to the queue.
func (g *Governor) Paused(name string) (paused bool) {
	g.update(name, func(h *host, now time.Time) {
		paused = h.pause > store.Lookahead || h.pausedUntil.Sub(now) > store.Lookahead
	})
	return paused
}

func (h *host) throttled(a Answer) bool {
	// The 503s of an outage say nothing about our rate.
	busy := a.Status == http.StatusServiceUnavailable && h.DownSince.IsZero()
	if !a.Retried {
		h.busy <<= 1
		if busy {
			h.busy |= 1
		}
	}
	return a.Status == http.StatusTooManyRequests ||
		busy && (a.RetryAfter > 0 || !a.Retried && bits.OnesCount32(h.busy) >= busyOf32)
}

func (h *host) slow(now time.Time, noSuccessSinceLast bool) {
	gap := min(time.Duration(float64(time.Second)/slowTo/float64(max(h.recent, 1))), maxFirstSlow)
	if h.Slow > 0 && noSuccessSinceLast {
		gap = max(gap, 2*h.Slow)
	} else if h.Slow > 0 {
		gap = time.Duration(float64(h.Slow) / slowTo)
	}
	h.Slow = min(max(gap, minSlow), maxSlow)
	// The new rate takes hold only when the leases that are out have been sent.
	h.SlowedAt = now.Add(max(h.pause, 2*store.Lookahead))
	h.EasedAt, h.dirty = h.SlowedAt, true
}

func (h *host) ease(now time.Time) {
	if h.Slow == 0 || now.Sub(h.EasedAt) < time.Second {
		return
	}
	factor := easeBy
	if now.Sub(h.SlowedAt) > longQuiet {
		factor = recoverBy
	}
	h.Slow = time.Duration(float64(h.Slow) * factor)
	if h.Slow < minSlow {
		h.Slow = 0
	}
	h.EasedAt, h.dirty = now, true
}
