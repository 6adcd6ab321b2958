// Package pace decides how fast each host may be asked, from how it answers.
//
// The store enforces a host's pace and shares it between workers; this package
// is the only one that sets it. Each change is a compare-and-swap on the host's
// version, so when several workers see the same 429, the host is slowed once. A change
// that loses is not resent: if its cause persists, the next response shows it again.
package pace

import (
	"encoding/json"
	"sync"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/web"
)

// Governor is one worker's view of its hosts. It is safe for concurrent use.
type Governor struct {
	maxOutage time.Duration
	clock     func() time.Time

	mu      sync.Mutex
	skew    time.Duration
	hosts   map[string]*host
	changed map[string]*host
	swept   time.Time
}

type host struct {
	memo
	version int64
	recent  int
	used    time.Time

	// dirty and pause are what the store has yet to be told.
	dirty bool
	pause time.Duration
	// pausedUntil is the end of the pause that the store knows of.
	pausedUntil time.Time

	// busy has a bit for each of the last 32 pages, set if its first attempt got a 503.
	busy uint32
	// lastGood is when the latest request that was answered well began.
	lastGood time.Time
	// probePage is the latest GET that got a 2xx, which can be sent again as a probe.
	// failing counts the pages in a row whose first attempt has failed.
	probePage *web.Request
	failing   int
	limited   streak
}

// memo is the state of a host that workers share, in store.Pace.Memo. Its times are by the store's clock.
type memo struct {
	Answered   bool          `json:"answered,omitempty"`
	CrawlDelay time.Duration `json:"crawl_delay,omitempty"`

	Slow     time.Duration `json:"slow,omitempty"`
	SlowedAt time.Time     `json:"slowed_at,omitzero"`
	EasedAt  time.Time     `json:"eased_at,omitzero"`
	// BusySince is when the host was first slowed for 503s. It is zero again once a page works.
	BusySince time.Time `json:"busy_since,omitzero"`
	// LimitedSince is when it became clear that every page gets a 429.
	LimitedSince time.Time `json:"limited_since,omitzero"`

	DownSince time.Time `json:"down_since,omitzero"`
	DeadUntil time.Time `json:"dead_until,omitzero"`
	Cause     string    `json:"cause,omitempty"`
	// PageProbeFailed says that a page which used to work has failed, so a working robots.txt does not end the outage.
	PageProbeFailed bool `json:"witnessed,omitempty"`
}

// New makes a Governor that waits out an outage for up to maxOutage.
func New(maxOutage time.Duration, clock func() time.Time) *Governor {
	return &Governor{maxOutage: maxOutage, clock: clock, hosts: map[string]*host{}, changed: map[string]*host{}}
}

// Observe updates the hosts from a reply of the store, whose clock read now.
func (g *Governor) Observe(states map[string]store.Host, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.skew = now.Sub(g.clock())
	for name, state := range states {
		h := g.host(name)
		h.recent, h.used, h.pausedUntil = state.Recent, now, state.PausedUntil
		if state.Version != h.version {
			h.version, h.memo, h.dirty = state.Version, readMemo(state.Memo), false
		}
	}
	if now.Sub(g.swept) > store.HostMemory {
		g.swept = now
		for name, h := range g.hosts {
			if now.Sub(h.used) > store.HostMemory {
				delete(g.hosts, name)
			}
		}
	}
}

// Changes returns what the store has yet to be told.
func (g *Governor) Changes() []store.HostChange {
	g.mu.Lock()
	defer g.mu.Unlock()
	var changes []store.HostChange
	for name, h := range g.changed {
		change := store.HostChange{Host: name, Pause: h.pause, Version: h.version}
		if h.dirty {
			change.Pace = h.pace()
		}
		if until := h.used.Add(h.pause); h.pause > 0 && until.After(h.pausedUntil) {
			h.pausedUntil = until
		}
		h.dirty, h.pause = false, 0
		changes = append(changes, change)
	}
	clear(g.changed)
	return changes
}

// Admitted records that a host's robots.txt has been read. It reports whether the store
// should be told at once, since until then a new host gets only one lease at a time.
func (g *Governor) Admitted(name string, crawlDelay time.Duration) (news bool) {
	g.update(name, func(h *host, _ time.Time) {
		if h.version == 0 || h.CrawlDelay != crawlDelay {
			h.CrawlDelay, h.dirty, news = crawlDelay, true, true
		}
	})
	return news
}

// Gap is the time that a host has asked for between requests, by its Crawl-delay or by throttling them.
func (g *Governor) Gap(name string) (gap time.Duration) {
	g.update(name, func(h *host, _ time.Time) { gap = h.gap() })
	return gap
}

// Describe says what holds a host back beyond the spec's limits, or nothing.
func Describe(state store.Host, now time.Time) string {
	m := readMemo(state.Memo)
	switch {
	case !m.DownSince.IsZero():
		return "down for " + now.Sub(m.DownSince).Round(time.Second).String() + ": " + m.Cause
	case state.PausedUntil.After(now):
		return "paused for " + state.PausedUntil.Sub(now).Round(time.Millisecond).String() + " by Retry-After or a redirect"
	case m.Slow > m.CrawlDelay:
		return "slowed to a request every " + m.Slow.Round(time.Millisecond).String() + " after 429 or 503"
	case m.CrawlDelay > 0:
		return "Crawl-delay of " + m.CrawlDelay.String()
	}
	return ""
}

func (g *Governor) update(name string, change func(h *host, now time.Time)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.host(name)
	h.used = g.clock().Add(g.skew)
	change(h, h.used)
	if h.dirty || h.pause > 0 {
		g.changed[name] = h
	}
}

func (g *Governor) host(name string) *host {
	h := g.hosts[name]
	if h == nil {
		h = &host{}
		g.hosts[name] = h
	}
	return h
}

func (m memo) gap() time.Duration {
	if !m.DeadUntil.IsZero() {
		return 0 // nothing is sent, so nothing need be spaced
	}
	return max(m.CrawlDelay, m.Slow)
}

func (m memo) pace() *store.Pace {
	p := &store.Pace{Gap: m.gap()}
	if !m.DownSince.IsZero() && m.DeadUntil.IsZero() {
		p.Slots = 1
	}
	p.Memo, _ = json.Marshal(m) // a memo always marshals
	return p
}

func readMemo(data []byte) (m memo) {
	_ = json.Unmarshal(data, &m) // a host with no memo is simply unknown
	return m
}
