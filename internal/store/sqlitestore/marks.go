package sqlitestore

import (
	"context"
	"math"
	"slices"
	"time"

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

// scopeName gives a Lease's Scope.
func scopeName(scope int64) string {
	if scope == runScope {
		return ""
	}
	return formatID(scope)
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
		return mark.Age > 0 && mark.State != store.Unfinished && m.Version.In(mark.Value)
	}
	mark, found := t.lasting(m.Former)
	return found && mark.Age > 0 && mark.State == store.Plain && m.Version.IsZero()
}

// allSeen applies a request's UnlessSeen.
func (t *tx) allSeen(keys []dedup.Key) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key dedup.Key) bool { return !t.storedByEarlierRun(dedup.Mark{Lasting: key}) })
}

// runMark reports whether a run mark is recorded, and when it expires, if ever.
func (t *tx) runMark(scope int64, key dedup.Key) (expires time.Time, found bool) {
	const where = ` WHERE scope = ? AND key = ? AND coalesce(expires > ?, 1)`
	query := `SELECT expires FROM kept` + where
	if scope == runScope {
		query = `SELECT expires FROM seen` + where
	}
	for r := range t.query(query, scope, key[:], t.now) {
		if micros := r.int64(); micros != 0 {
			expires = time.UnixMicro(micros)
		}
		return expires, true
	}
	return expires, false
}

// isDuplicate is the opposite of markIfNew, and records nothing.
func (t *tx) isDuplicate(scope int64, m dedup.Mark) bool {
	_, marked := t.runMark(scope, m.Run)
	return !m.Always && (marked || t.storedByEarlierRun(m))
}

// admit is markIfNew for a request, which it counts if it is a duplicate.
func (t *tx) admit(scope int64, m dedup.Mark, dropped string) bool {
	link := store.Link{Scope: scopeName(scope), Run: m.Run, Lasting: m.Lasting}
	switch {
	case t.storedByEarlierRun(m):
		t.tallies[tally{countTally, store.SeenBefore}]++
	case t.reported[link] && !m.Always:
	case t.markForRun(scope, m):
		return true
	case t.reported != nil && len(t.repeats) < store.MaxRepeats:
		expires, _ := t.runMark(scope, m.Run)
		t.repeats, t.reported[link] = append(t.repeats, store.Repeat{Link: link, Expires: expires}), true
	}
	if dropped != "" {
		t.tallies[tally{countTally, dropped}]++
	}
	return false
}

// markIfNew reports whether a request or item is not a duplicate, and if so records its mark.
func (t *tx) markIfNew(scope int64, m dedup.Mark) bool {
	// Most items have no mark, and the look-ups put their keys on the heap even to find that out.
	return m == dedup.Mark{} || !t.storedByEarlierRun(m) && t.markForRun(scope, m)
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
		t.exec(`UPDATE lasting SET state = ?, value = iif(?, ?, value) WHERE key = ?`, int(change.State), change.Value != "", []byte(change.Value), change.Key[:])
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
