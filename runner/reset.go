package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

const resetLease = 30 * time.Second

// Reset deletes parts of the store once confirm agrees. It refuses while any
// process of the crawl is alive, and holds the lead so that none can start.
func (s *Store) Reset(ctx context.Context, parts store.Parts, confirm func(store.Snapshot) error) error {
	snap, err := s.unused(ctx)
	if err == nil {
		err = confirm(snap)
	}
	if err == nil {
		_, err = s.unused(ctx) // the answer may have taken a while
	}
	if err != nil {
		return err
	}
	leader, err := s.Lead(ctx, resetLease)
	if err != nil {
		return err
	}
	return errors.Join(leader.Reset(ctx, parts), ignoreDeposed(leader.Resign(ctx)))
}

func (s *Store) unused(ctx context.Context) (store.Snapshot, error) {
	const advice = "stop it first, or, if it has just died, try again when its lease has run out"
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return snap, err
	}
	if snap.Led {
		return snap, errors.New("this crawl is running: " + advice)
	}
	if s.Embedded {
		return snap, nil
	}
	processes, err := runstate.Processes(ctx, s)
	if err == nil && len(processes) > 0 {
		err = fmt.Errorf("a process of this crawl is running on %s (pid %d): %s", processes[0].Host, processes[0].PID, advice)
	}
	return snap, err
}

func ignoreDeposed(err error) error {
	if errors.Is(err, store.ErrDeposed) {
		return nil
	}
	return err
}
