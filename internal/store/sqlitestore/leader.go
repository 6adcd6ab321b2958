package sqlitestore

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/gofrs/flock"

	"crawlrun/internal/store"
)

// Leadership is two file locks. Coordinators compete for the first. The winner also takes
// the second, which Snapshot tests to see whether there is a leader. If it tested the
// first, a status command could make a starting run believe that another is at work.
const (
	leadSuffix = ".lock"
	liveSuffix = ".live"
)

type leader struct {
	store      *sqliteStore
	lead, live *flock.Flock
	file       fs.FileInfo
}

func (s *sqliteStore) Lead(ctx context.Context, _ time.Duration) (store.Leader, error) {
	l := &leader{store: s, lead: flock.New(s.path + leadSuffix), live: flock.New(s.path + liveSuffix)}
	won, err := l.lead.TryLock()
	if err != nil {
		return nil, s.explain(err)
	} else if !won {
		return nil, store.ErrBusy
	}
	s.leader.Store(l)
	if err := l.takeOver(ctx); err != nil {
		return nil, errors.Join(err, l.release())
	}
	return l, nil
}

func (l *leader) takeOver(ctx context.Context) (err error) {
	if _, err = l.live.TryLockContext(ctx, time.Millisecond); err != nil {
		return l.store.explain(err)
	}
	if l.file, err = os.Stat(l.store.path); err != nil {
		return l.store.explain(err)
	}
	return l.store.write(ctx, func(t *tx) {
		migrate(t.conn)
		t.expireLeases(math.MaxInt64)
	})
}

func (l *leader) release() error {
	l.store.leader.CompareAndSwap(l, nil)
	return l.store.explain(errors.Join(l.live.Unlock(), l.lead.Unlock()))
}

// hasLeader reports whether any process leads.
func (s *sqliteStore) hasLeader() (bool, error) {
	if s.leader.Load() != nil {
		return true, nil
	}
	live := flock.New(s.path+liveSuffix, flock.SetFlag(os.O_RDONLY))
	free, err := live.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, s.explain(errors.Join(err, live.Unlock()))
}

// leading runs body only while l leads.
func (l *leader) leading(body func(*tx)) func(*tx) {
	return func(t *tx) {
		if l.store.leader.Load() != l {
			t.fail(store.ErrNotLeader)
			return
		}
		body(t)
	}
}

// writeDurably is for changes that the coordinator acts on outside the store.
func (l *leader) writeDurably(ctx context.Context, body func(*tx)) error {
	if err := l.store.write(ctx, l.leading(body)); err != nil {
		return err
	}
	return l.store.sync()
}

func (l *leader) Resign(context.Context) error { return l.release() }

func (l *leader) Renew(ctx context.Context) error {
	// Once the file is deleted or replaced, its locks keep nobody out.
	if file, err := os.Stat(l.store.path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, l.file) {
		return errors.Join(store.ErrNotLeader, l.release())
	}
	for step, more := 0, true; more && step < store.UpkeepSteps; step++ {
		if err := l.store.write(ctx, l.leading(func(t *tx) { more = t.upkeep() })); err != nil {
			return err
		}
	}
	return nil
}

// upkeep deletes a bounded number of expired records, and reports whether more may be left.
func (t *tx) upkeep() bool {
	const n = store.UpkeepStep
	t.exec(`DELETE FROM notes WHERE expires <= ?`, t.now)
	t.exec(`DELETE FROM workers WHERE at <= ?`, t.after(-store.WorkerMemory))
	return n == max(
		t.exec(`DELETE FROM seen WHERE (scope, key) IN (SELECT scope, key FROM seen WHERE expires <= ? LIMIT ?)`, t.now, n),
		t.exec(`DELETE FROM kept WHERE (scope, key) IN (SELECT scope, key FROM kept WHERE expires <= ? LIMIT ?)`, t.now, n),
		t.exec(`DELETE FROM lasting WHERE key IN (SELECT key FROM lasting WHERE expires <= ? LIMIT ?)`, t.now, n),
		t.exec(`DELETE FROM hosts WHERE id IN (SELECT id FROM hosts WHERE line = ? AND rank <= ? LIMIT ?)`, lineIdle, t.now, n))
}

func (l *leader) Begin(ctx context.Context, run store.Run) error {
	return l.writeDurably(ctx, func(t *tx) {
		if t.number(`SELECT id = ? FROM run`, run.ID) == 1 {
			return
		}
		t.reset(store.Parts{Queue: true, Failed: true})
		t.exec(`UPDATE run SET number = number + 1`)
		t.setRun(run)
	})
}

func (l *leader) SetRun(ctx context.Context, run store.Run) error {
	return l.writeDurably(ctx, func(t *tx) { t.setRun(run) })
}

func (t *tx) setRun(run store.Run) {
	t.exec(`UPDATE run SET id = ?, open = ?, spec = ?, stop = ?, data = ?, revision = ?`,
		run.ID, run.Open, run.Spec, run.Stop, run.Data, rand.Text())
}

func (l *leader) NewRound(ctx context.Context) error {
	return l.store.write(ctx, l.leading(func(t *tx) {
		if t.outbox == 0 && t.number(`SELECT EXISTS (SELECT 1 FROM requests)`) == 0 {
			t.exec(`DELETE FROM seen; DELETE FROM trail; UPDATE run SET number = number + 1`)
		}
	}))
}

func (l *leader) Reset(ctx context.Context, parts store.Parts) error {
	return l.writeDurably(ctx, func(t *tx) { t.reset(parts) })
}

// reset empties whole tables, which SQLite does by the page and not by the row.
func (t *tx) reset(parts store.Parts) {
	if parts.Queue {
		t.exec(`DELETE FROM requests; DELETE FROM ready; DELETE FROM delayed; DELETE FROM leases;
			DELETE FROM seen; DELETE FROM kept; DELETE FROM tasks; DELETE FROM updates; DELETE FROM outbox; DELETE FROM trail;
			UPDATE run SET id = '', open = 0, spec = '', stop = '', revision = '', data = NULL,
				seed_step = 0, seed_added = 0, seed_position = NULL`)
		t.exec(`DELETE FROM tallies WHERE kind IN (?, ?)`, countTally, parserTally)
		t.exec(`UPDATE hosts SET line = ?, rank = max(paused, started + ?), pending = 0, leased = 0, head = ? WHERE line < ?`,
			lineIdle, store.HostMemory.Microseconds(), noHead, lineIdle)
		t.totals = totals{serial: t.serial}
	}
	if parts.Seen {
		t.exec(`DELETE FROM seen; DELETE FROM kept; DELETE FROM lasting; DELETE FROM trail; DELETE FROM sightings; UPDATE run SET number = number + 1`)
	}
	if parts.Failed {
		t.exec(`DELETE FROM failures`)
		t.exec(`DELETE FROM tallies WHERE kind NOT IN (?, ?)`, countTally, parserTally)
	}
	if parts.Notes {
		t.exec(`DELETE FROM notes`)
		t.exec(`DELETE FROM hosts WHERE line = ?`, lineIdle)
		t.exec(`UPDATE hosts SET line = ?, rank = 0, slots = 0, gap = 0, memo = NULL, version = 0, paused = 0,
			started = 0, jitter = 0, claims = 0, claims_before = 0`, lineWaiting)
	}
}
