package sqlitestore

import (
	"errors"
	"slices"

	"crawlrun/internal/store"
)

var errNoHost = errors.New("the file is damaged: a request's host is missing")

// enqueueNew queues the requests that are not duplicates. k is their task, or nil.
func (t *tx) enqueueNew(requests []store.Request, k *task) {
	for i := range requests {
		if r := &requests[i]; t.allSeen(r.UnlessSeen) {
			t.tallies[tally{countTally, store.SeenLists}]++
		} else if t.admit(scopeOf(k), r.Mark, r.Dropped) {
			t.enqueue(r, k)
		}
	}
}

func (t *tx) enqueue(r *store.Request, k *task) {
	h, id, taskName := t.hostNamed(r.Host), t.newID(), ""
	if k != nil {
		k.open++
		taskName = k.name
	}
	if h.pending == 0 {
		t.sendToBack(h)
	}
	h.pending++
	t.tallies[tally{parserTally, r.Parser}]++
	priority := int64(min(max(r.Priority, 0), store.MaxPriority))
	t.newRequests.add(t.conn, id, h.id, priority, r.Parser, taskName, 0, 0, "", append(slices.Clip(r.Payload), r.Suffix...))
	t.makeReady(h, priority, id)
}

func (t *tx) makeReady(h *host, priority, id int64) {
	h.head = min(h.head, priority)
	t.newReady.add(t.conn, h.id, priority, id)
}

// sendToBack puts a host behind the others of its priority.
func (t *tx) sendToBack(h *host) {
	t.turn++
	h.turn = t.turn
}

// readyKey is a request's key in the table ready.
type readyKey struct{ id, host, priority int64 }

// expireLeases requeues the requests whose leases end by the given time. There are only as many
// leases as open fetches, so they need no index: they are scanned, and only when one may have ended.
func (t *tx) expireLeases(by int64) {
	if t.leased == 0 || by < t.nextLapse {
		return
	}
	var expired []readyKey
	for r := range t.query(`SELECT id, host, priority FROM leases CROSS JOIN requests USING (id) WHERE until <= ?`, by) {
		expired = append(expired, readyKey{r.int64(), r.int64(), r.int64()})
	}
	for _, s := range expired {
		h, id := t.host(s.host), t.newID() // ids order the queue, so a new one sends the request to the back
		t.endLease(s.id, h)
		t.exec(`UPDATE requests SET id = ?, lapses = lapses + 1 WHERE id = ?`, id, s.id)
		t.makeReady(h, s.priority, id)
	}
	t.nextLapse = t.number(`SELECT min(until) FROM leases`)
}

func (t *tx) endLease(id int64, h *host) {
	t.exec(`DELETE FROM leases WHERE id = ?`, id)
	h.leased--
	t.leased--
}

// promote makes ready up to limit requests whose delay is over.
func (t *tx) promote(limit int) {
	if t.delayed == 0 {
		return
	}
	var due, id, n int64
	for r := range t.query(`SELECT due, id, host, priority FROM delayed WHERE due <= ? ORDER BY due, id`, t.now) {
		due, id = r.int64(), r.int64()
		t.makeReady(t.host(r.int64()), r.int64(), id)
		if n++; n == int64(limit) {
			break
		}
	}
	if n > 0 {
		t.delayed -= t.exec(`DELETE FROM delayed WHERE (due, id) <= (?, ?)`, due, id)
	}
}
