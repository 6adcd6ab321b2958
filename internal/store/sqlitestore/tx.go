package sqlitestore

import (
	"context"
	"io/fs"
	"time"

	"crawlrun/internal/store"
)

// tx is one transaction. It keeps the totals, tallies (counters), hosts and tasks that it
// touches in memory, and writes each once, at the end.
type tx struct {
	*conn
	now int64
	// limits are set only in a worker's turn. Other calls may therefore put a host
	// in lineOpen while it is at its limit, so claim checks again.
	limits store.Limits

	totals
	tallies     map[tally]int64
	hostsByID   map[int64]*host
	hostsByName map[string]*host
	tasks       map[string]*task
	// repeats is for the reply to a turn, and reported has their links. It is nil in other calls.
	repeats  []store.Repeat
	reported map[store.Link]bool

	newRequests, newReady, newLeases, newEntries bulk
}

type totals struct {
	serial, turn, nextLapse              int64
	leased, delayed, outbox, outboxBytes int64
}

type tally struct{ kind, name string }

// The kinds of tally, besides the kinds of failure.
const (
	countTally  = "count"
	parserTally = "parser"
)

var (
	requestRows = newBulk("requests", 9)
	readyRows   = newBulk("ready", 3)
	leaseRows   = newBulk("leases", 4)
	entryRows   = newBulk("outbox", 4)
)

func (s *sqliteStore) read(ctx context.Context, body func(*tx)) error {
	return s.transact(ctx, `BEGIN`, body)
}

func (s *sqliteStore) write(ctx context.Context, body func(*tx)) error {
	return s.transact(ctx, `BEGIN IMMEDIATE`, func(t *tx) {
		t.tallies, t.tasks = map[tally]int64{}, map[string]*task{}
		t.hostsByID, t.hostsByName = map[int64]*host{}, map[string]*host{}
		t.newRequests, t.newReady, t.newLeases, t.newEntries = requestRows, readyRows, leaseRows, entryRows
		before := t.totals
		body(t)
		t.save()
		if t.totals != before {
			t.exec(`UPDATE totals SET serial = ?, turn = ?, next_lapse = ?, leased = ?, delayed = ?, outbox = ?, outbox_bytes = ?`,
				t.serial, t.turn, t.nextLapse, t.leased, t.delayed, t.outbox, t.outboxBytes)
		}
	})
}

func (s *sqliteStore) transact(ctx context.Context, begin string, body func(*tx)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.conn == nil {
		return s.explain(fs.ErrClosed)
	}
	s.sizeCache()
	t := &tx{conn: s.conn}
	t.exec(begin)
	t.now = s.clock().UnixMicro()
	for r := range t.query(`SELECT * FROM totals`) {
		t.totals = totals{r.int64(), r.int64(), r.int64(), r.int64(), r.int64(), r.int64(), r.int64()}
	}
	body(t)
	t.exec(`COMMIT`)
	err := t.err
	if err != nil {
		t.err = nil
		t.exec(`ROLLBACK`)
		t.err = nil // after some faults SQLite has rolled back already
	}
	return s.explain(err)
}

// fail abandons the transaction, unless an earlier error has.
func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) save() {
	for _, rows := range []*bulk{&t.newRequests, &t.newReady, &t.newLeases, &t.newEntries} {
		rows.flush(t.conn)
	}
	for _, h := range t.hostsByID {
		t.saveHost(h)
	}
	for _, k := range t.tasks {
		t.saveTask(k)
	}
	for key, n := range t.tallies {
		if n != 0 {
			t.exec(`INSERT INTO tallies VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET n = n + excluded.n`, key.kind, key.name, n)
		}
	}
}

func (t *tx) newID() int64 {
	t.serial++
	return t.serial
}

func (t *tx) count(counts map[string]int64) {
	for name, n := range counts {
		t.tallies[tally{countTally, name}] += n
	}
}

func (t *tx) after(d time.Duration) int64 { return t.now + d.Microseconds() }

// expiry is the value of an expires column: NULL is for ever.
func (t *tx) expiry(ttl time.Duration) any {
	if ttl == 0 {
		return nil
	}
	return t.after(ttl)
}

func duration(micros int64) time.Duration { return time.Duration(micros) * time.Microsecond }
