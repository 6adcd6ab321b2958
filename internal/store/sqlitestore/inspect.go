package sqlitestore

import (
	"context"
	"time"

	"crawlrun/internal/store"
)

func scanRun(r *row) store.Run {
	return store.Run{ID: r.text(), Open: r.bool(), Spec: r.text(), Stop: r.text(), Revision: r.text()}
}

func (s *sqliteStore) Snapshot(ctx context.Context) (store.Snapshot, error) {
	snap := store.Snapshot{Parsers: map[string]int64{}, Counts: map[string]int64{}}
	err := s.read(ctx, func(t *tx) {
		snap.Now = time.UnixMicro(t.now)
		snap.Leased, snap.Delayed, snap.Outbox, snap.OutboxBytes = t.leased, t.delayed, t.outbox, t.outboxBytes
		for r := range t.query(`SELECT id, open, spec, stop, revision, data, seed_step, seed_position FROM run`) {
			snap.Run = scanRun(r)
			snap.Run.Data, snap.SeedStep, snap.SeedPosition = r.blob(), r.int64(), r.blob()
		}
		for r := range t.query(`SELECT kind, name, n FROM tallies WHERE n != 0`) {
			switch kind, name, n := r.text(), r.text(), r.int64(); kind {
			case countTally:
				snap.Counts[name] = n
			case parserTally:
				snap.Parsers[name] = n
				snap.Pending += n
			default:
				snap.Failed = append(snap.Failed, store.FailureCount{Kind: store.FailureKind(kind), Reason: name, Count: n})
			}
		}
	})
	if err == nil {
		snap.HasLeader, err = s.hasLeader()
	}
	if err != nil {
		return store.Snapshot{}, err
	}
	store.SortFailed(snap.Failed)
	return snap, nil
}

func (s *sqliteStore) Hosts(ctx context.Context, limit int) ([]store.HostLoad, error) {
	var loads []store.HostLoad
	err := s.read(ctx, func(t *tx) {
		for r := range t.query(`SELECT * FROM hosts WHERE pending > 0 ORDER BY pending DESC, name LIMIT ?`, max(limit, 0)) {
			h := scanHost(r)
			loads = append(loads, store.HostLoad{Name: h.name, Host: h.state(t.now), Pending: h.pending, Leased: h.leased})
		}
	})
	return loads, err
}
