package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// Retry asks for the last run's failures to be tried again.
type Retry struct {
	// Permanent includes those that a rule marked as permanent.
	Permanent bool
}

// retryNote carries a Retry to the coordinator of a live run.
const (
	retryNote    = "retry"
	retryNoteTTL = time.Minute
)

var (
	retryUsual = []byte("usual")
	retryAll   = []byte("all")
)

// askForRetry hands the retry to the coordinator that leads, and waits until it
// has taken it. If that coordinator turns out to be dead, this one does it.
func (c *coordinator) askForRetry(ctx context.Context) error {
	value := retryUsual
	if c.retry.Permanent {
		value = retryAll
	}
	if err := c.store.PutNote(ctx, retryNote, value, retryNoteTTL); err != nil {
		return err
	}
	for asked := time.Now(); time.Since(asked) < retryNoteTTL/2; {
		if err := c.pause(ctx, standbyEvery); err != nil {
			return err
		}
		if note, err := readNote(ctx, c.store, retryNote); err != nil || note == nil {
			if err == nil {
				c.log.Info("the running crawl has taken its failures back into the queue")
			}
			return cmp.Or(err, errIdle)
		}
		if snap, err := c.snapshot(ctx); err != nil || !snap.Led {
			return err
		}
	}
	return nil
}

// takeRetryRequest notes a retry that another process has asked for.
func (t *term) takeRetryRequest(ctx context.Context) error {
	note, err := readNote(ctx, t.store, retryNote)
	if err != nil || note == nil {
		return err
	}
	t.retry = &Retry{Permanent: bytes.Equal(note, retryAll)}
	return t.store.PutNote(ctx, retryNote, nil, 0)
}

// retriesAtStart reports whether queue.retry_failed has something to do.
func (t *term) retriesAtStart(snap store.Snapshot, last runstate.Record) bool {
	return t.plan.Spec.Queue.RetryFailed && t.mine == "" && !t.fresh && len(snap.Failed) > 0 && last.Definition == t.plan.Spec.Definition
}

func (t *term) reopenForRetry(ctx context.Context, snap store.Snapshot, last runstate.Record) (runstate.Record, error) {
	if last.ID == "" || len(snap.Failed) == 0 {
		t.retry = nil
		t.log.Info("nothing to retry: no failures are on record")
		return last, errIdle
	}
	current, err := t.adoptBatch(ctx, last)
	if err != nil {
		return last, err
	}
	if !current {
		return last, errors.New("a later batch has opened, so the last run's failures cannot be retried; `crawlrun run` works off that batch, which includes them")
	}
	return t.resume(ctx, snap, last)
}

// requeue carries out a retry that is waiting, in a run that is open.
func (t *term) requeue(ctx context.Context) error {
	if t.retry == nil {
		return nil
	}
	moved := 0
	err := t.write(ctx, func() error {
		n, err := t.leader.Requeue(ctx, t.retry.Permanent)
		moved += n
		return err
	})
	if err != nil {
		return err
	}
	if moved == 0 {
		t.log.Info("nothing to retry: the failures are unusable start rows, or permanent (`retry --permanent` takes those too)")
	} else {
		t.log.Info("trying failures again", "count", moved)
	}
	t.retry = nil
	t.changes++
	t.workerBell.ring()
	return nil
}

// readNote returns a note's value, or nil if there is none.
func readNote(ctx context.Context, notes store.Notes, name string) ([]byte, error) {
	list, err := notes.Notes(ctx, name)
	if err != nil || len(list) == 0 || list[0].Name != name {
		return nil, err
	}
	return list[0].Value, nil
}
