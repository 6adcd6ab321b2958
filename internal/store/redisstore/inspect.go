package redisstore

import (
	"context"
	"strconv"
	"strings"

	"crawlrun/internal/store"
)

var (
	snapshotScript = newScript(readOnly, "snapshot")
	failuresScript = newScript(readOnly, "failures")
	loadsScript    = newScript(readOnly, "loads", "hosts")
)

func (s *redisStore) Snapshot(ctx context.Context) (store.Snapshot, error) {
	a, err := s.run(ctx, snapshotScript, "", pack())
	if err != nil {
		return store.Snapshot{}, err
	}
	snap := store.Snapshot{
		Now: a.time(), HasLeader: a.bool(),
		Run:    store.Run{ID: a.text(), Open: a.bool(), Spec: a.text(), Stop: a.text(), Revision: a.text(), Data: a.bytes()},
		Leased: a.int64(), Delayed: a.int64(), Outbox: a.int64(), OutboxBytes: a.int64(),
		SeedStep: a.int64(), SeedPosition: a.bytes(),
		Parsers: map[string]int64{}, Counts: map[string]int64{},
	}
	for l := a.list(); l.more(); {
		field, n := l.text(), l.int64()
		if parser, ok := strings.CutPrefix(field, "p"); ok {
			snap.Parsers[parser] = n
			snap.Pending += n
		} else {
			snap.Counts[field[1:]] = n
		}
	}
	for l := a.list(); l.more(); {
		kind, reason, _ := strings.Cut(l.text(), ":")
		snap.Failed = append(snap.Failed, store.FailureCount{Kind: store.FailureKind(kind), Reason: reason, Count: l.int64()})
	}
	store.SortFailed(snap.Failed)
	return snap, nil
}

func (s *redisStore) Failures(ctx context.Context, after string, limit int) ([]store.Failure, error) {
	number, _ := strconv.ParseInt(after, 16, 64) // none is 0
	return s.failures(ctx, number, limit, false)
}

func (s *redisStore) RecentFailures(ctx context.Context, limit int) ([]store.Failure, error) {
	return s.failures(ctx, 0, limit, true)
}

func (s *redisStore) failures(ctx context.Context, after int64, limit int, newestFirst bool) ([]store.Failure, error) {
	a, err := s.run(ctx, failuresScript, "", pack().int64(after).int(max(limit, 0)).bool(newestFirst))
	if err != nil {
		return nil, err
	}
	var failures []store.Failure
	for a.more() {
		failures = append(failures, store.Failure{
			ID: a.text(), Kind: store.FailureKind(a.text()), Task: a.text(),
			Reason: a.text(), Message: a.text(), Permanent: a.bool(), Detail: a.bytes(),
		})
	}
	return failures, nil
}

func (s *redisStore) Hosts(ctx context.Context, limit int) ([]store.HostLoad, error) {
	a, err := s.run(ctx, loadsScript, "", pack().int(limit))
	if err != nil {
		return nil, err
	}
	var loads []store.HostLoad
	for a.more() {
		loads = append(loads, a.host())
	}
	return loads, nil
}
