package hostgate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"crawlrun/internal/store"
)

const (
	// boardTimeout bounds one update, with the swaps that it loses to other processes.
	boardTimeout = 10 * time.Second
	// boardRest is how long a board that has failed is left alone.
	boardRest = 3 * time.Second
)

// A ledger holds a host's state, and keeps it the same as the board's.
type ledger struct {
	state state
	// skew is how far the state's clock is ahead of this machine's.
	skew time.Duration
	// stored is the value that the board is thought to have.
	stored []byte
	failed time.Time
}

// update is state.update. Even with an error, its starts keep to the limits within this process.
func (l *ledger) update(ctx context.Context, board store.HostBoard, host string, r report) (starts map[string][]instant, err error) {
	if board != nil && time.Since(l.failed) > boardRest {
		if starts, err = l.updateBoard(ctx, board, host, r); err == nil {
			return starts, nil
		}
		l.failed = time.Now()
	}
	return l.state.update(r, time.Now(), l.skew), err
}

func (l *ledger) updateBoard(ctx context.Context, board store.HostBoard, host string, r report) (map[string][]instant, error) {
	ctx, cancel := context.WithTimeout(ctx, boardTimeout)
	defer cancel()
	skew, err := board.Skew(ctx)
	for pause := time.Millisecond; err == nil; {
		var s state
		if len(l.stored) > 0 && (json.Unmarshal(l.stored, &s) != nil || s.Format != stateFormat) {
			l.stored = nil
			return nil, fmt.Errorf("the limits of %s were stored by another version of crawlrun", host)
		}
		local := time.Now()
		starts, now := s.update(r, local, skew), instantOf(local.Add(skew))
		next, _ := json.Marshal(&s) // a state always marshals
		var found []byte
		var swapped bool
		if found, swapped, err = board.Swap(ctx, host, l.stored, next, s.end(now).sub(now)); swapped {
			l.state, l.skew, l.stored = s, skew, next
			return starts, nil
		}
		if bytes.Equal(found, l.stored) {
			time.Sleep(pause) // it is another process's turn
			pause = min(2*pause, pollEvery)
		}
		l.stored = found
	}
	return nil, err
}
