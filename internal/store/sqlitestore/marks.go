package sqlitestore

import (
	"context"
	"math"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// The scopes of marks, besides the ids of tasks.
const (
	runScope    = 0
	rowKeyScope = -1
)

// scopeOf gives the scope of the run marks of a task's requests. k may be nil.
func scopeOf(k *task) int64 {
	if k == nil {
		return runScope
	}
	return k.id
}

func (t *tx) lasting(key dedup.Key) (mark store.StoredMark, found bool) {
	if key.IsZero() {
		return mark, false
	}
	for r := range t.query(`SELECT state, value, (SELECT number FROM run) - run FROM lasting
		WHERE key = ? AND coalesce(expires > ?, 1)`, key[:], t.now) {
		return store.StoredMark{State: store.MarkState(r.int()), Value: string(r.blob()), Age: r.int64()}, true
	}
	return mark, false
}

func (t *tx) storedByEarlierRun(m dedup.Mark) bool {
	if m.Always {
		return false
	}
	if mark, found := t.lasting(m.Lasting); found {
		return mark.Age > 0 && mark.State != store.Unfinished
	}
	mark, found := t.lasting(m.Former)
	return found && mark.Age > 0 && mark.State == store.Plain
}

// isDuplicate is the opposite of markIfNew, and records nothing.
func (t *tx) isDuplicate(scope int64, m dedup.Mark) bool {
	const where = ` WHERE scope = ? AND key = ? AND coalesce(expires > ?, 1)`
	query := `SELECT 1 FROM kept` + where
	if scope == runScope {
		query = `SELECT 1 FROM seen` + where
	}
	return !m.Always && (t.storedByEarlierRun(m) || t.number(query, scope, m.Run[:], t.now) == 1)
}

// admit is markIfNew for a request, which it counts if it is a duplicate.
func (t *tx) admit(scope int64, m dedup.Mark, dropped string) bool {
	if t.storedByEarlierRun(m) {
		t.tallies[tally{countTally, store.SeenBefore}]++
	} else if t.markForRun(scope, m) {
		return true
	}
	if dropped != "" {
		t.tallies[tally{countTally, dropped}]++
	}
	return false
}

// markIfNew reports whether a request or item is not a duplicate, and if so records its mark.
func (t *tx) markIfNew(scope int64, m dedup.Mark) bool {
	return !t.storedByEarlierRun(m) && t.markForRun(scope, m)
}

func (t *tx) markForRun(scope int64, m dedup.Mark) bool {
	if m.Run.IsZero() {
		return true
	}
	// An old mark is replaced if it has expired, or for Always if the new one outlasts it.
	stale := t.now
	if m.Always && m.TTL == 0 {
		stale = math.MaxInt64
	} else if m.Always {
		stale = t.after(m.TTL)
	}
	const upsert = ` VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET expires = excluded.expires WHERE expires <= ?`
	query := `INSERT INTO kept` + upsert
	if scope == runScope {
		query = `INSERT INTO seen` + upsert
	}
	return t.exec(query, scope, m.Run[:], t.expiry(m.TTL), stale) == 1 || m.Always
}

// remember applies an Ack's changes to the store's Memory.
func (t *tx) remember(ack *store.Ack) {
	for _, key := range ack.Forget {
		t.exec(`DELETE FROM lasting WHERE key = ?`, key[:])
	}
	for _, mark := range ack.Marks {
		t.exec(`REPLACE INTO lasting VALUES (?, (SELECT number FROM run), ?, ?, ?)`, mark.Key[:], t.expiry(mark.TTL), int(mark.State), []byte(mark.Value))
	}
	for _, change := range ack.Changes {
		t.exec(`UPDATE lasting SET state = ? WHERE key = ?`, int(change.State), change.Key[:])
	}
	if len(ack.Trail) > 0 {
		t.exec(`INSERT INTO trail VALUES ((SELECT coalesce(max(n) + 1, 0) FROM trail), ?)`, ack.Trail)
	}
}

func (l *leader) Marks(ctx context.Context, keys []dedup.Key) (map[dedup.Key]store.StoredMark, error) {
	marks := map[dedup.Key]store.StoredMark{}
	err := l.store.read(ctx, l.leading(func(t *tx) {
		for _, key := range keys {
			if mark, found := t.lasting(key); found {
				marks[key] = mark
			}
		}
	}))
	return marks, err
}

func (l *leader) Trail(ctx context.Context, n int) (piece []byte, err error) {
	err = l.store.read(ctx, l.leading(func(t *tx) {
		for r := range t.query(`SELECT piece FROM trail WHERE n = ?`, n) {
			piece = r.blob()
		}
	}))
	return piece, err
}
