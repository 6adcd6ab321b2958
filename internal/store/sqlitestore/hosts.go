package sqlitestore

import (
	"math"
	"time"

	"crawlrun/internal/store"
)

// A host's line is its scheduling state, and its rank is its order among the hosts in that
// state. The pair is indexed, so a turn reads only the hosts that it can claim from.
const (
	// lineBusy hosts have no ready request, or no free slot.
	lineBusy = iota
	// lineOpen hosts can give a lease now. They rank by order.
	lineOpen
	// linePaced is lineOpen for hosts with a gap of their own.
	linePaced
	// lineWaiting hosts rank by when their pause or gap ends.
	lineWaiting
	// lineIdle hosts have no requests, and rank by when they are forgotten.
	lineIdle
)

// noHead is the head of a host with no ready request.
const noHead = store.MaxPriority + 1

type host struct {
	id   int64
	name string
	// line and rank are as stored. A host that is not stored yet has isNew set.
	line, rank int64
	isNew      bool

	pending, leased int64
	// head is the lowest priority number among the ready requests. turn is the host's round-robin position.
	head, turn int64
	pacing
}

// pacing is the rate-limiting state of a host, which outlives its requests.
type pacing struct {
	store.Pace
	version, paused int64
	// started is when the last request was to start, and jitter what was drawn for the gap after it.
	started, jitter              int64
	second, claims, claimsBefore int64
}

func scanHost(r *row) *host {
	return &host{
		id: r.int64(), name: r.text(), line: r.int64(), rank: r.int64(),
		pending: r.int64(), leased: r.int64(), head: r.int64(), turn: r.int64(),
		pacing: pacing{
			store.Pace{Slots: r.int(), Gap: duration(r.int64()), Memo: r.blob()},
			r.int64(), r.int64(), r.int64(), r.int64(), r.int64(), r.int64(), r.int64(),
		},
	}
}

// track caches h in the transaction, which saves it at the end. If the host is cached already, it returns that copy.
func (t *tx) track(h *host) *host {
	if known := t.hostsByID[h.id]; known != nil {
		return known
	}
	if h.line == lineIdle && h.rank <= t.now {
		h.pacing = pacing{}
	}
	t.hostsByID[h.id], t.hostsByName[h.name] = h, h
	return h
}

func (t *tx) hostNamed(name string) *host {
	if h := t.hostsByName[name]; h != nil {
		return h
	}
	for r := range t.query(`SELECT * FROM hosts WHERE name = ?`, name) {
		return t.track(scanHost(r))
	}
	return t.track(&host{id: t.newID(), name: name, isNew: true, head: noHead})
}

func (t *tx) host(id int64) *host {
	if h := t.hostsByID[id]; h != nil {
		return h
	}
	for r := range t.query(`SELECT * FROM hosts WHERE id = ?`, id) {
		return t.track(scanHost(r))
	}
	t.fail(errNoHost)
	return &host{}
}

func (t *tx) saveHost(h *host) {
	line, rank := t.place(h)
	if h.isNew {
		t.exec(`INSERT INTO hosts (id, name) VALUES (?, ?)`, h.id, h.name)
	}
	t.exec(`UPDATE hosts SET line = ?, rank = ?, pending = ?, leased = ?, head = ?, turn = ?,
		slots = ?, gap = ?, memo = ?, version = ?, paused = ?,
		started = ?, jitter = ?, second = ?, claims = ?, claims_before = ? WHERE id = ?`,
		line, rank, h.pending, h.leased, h.head, h.turn,
		h.Slots, h.Gap.Microseconds(), h.Memo, h.version, h.paused,
		h.started, h.jitter, h.second, h.claims, h.claimsBefore, h.id)
}

// place computes the line and rank that a host should have now.
func (t *tx) place(h *host) (line, rank int64) {
	// Waking at half the lookahead lets one turn reserve several starts.
	wake := max(h.paused, t.nextStart(h)-store.Lookahead.Microseconds()/2)
	switch {
	case h.pending == 0:
		return lineIdle, max(t.after(store.HostMemory), wake)
	case h.head == noHead || t.freeSlots(h) <= 0:
		return lineBusy, 0
	case wake > t.now:
		return lineWaiting, wake
	case h.Gap > 0:
		return linePaced, h.order()
	}
	return lineOpen, h.order()
}

// order sorts hosts by priority, then by the fewest leases held, then round-robin.
func (h *host) order() int64 { return h.head<<48 + min(h.leased, 31)<<33 + h.turn }

// freeSlots is how many more leases the host may have.
func (t *tx) freeSlots(h *host) int64 {
	slots := math.MaxInt32
	if h.version == 0 {
		slots = 1
	}
	for _, limit := range [...]int{t.limits.PerHost, h.Slots} {
		if limit > 0 {
			slots = min(slots, limit)
		}
	}
	return int64(slots) - h.leased
}

// nextStart is the earliest start that keeps the host's gap.
func (t *tx) nextStart(h *host) int64 {
	gap := max(t.limits.Gap, h.Gap).Microseconds() + h.jitter
	if gap == 0 {
		return 0
	}
	return h.started + gap
}

func (t *tx) changeHost(change store.HostChange) {
	h := t.hostNamed(change.Host)
	if change.Pause > 0 {
		h.paused = max(h.paused, t.after(change.Pause))
	}
	if change.Pace != nil && change.Version == h.version {
		h.Pace = *change.Pace
		h.version++
	}
}

// tick brings the counts of claims up to the present second.
func (h *host) tick(now int64) {
	switch second := now / 1e6; second {
	case h.second:
	case h.second + 1:
		h.second, h.claims, h.claimsBefore = second, 0, h.claims
	default:
		h.second, h.claims, h.claimsBefore = second, 0, 0
	}
}

func (h *host) state(now int64) store.Host {
	h.tick(now)
	state := store.Host{Pace: h.Pace, Version: h.version, Recent: int(max(h.claims, h.claimsBefore))}
	if h.paused > 0 {
		state.PausedUntil = time.UnixMicro(h.paused)
	}
	return state
}
