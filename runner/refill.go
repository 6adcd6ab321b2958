package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"crawlrun/internal/request"
	"crawlrun/internal/runstate"
	"crawlrun/internal/seed"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
)

// starvedFactor is how far past refill_below the queue may be filled while its
// hosts are too few, or too slow, to keep the workers busy.
const starvedFactor = 20

// A place is how far a start entry has been queued. The places are stored in
// the same step as the rows that move them.
type place struct {
	Position []byte `json:"position,omitempty"`
	Done     bool   `json:"done,omitempty"`
}

func (s *shift) restorePlaces(snap store.Snapshot) error {
	s.places = make([]place, len(s.plan.Spec.Start))
	if len(snap.SeedPosition) > 0 {
		if err := json.Unmarshal(snap.SeedPosition, &s.places); err != nil {
			return err
		}
	}
	for entry := range s.places {
		if s.plan.Sources.FromTasks(entry) {
			s.places[entry].Done = true
		}
	}
	s.sources.keep(s.record.ID, snap.SeedStep, s.places)
	return nil
}

// sealed reports whether every source has given its last row.
func (s *shift) sealed() bool {
	return !slices.ContainsFunc(s.places, func(p place) bool { return !p.Done })
}

// refill queues one group of start rows if the queue is low. dry says that no
// source has a row to give now.
func (s *shift) refill(ctx context.Context, snap store.Snapshot) (fed, dry bool, err error) {
	if s.budget <= 0 {
		if !s.queueIsLow(snap) {
			return false, false, nil
		}
		s.budget = s.plan.Spec.Queue.Refill
	}
	if fed, dry, err = s.takeRows(ctx, snap.Idle()); !fed && err == nil {
		fed, err = s.takeTasks(ctx, snap.Idle())
	}
	if dry && !fed {
		s.budget = 0
	}
	return fed, dry, err
}

// queueIsLow also holds when a slow host fills the queue, and further rows may
// be for other hosts.
func (s *shift) queueIsLow(snap store.Snapshot) bool {
	low := int64(s.plan.Spec.Queue.RefillBelow)
	if s.plan.Starts.VariedHosts() && snap.Leased < int64(s.concurrency)/2 && time.Since(s.refilled) > idleEvery {
		low *= starvedFactor
	}
	return snap.Pending < max(low, 1)
}

// takeRows queues the rows that the first source with any has read.
func (s *shift) takeRows(ctx context.Context, idle bool) (fed, dry bool, err error) {
	for entry, at := range s.places {
		if at.Done {
			continue
		}
		r, err := s.sources.reader(ctx, entry, at.Position, s.run)
		if err != nil {
			return false, false, err
		}
		if r.rests(idle, s.changes, s.opts.KeepAlive) {
			continue
		}
		batch, ok, err := r.poll(min(s.budget, store.MaxSeeds), s.coordinatorBell)
		if err != nil || !ok {
			return false, false, err
		}
		if err := s.queueRows(ctx, entry, batch); err != nil {
			return false, false, err
		}
		return true, false, r.queued(ctx, batch.Position)
	}
	return false, true, nil
}

func (s *shift) queueRows(ctx context.Context, entry int, batch seed.Batch) error {
	seeds := make([]store.Seed, 0, len(batch.Rows))
	for _, row := range batch.Rows {
		var requests []*request.Request
		err := row.Err
		if err == nil {
			requests, err = s.plan.Starts.Requests(entry, row.Values, s.run)
		}
		switch {
		case err != nil:
			seeds = append(seeds, store.Seed{RowKey: row.RowKey, Failure: s.rowFailure("unusable row", err.Error(), row.Where, row.Values)})
		case len(requests) > 0:
			seeds = append(seeds, store.Seed{RowKey: row.RowKey, Requests: s.plan.queued(requests)})
		}
	}
	now := place{Position: batch.Position, Done: batch.State == seed.Done}
	if len(seeds) == 0 && !now.Done && bytes.Equal(now.Position, s.places[entry].Position) {
		return nil
	}
	s.places[entry] = now
	return s.seed(ctx, seeds)
}

func (s *shift) seed(ctx context.Context, seeds []store.Seed) error {
	position, err := json.Marshal(s.places)
	if err != nil {
		return err
	}
	var added int
	err = s.write(ctx, func() (err error) {
		added, err = s.leader.Seed(ctx, s.sources.step+1, seeds, position)
		return err
	})
	if err != nil {
		return err
	}
	s.sources.step++
	s.budget -= added
	if added > 0 {
		s.changes++
		s.refilled = time.Now()
		s.waitingFor("")
		s.workerBell.ring()
	}
	s.presence.coordinator(func(c *runstate.Coordinator) { c.Sealed = s.table == nil && s.sealed() })
	return nil
}

func (s *shift) rowFailure(reason, message, where string, row map[string]any) *store.Failure {
	detail := runstate.Detail{Time: time.Now(), Row: where}
	if row != nil {
		detail.Values = s.redact(string(value.AppendJSON(nil, row)))
	}
	failure := store.Failure{Reason: reason, Message: s.redact(message), Detail: detail.Bytes()}
	s.failures.report(failure, "row", where)
	return &failure
}
