package sqlitestore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"crawlrun/internal/store"
)

// candidate is a host that can give a lease now. front buffers its first ready requests.
type candidate struct {
	*host
	front []readyRequest
	// read is the last request put in front, and taken the last one leased.
	read, taken readyKey
	exhausted   bool
}

type readyRequest struct {
	readyKey
	lease store.Lease
}

// wakeHosts loads up to limit hosts whose pause or gap is over. Saving the
// transaction then moves each to the line where it now belongs.
func (t *tx) wakeHosts(limit int) {
	for r := range t.query(`SELECT * FROM hosts WHERE line = ? AND rank <= ? ORDER BY rank`, lineWaiting, t.now) {
		t.track(scanHost(r))
		if limit--; limit <= 0 {
			return
		}
	}
}

// claim hands out leases, whose tokens count up from firstToken.
func (t *tx) claim(turn *store.Turn, firstToken int64) []store.Lease {
	want, free := turn.Claim, min(turn.Free, turn.Claim)
	if t.limits.Gap > 0 || t.limits.Jitter > 0 {
		want = free
	}
	if want <= 0 {
		return nil
	}
	t.newRequests.flush(t.conn)
	t.newReady.flush(t.conn)
	all := t.candidates(want, free)
	line := slices.Clone(all)
	until := t.after(turn.Lease)

	var leases []store.Lease
	for len(leases) < want && len(line) > 0 {
		c := line[0]
		line = line[1:]
		if c.Gap > 0 && len(leases) >= free {
			continue
		}
		share := (want-len(leases))/(len(line)+1) + 1
		lease, ok := t.take(c, share)
		if !ok {
			continue
		}
		token := firstToken + int64(len(leases))
		lease.Ticket = ticket(c.taken.id, token)
		t.newLeases.add(t.conn, c.taken.id, token, until, lease.Delay.Microseconds())
		leases = append(leases, lease)
		if c.head != noHead && t.freeSlots(c.host) > 0 && t.nextStart(c.host) <= t.after(store.Lookahead) {
			i, _ := slices.BinarySearchFunc(line, c, byOrder)
			line = slices.Insert(line, i, c)
		}
	}
	for _, c := range all {
		if c.taken.id != 0 {
			t.exec(`DELETE FROM ready WHERE host = ? AND (priority, id) <= (?, ?)`, c.id, c.taken.priority, c.taken.id)
		}
	}
	if len(leases) > 0 {
		t.nextLapse = min(t.nextLapse, until)
	}
	return leases
}

func byOrder(a, b *candidate) int { return cmp.Compare(a.order(), b.order()) }

// candidates lists, best first, enough hosts to give every lease from a different one.
func (t *tx) candidates(want, free int) []*candidate {
	var found []*candidate
	consider := func(h *host) bool {
		line, _ := t.place(h)
		claimable := line == lineOpen || line == linePaced
		if claimable {
			found = append(found, &candidate{host: h})
		}
		return claimable
	}
	for _, h := range t.hostsByID {
		consider(h)
	}
	gather := func(line, n int) {
		if n <= 0 {
			return
		}
		// With a bare ?, SQLite would plan this statement anew for each value.
		for r := range t.query(`SELECT * FROM hosts WHERE line = +? ORDER BY rank`, line) {
			h := scanHost(r)
			if t.hostsByID[h.id] != nil {
				continue
			}
			if !consider(h) {
				t.track(h) // it is in the wrong line; saving the transaction moves it
			} else if n--; n == 0 {
				return
			}
		}
	}
	gather(lineOpen, want)
	gather(linePaced, free)
	slices.SortFunc(found, byOrder)
	return found
}

// take leases a candidate's first request. share is how many it is likely to give, and so how many to read ahead.
func (t *tx) take(c *candidate, share int) (store.Lease, bool) {
	t.track(c.host)
	if len(c.front) < 2 && !c.exhausted {
		t.readFront(c, int(min(int64(share), t.freeSlots(c.host)))+1) // one more, to learn the next head
	}
	if len(c.front) == 0 {
		return store.Lease{}, false
	}
	first := c.front[0]
	c.front, c.taken, c.head = c.front[1:], first.readyKey, noHead
	if len(c.front) > 0 {
		c.head = c.front[0].priority
	}

	c.started, c.jitter = max(t.now, t.nextStart(c.host)), 0
	if jitter := t.limits.Jitter.Microseconds(); jitter > 0 {
		c.jitter = rand.Int64N(jitter + 1)
	}
	c.tick(t.now)
	c.claims++
	c.leased++
	t.leased++
	t.sendToBack(c.host)
	first.lease.Host, first.lease.Delay = c.name, duration(c.started-t.now)
	return first.lease, true
}

func (t *tx) readFront(c *candidate, n int) {
	for r := range t.query(`SELECT ready.id, ready.priority, `+leaseColumns+`
		FROM ready CROSS JOIN requests USING (id)
		WHERE ready.host = ? AND (ready.priority, ready.id) > (?, ?) ORDER BY ready.priority, ready.id`,
		c.id, c.read.priority, c.read.id) {
		c.read = readyKey{id: r.int64(), host: c.id, priority: r.int64()}
		next := readyRequest{readyKey: c.read}
		scanLease(r, &next.lease)
		c.front = append(c.front, next)
		if n--; n == 0 {
			return
		}
	}
	c.exhausted = true
}

// leaseColumns is what scanLease reads of a request.
const leaseColumns = `task, iif(task = '', 0, (SELECT tasks.id FROM tasks WHERE name = task)), retries, lapses, error, payload`

func scanLease(r *row, l *store.Lease) {
	l.Task, l.Scope, l.Retries, l.Lapses, l.LastError, l.Payload = r.text(), scopeName(r.int64()), r.int(), r.int(), r.text(), r.blob()
}
