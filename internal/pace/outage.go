package pace

import (
	"time"

	"crawlrun/internal/web"
)

const (
	// A host that has never answered is given up on after neverAnswered.
	neverAnswered = 3 * time.Second
	// deadFor is how long requests to such a host fail without being sent.
	deadFor = 30 * time.Second

	// When suspectAfter pages in a row have failed, robots.txt no longer proves
	// that their host is up: it may be a static file, or come from a CDN.
	suspectAfter = 3

	minProbeGap = 250 * time.Millisecond
	maxProbeGap = 15 * time.Second
)

// Outage says what to do with a request whose host is down.
type Outage int

// The answers of Down.
const (
	// Wait requeues the request without using a retry, to be sent after the host's pause.
	Wait Outage = iota
	// Retry treats it as any failure: the host has never been seen to work.
	Retry
	// GiveUp fails it.
	GiveUp
)

// Down records that a whole host is failing. With alwaysWait, it is waited for up to maxOutage
// even if it has never answered. began reports whether this is the start of the outage.
func (g *Governor) Down(name, cause string, alwaysWait bool) (verdict Outage, began bool) {
	g.update(name, func(h *host, now time.Time) {
		if h.DownSince.IsZero() {
			h.DownSince, h.Cause, h.dirty, began = now, cause, true, true
		}
		limit := neverAnswered
		verdict = Retry
		if h.Answered || alwaysWait {
			verdict, limit = Wait, g.maxOutage
		}
		lasted := now.Sub(h.DownSince)
		if lasted >= limit {
			verdict, h.DeadUntil, h.dirty = GiveUp, now.Add(deadFor), true
			return
		}
		h.pause = max(h.pause, min(max(lasted/2, minProbeGap), maxProbeGap, limit-lasted))
	})
	return verdict, began
}

// Failed records a page's first attempt that got no answer, or a 5xx.
func (g *Governor) Failed(name string) {
	g.update(name, func(h *host, _ time.Time) { h.failing++ })
}

// ProbePage returns a page to probe a host with, or nil if robots.txt will do.
func (g *Governor) ProbePage(name string) (page *web.Request) {
	g.update(name, func(h *host, _ time.Time) {
		if h.failing >= suspectAfter || !h.DownSince.IsZero() {
			page = h.probePage
		}
	})
	return page
}

// Probed records a probe of a host's ProbePage, or else of its robots.txt, and
// reports whether the host counts as up.
func (g *Governor) Probed(name string, withPage, answered bool) (up bool) {
	g.update(name, func(h *host, now time.Time) {
		switch {
		case withPage && answered:
			h.pagesWork()
		case withPage:
			h.PageProbeFailed, h.dirty = true, h.dirty || !h.PageProbeFailed
			return
		case !answered || h.PageProbeFailed:
			return
		case !h.BusySince.IsZero() && now.Sub(h.BusySince) >= g.maxOutage:
			h.DownSince, h.Cause, h.dirty = h.BusySince, "every page gets status 503", true
			return
		}
		h.up()
		up = true
	})
	return up
}

// Dead reports whether a host has been given up on for now, and why. since is when the run
// was last started or resumed; a host that was given up on before then gets a new chance.
func (g *Governor) Dead(name string, since time.Time) (cause string, dead bool) {
	g.update(name, func(h *host, now time.Time) {
		if !h.DeadUntil.IsZero() && h.DeadUntil.Add(-deadFor).Before(since) {
			h.DownSince, h.DeadUntil, h.dirty = time.Time{}, time.Time{}, true
			h.pagesWork()
		}
		cause, dead = h.Cause, now.Before(h.DeadUntil)
	})
	return cause, dead
}

// AnsweredSince reports whether a request sent after t has been answered well.
func (g *Governor) AnsweredSince(name string, t time.Time) (answered bool) {
	g.update(name, func(h *host, _ time.Time) { answered = h.lastGood.After(t) })
	return answered
}

func (h *host) up() {
	if !h.Answered || !h.DownSince.IsZero() {
		h.Answered, h.DownSince, h.DeadUntil, h.Cause, h.dirty = true, time.Time{}, time.Time{}, "", true
	}
}

func (h *host) pagesWork() {
	if h.failing = 0; h.PageProbeFailed || !h.BusySince.IsZero() {
		h.PageProbeFailed, h.BusySince, h.dirty = false, time.Time{}, true
	}
}
