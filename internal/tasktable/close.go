package tasktable

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/schema"
)

// Closing is what came of Close. With neither Closed nor WaitingFor, the sweep
// found rows to take.
type Closing struct {
	Closed bool
	// WaitingFor names the crawl that keeps the batch open.
	WaitingFor string
	// Strays describes the rows with a NULL or unknown state, if there are any.
	Strays string
}

// Close ends the batch if no row is left. The queue and the outbox must be
// idle, since a row in state 2 is taken to be lost, and goes back to 0.
func (t *Table) Close(ctx context.Context) (Closing, error) {
	// An upstream may add rows up to the moment that it finishes, so the sweep
	// proves nothing unless it begins after that.
	waitingFor, err := t.upstream(ctx)
	if err != nil || waitingFor != "" {
		return Closing{WaitingFor: waitingFor}, err
	}
	strays, err := t.sweep(ctx)
	if err == nil && t.counts.Doing > 0 {
		if err = t.reset(ctx, fmt.Sprintf("= %d", stateDoing)); err == nil {
			t.counts.Todo, t.counts.Doing = t.counts.Todo+t.counts.Doing, 0
		}
	}
	closed := t.ahead == nil
	if err == nil {
		err = t.saveCounts(ctx, closed)
	}
	if err != nil || !closed {
		return Closing{}, t.failure("closing the batch of", err)
	}
	return Closing{Closed: true, Strays: strays}, nil
}

// upstream describes the first crawl that the batch must wait for.
func (t *Table) upstream(ctx context.Context) (string, error) {
	if t.records == nil || t.batch.done {
		return "", nil
	}
	for _, u := range t.plan.tasks.Batch.FinishAfter {
		check := t.upstreamBatch
		if u.RedisKey != "" {
			check = t.upstreamQueue
		}
		if waitingFor, err := check(ctx, u); err != nil || waitingFor != "" {
			return waitingFor, err
		}
	}
	return "", nil
}

func (t *Table) upstreamQueue(ctx context.Context, u schema.Upstream) (string, error) {
	unfinished, err := t.opts.Unfinished(ctx, u.RedisKey)
	if err != nil || !unfinished {
		return "", err
	}
	return fmt.Sprintf("the crawl under the Redis key %s, which has work left", u.RedisKey), nil
}

// upstreamBatch also waits for a crawl that has yet to start, or to start its
// due batch: started together, either may be the first to get here.
func (t *Table) upstreamBatch(ctx context.Context, u schema.Upstream) (string, error) {
	r, err := openRecords(ctx, t.db, u.BatchTable)
	if errors.Is(err, sqldb.ErrNoTable) {
		return fmt.Sprintf("the batch record table %s, which does not exist yet (check its name at %s)", u.BatchTable, u.Pos), nil
	} else if err != nil {
		return "", err
	}
	b, err := r.last(ctx)
	if err != nil {
		return "", err
	}
	now, err := t.now(ctx)
	switch due := b.date.Add(b.every); {
	case err != nil:
		return "", err
	case b.id == 0:
		return "the first batch of " + u.BatchTable, nil
	case !b.done:
		return fmt.Sprintf("batch %d of %s, which is still open", b.id, u.BatchTable), nil
	case b.every > 0 && !wallOf(now, t.zone).Before(due):
		return fmt.Sprintf("the next batch of %s, which has been due since %s", u.BatchTable, due.Format(time.DateTime)), nil
	}
	return "", nil
}
