package runner

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// Retry asks for the last run's failures to be tried again.
type Retry struct {
	// Permanent includes those that a rule marked as permanent.
	Permanent bool
}

// retryNote carries a Retry to the coordinator of a live run, which puts its
// answer in its place: the number of failures taken back, or why it refuses.
const (
	retryNote    = "retry"
	retryNoteTTL = time.Minute
	retryUsual   = "usual"
	retryAll     = "all"
)

var (
	errNoFailures = errors.New("nothing to retry: no failures are on record")
	errLaterBatch = errors.New("a later batch has opened, so the last run's failures cannot be retried; `crawlrun run` works off that batch, which includes them")
)

// askForRetry hands the retry to the coordinator that leads, and waits for its
// answer. If that coordinator turns out to be dead, this one does it.
func (c *coordinator) askForRetry(ctx context.Context) error {
	question := retryUsual
	if c.retry.Permanent {
		question = retryAll
	}
	if err := c.store.PutNote(ctx, retryNote, []byte(question), retryNoteTTL); err != nil {
		return err
	}
	for {
		if err := c.pause(ctx, standbyEvery); err != nil {
			return err
		}
		snap, err := c.snapshot(ctx)
		if err != nil {
			return err
		}
		note, err := readNote(ctx, c.store, retryNote)
		switch {
		case err != nil || note == nil:
			return err
		case retryIn(note) == nil:
			return c.showAnswer(string(note))
		case !snap.Led:
			return c.store.PutNote(ctx, retryNote, nil, 0)
		}
	}
}

func (c *coordinator) showAnswer(answer string) error {
	moved, err := strconv.Atoi(answer)
	if err != nil {
		return errors.New(answer)
	}
	c.logRetry("the running crawl has taken its failures back into the queue", moved)
	return errIdle
}

func (c *coordinator) logRetry(what string, moved int) {
	if moved > 0 {
		c.log.Info(what, "count", moved)
	} else {
		c.log.Info("nothing to retry: there are no failures but unusable start rows and permanent ones (`retry --permanent` takes those too)")
	}
}

// retryIn is nil unless the note is a question.
func retryIn(note []byte) *Retry {
	if text := string(note); text == retryUsual || text == retryAll {
		return &Retry{Permanent: text == retryAll}
	}
	return nil
}

func (t *term) answer(ctx context.Context, text string) error {
	return t.write(ctx, func() error { return t.store.PutNote(ctx, retryNote, []byte(text), retryNoteTTL) })
}

// serveRetry carries out a retry that another process has asked for, in a run that is open.
func (t *term) serveRetry(ctx context.Context) error {
	note, err := readNote(ctx, t.store, retryNote)
	asked := retryIn(note)
	if asked == nil {
		return err
	}
	moved, err := t.requeue(ctx, *asked)
	if err != nil {
		return err
	}
	return t.answer(ctx, strconv.Itoa(moved))
}

// reopensForAnother reports whether another process has asked for a retry that
// the finished run can take. One that it cannot is that process's error alone.
func (t *term) reopensForAnother(ctx context.Context, snap store.Snapshot, last runstate.Record) (bool, error) {
	note, err := readNote(ctx, t.store, retryNote)
	if retryIn(note) == nil {
		return false, err
	}
	switch err := t.checkRetry(ctx, snap, last); {
	case err == nil || transient(err):
		return err == nil, err
	case errors.Is(err, errNoFailures):
		return false, t.answer(ctx, "0")
	default:
		return false, t.answer(ctx, t.redact(err.Error()))
	}
}

// retriesAtStart reports whether queue.retry_failed has something to do.
func (t *term) retriesAtStart(snap store.Snapshot, last runstate.Record) bool {
	return t.plan.Spec.Queue.RetryFailed && t.mine == "" && !t.fresh && len(snap.Failed) > 0 && last.Definition == t.plan.Spec.Definition
}

// carryOver stands in for a new run whose rows would not include the last one's
// failures. It resumes that run to keep them, with its hooks and seen sets anew.
func (t *term) carryOver(ctx context.Context, snap store.Snapshot, last runstate.Record) (runstate.Record, error) {
	if err := t.checkResume(snap, last); err != nil {
		return last, err
	}
	if err := t.write(ctx, func() error { return t.leader.NewRound(ctx) }); err != nil {
		return last, err
	}
	if err := t.oweBeginHooks(ctx, runstate.Record{}); err != nil {
		return last, err
	}
	last.FirstEnded = time.Time{}
	return t.resume(ctx, snap, last)
}

func (t *term) checkRetry(ctx context.Context, snap store.Snapshot, last runstate.Record) error {
	if last.ID == "" || len(snap.Failed) == 0 {
		return errNoFailures
	}
	if current, err := t.adoptBatch(ctx, last); err != nil || !current {
		return cmp.Or(err, errLaterBatch)
	}
	return t.checkResume(snap, last)
}

func (t *term) reopenForRetry(ctx context.Context, snap store.Snapshot, last runstate.Record) (runstate.Record, error) {
	switch err := t.checkRetry(ctx, snap, last); {
	case errors.Is(err, errNoFailures):
		t.log.Info(err.Error())
		return last, errIdle
	case err != nil:
		return last, err
	}
	return t.resume(ctx, snap, last)
}

// requeueAtStart carries out this process's own retry, by its command or by queue.retry_failed.
func (t *term) requeueAtStart(ctx context.Context) error {
	if t.retry == nil && !t.retryFailed {
		return nil
	}
	if _, err := t.requeue(ctx, *cmp.Or(t.retry, &Retry{})); err != nil {
		return err
	}
	t.retry, t.retryFailed = nil, false
	return nil
}

func (t *term) requeue(ctx context.Context, retry Retry) (moved int, err error) {
	err = t.write(ctx, func() error {
		n, err := t.leader.Requeue(ctx, retry.Permanent)
		moved += n
		return err
	})
	if err != nil {
		return 0, err
	}
	t.logRetry("trying failures again", moved)
	t.changes++
	t.workerBell.ring()
	return moved, nil
}
