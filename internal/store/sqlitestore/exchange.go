package sqlitestore

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"math"
	mathrand "math/rand/v2"
	"strconv"
	"time"

	"crawlrun/internal/store"
)

// wakeLimit bounds a turn's work: it wakes at most this many delayed requests,
// and this many waiting hosts, more than the number that it claims.
const wakeLimit = 256

// lastTurn is what is kept of a worker's latest turn, to give the same reply if it is resent.
type lastTurn struct {
	seq, firstToken, leases int64
	lost                    []byte
}

func (s *sqliteStore) Exchange(ctx context.Context, turn store.Turn) (store.Reply, error) {
	var reply store.Reply
	if err := s.write(ctx, func(t *tx) { reply = t.exchange(&turn) }); err != nil {
		return store.Reply{}, err
	}
	return reply, nil
}

func (t *tx) exchange(turn *store.Turn) store.Reply {
	t.limits, t.reported = turn.Limits, map[store.Link]bool{}
	var (
		run   store.Run
		round int64
	)
	for r := range t.query(`SELECT id, open, spec, stop, revision, number FROM run`) {
		run, round = scanRun(r), r.int64()
	}
	last := lastTurn{seq: math.MinInt64}
	for r := range t.query(`SELECT seq, first_token, leases, lost FROM workers WHERE name = ?`, turn.Worker) {
		last = lastTurn{r.int64(), r.int64(), r.int64(), r.blob()}
	}

	reply := store.Reply{Now: time.UnixMicro(t.now), Hosts: map[string]store.Host{}, Round: round, Follows: turn.Seq == last.seq+1}
	if turn.Seq > last.seq {
		t.applyTurn(turn, &run, &reply)
	} else if turn.Seq == last.seq {
		t.replayTurn(turn, last, &reply)
	}
	for _, change := range turn.Hosts {
		reply.Hosts[change.Host] = t.hostNamed(change.Host).state(t.now)
	}
	for i := range reply.Leases {
		name := reply.Leases[i].Host
		reply.Hosts[name] = t.hostNamed(name).state(t.now)
	}
	reply.Revision, reply.Wait, reply.Repeats = run.Revision, t.wait(), t.repeats
	return reply
}

func (t *tx) applyTurn(turn *store.Turn, run *store.Run, reply *store.Reply) {
	reply.Lost = t.renew(turn.Renew, turn.Lease)
	for i := range turn.Outcomes {
		if o := &turn.Outcomes[i]; !t.commit(o) {
			reply.Lost = append(reply.Lost, o.Ticket)
		}
	}
	for _, change := range turn.Hosts {
		t.changeHost(change)
	}
	ours := run.ID != "" && turn.Run == run.ID
	if ours && turn.Stop != "" && turn.Stop != run.Stop {
		run.Stop, run.Revision = turn.Stop, rand.Text()
		t.exec(`UPDATE run SET stop = ?, revision = ?`, run.Stop, run.Revision)
	}
	t.expireLeases(t.now)
	t.promote(wakeLimit + turn.Claim)
	t.wakeHosts(wakeLimit + turn.Claim)

	firstToken := mathrand.Int64N(1 << 62)
	heldBack := turn.OutboxLimit > 0 && t.outboxBytes >= turn.OutboxLimit
	if ours && run.Open && run.Stop == "" && turn.Spec == run.Spec && !heldBack {
		reply.Leases = t.claim(turn, firstToken)
	}

	var lost []byte
	if len(reply.Lost) > 0 {
		lost, _ = json.Marshal(reply.Lost) // strings cannot fail
	}
	t.exec(`REPLACE INTO workers VALUES (?, ?, ?, ?, ?, ?)`, turn.Worker, turn.Seq, t.now, firstToken, len(reply.Leases), lost)
}

// replayTurn answers a resent turn. The leases are renewed, because the first reply
// may have been lost long ago.
func (t *tx) replayTurn(turn *store.Turn, last lastTurn, reply *store.Reply) {
	if len(last.lost) > 0 {
		t.fail(json.Unmarshal(last.lost, &reply.Lost))
	}
	t.renew(turn.Renew, turn.Lease)
	for r := range t.query(`SELECT id, token, host, delay, `+leaseColumns+`
		FROM leases CROSS JOIN requests USING (id) WHERE token >= ? AND token < ? ORDER BY token`,
		last.firstToken, last.firstToken+last.leases) {
		lease := store.Lease{Ticket: ticket(r.int64(), r.int64()), Host: t.host(r.int64()).name, Delay: duration(r.int64())}
		scanLease(r, &lease)
		reply.Leases = append(reply.Leases, lease)
	}
	for _, lease := range reply.Leases {
		t.renew([]store.Ticket{lease.Ticket}, turn.Lease)
	}
}

func (t *tx) renew(tickets []store.Ticket, lease time.Duration) (lost []store.Ticket) {
	for _, k := range tickets {
		if t.exec(`UPDATE leases SET until = ? WHERE id = ? AND token = ?`, t.after(lease), parseID(k.ID), parseID(k.Token)) == 0 {
			lost = append(lost, k)
		}
		t.nextLapse = min(t.nextLapse, t.after(lease))
	}
	return lost
}

// commit applies an outcome, and reports whether its lease was still held.
func (t *tx) commit(o *store.Outcome) bool {
	var (
		h                *host
		priority         int64
		parser, taskName string
	)
	id := parseID(o.ID)
	for r := range t.query(`SELECT host, priority, parser, task FROM leases CROSS JOIN requests USING (id)
		WHERE leases.id = ? AND token = ?`, id, parseID(o.Token)) {
		h, priority, parser, taskName = t.host(r.int64()), r.int64(), r.text(), r.text()
	}
	if h == nil {
		return false
	}
	t.endLease(id, h)
	t.count(o.Counts)
	k := t.task(taskName)
	if k != nil && o.Update != nil {
		k.updates++
		t.exec(`INSERT INTO updates VALUES (?, ?, ?)`, k.id, k.updates, o.Update)
	}

	switch {
	case o.Ending == store.Retry || o.Ending == store.Release:
		t.putBack(o, id, h, priority)
		return true
	case o.Target != nil && !t.land(o, k, taskName):
	case o.Ending == store.Fail:
		f := failure{Failure: o.Failure, request: store.Request{Host: h.name, Priority: int(priority), Parser: parser}}
		f.Kind, f.Task = store.FailedRequest, taskName
		for r := range t.query(`SELECT payload FROM requests WHERE id = ?`, id) {
			f.request.Payload = r.blob()
		}
		t.addFailure(f)
	default:
		t.enqueueNew(o.Children, k)
		t.count(o.Omitted)
		if o.Output != nil {
			t.addOutput(o.Output, taskName)
		}
	}
	t.exec(`DELETE FROM requests WHERE id = ?`, id)
	h.pending--
	t.tallies[tally{parserTally, parser}]--
	if k != nil {
		k.open--
		t.endIfDone(k)
	}
	return true
}

// land applies an outcome's Target, and reports whether it is not a duplicate.
func (t *tx) land(o *store.Outcome, k *task, taskName string) bool {
	target := o.Target
	if o.Ending == store.Fail && !t.isDuplicate(scopeOf(k), target.Mark) {
		return true
	}
	if target.Redirect != nil {
		t.addOutput(target.Redirect, taskName)
	}
	return t.admit(scopeOf(k), target.Mark, target.Dropped)
}

func (t *tx) putBack(o *store.Outcome, id int64, h *host, priority int64) {
	t.exec(`UPDATE requests SET retries = retries + ?, error = coalesce(nullif(?, ''), error) WHERE id = ?`,
		o.Ending == store.Retry, o.Error, id)
	if o.Payload != nil {
		t.exec(`UPDATE requests SET payload = ? WHERE id = ?`, o.Payload, id)
	}
	if o.Delay <= 0 {
		t.makeReady(h, priority, id)
		return
	}
	t.exec(`INSERT INTO delayed VALUES (?, ?, ?, ?)`, t.after(o.Delay), id, h.id, priority)
	t.delayed++
}

// wait is the time until a delay or a host's wait next ends.
func (t *tx) wait() time.Duration {
	first := int64(math.MaxInt64)
	if t.delayed > 0 {
		first = t.number(`SELECT min(due) FROM delayed`)
	}
	for _, h := range t.hostsByID {
		if line, rank := t.place(h); line == lineWaiting {
			first = min(first, rank)
		}
	}
	for r := range t.query(`SELECT id, rank FROM hosts WHERE line = ? ORDER BY rank`, lineWaiting) {
		if t.hostsByID[r.int64()] == nil {
			first = min(first, r.int64())
			break
		}
	}
	if first == math.MaxInt64 {
		return 0
	}
	return max(duration(first-t.now), store.MinWait)
}

func ticket(id, token int64) store.Ticket {
	return store.Ticket{ID: formatID(id), Token: formatID(token)}
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

// parseID returns 0, which no record has as its id, for malformed input.
func parseID(s string) int64 {
	id, _ := strconv.ParseInt(s, 10, 64)
	return id
}
