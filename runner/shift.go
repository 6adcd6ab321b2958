package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

const (
	// lookEvery is how often the coordinator looks at the store when no bell rings.
	lookEvery = 100 * time.Millisecond
	// stopWait is how long a stopped run waits for the pages that are under way.
	stopWait = 3 * time.Second
)

// A shift is one term's work on one run.
type shift struct {
	*term
	record runstate.Record
	run    value.Run
	sinks  *sinks.Set

	// places has the place that each start entry has reached.
	places []place
	// budget is what is left of the current refill.
	budget int

	drained, refilled, tableAsked, notesRead, stopSeen time.Time
	// roundPages is the count of pages when the seen sets were last cleared.
	roundPages int64
}

// work is the coordinator's serial loop. It ends with errFinished when the run is over.
func (t *term) work(ctx context.Context, record runstate.Record) error {
	s := &shift{term: t, record: record, run: record.Values(), drained: time.Now()}
	snap, err := t.snapshot(ctx)
	if err != nil {
		return err
	}
	// The hooks come first, since they may create or empty what the sinks write to.
	if err := s.beginHooks(ctx); err != nil {
		return err
	}
	opts := t.sinkOptions(s.run)
	opts.Stored = runstate.Items.Total(snap.Counts) > 0
	if s.sinks, err = t.plan.Sinks.Open(ctx, opts); err != nil {
		return err
	}
	defer s.sinks.Close()
	if err := s.prepare(ctx, snap); err != nil {
		return err
	}
	for {
		acted, err := s.step(ctx)
		if err == nil && acted {
			err = context.Cause(s.stopping)
		} else if err == nil {
			err = s.pause(ctx, lookEvery)
		}
		if err != nil && errors.Is(err, context.Cause(s.stopping)) {
			return s.windDown(ctx, err)
		}
		if err != nil {
			return err
		}
	}
}

func (s *shift) prepare(ctx context.Context, snap store.Snapshot) error {
	if err := s.restorePlaces(snap); err != nil {
		return err
	}
	if err := s.requeueAtStart(ctx); err != nil {
		return err
	}
	// What the last coordinator left in the outbox comes first: a sink that
	// cannot take it should be known before any page is fetched.
	if snap.Outbox > 0 {
		if _, err := s.drain(ctx); err != nil {
			return err
		}
	}
	if err := s.resendDoing(ctx); err != nil {
		return err
	}
	s.healthy()
	return nil
}

// step does what the state of the store calls for, and reports whether that was anything.
func (s *shift) step(ctx context.Context) (acted bool, err error) {
	if time.Since(s.notesRead) >= idleEvery {
		s.notesRead = time.Now()
		if err := s.serveRetry(ctx); err != nil {
			return false, err
		}
	}
	snap, err := s.snapshot(ctx)
	if err != nil {
		return false, err
	}
	// A store that was rolled back may still know this coordinator, but not its last rows.
	if snap.Run.ID != s.record.ID || snap.SeedStep != s.sources.step {
		return false, store.ErrDeposed
	}
	if snap.Run.Stop != "" {
		return false, s.stopped(ctx, snap)
	}
	if acted = s.drainIsDue(snap); acted {
		if _, err := s.drain(ctx); err != nil {
			return false, err
		}
	}
	fed, dry, err := s.refill(ctx, snap)
	if err != nil || acted || fed {
		return true, err
	}
	if dry && snap.Idle() {
		return s.whenIdle(ctx, snap)
	}
	return false, nil
}

// stopped ends the shift once the pages that were under way are in.
func (s *shift) stopped(ctx context.Context, snap store.Snapshot) error {
	if s.stopSeen.IsZero() {
		s.stopSeen = time.Now()
	}
	if snap.Leased > 0 && time.Since(s.stopSeen) < stopWait {
		return nil
	}
	return s.windDown(ctx, endOf(snap.Run))
}

// windDown stores what is in the outbox now, and then returns why.
func (s *shift) windDown(ctx context.Context, why error) error {
	snap, err := s.snapshot(ctx)
	for left := snap.Outbox; err == nil && left > 0; {
		var n int
		n, err = s.drain(ctx)
		left -= int64(max(n, 1))
	}
	return cmp.Or(err, why)
}

// scope is what hooks and checks read.
func (s *shift) scope() *eval.Scope { return &eval.Scope{Run: s.run, Now: time.Now()} }
