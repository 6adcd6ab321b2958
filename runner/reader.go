package runner

import (
	"context"
	"time"

	"crawlrun/internal/seed"
)

// A reader reads one start source in a goroutine of its own, so that a source
// which blocks never holds up the outbox. Only the coordinator calls its methods.
type reader struct {
	source   seed.Source
	position []byte
	ctx      context.Context
	cancel   context.CancelFunc
	// answer is not nil while a read is under way.
	answer chan answer
	// unqueued says that a batch was handed out and is not known to be stored.
	unqueued bool

	// A pass is the batches up to one that says Dry. quietFrom is the count of
	// changes to the queue when the pass began, or -1 if the queue was not idle.
	inPass    bool
	quietFrom int64
	driedAt   time.Time
}

type answer struct {
	batch seed.Batch
	err   error
}

// rests reports whether a source that ran dry should be left alone. An idle
// queue wakes it for a last pass. If nothing came of that, it is exhausted,
// and is asked again only under --keep-alive.
func (r *reader) rests(idle bool, changes int64, keepAlive bool) bool {
	if r.inPass {
		return false
	}
	recent := time.Since(r.driedAt) < idleEvery
	exhausted := idle && !r.driedAt.IsZero() && r.quietFrom == changes
	if exhausted && (recent || !keepAlive) || !idle && recent {
		return true
	}
	r.inPass, r.quietFrom = true, -1
	if idle {
		r.quietFrom = changes
	}
	return false
}

// poll gives the next batch if it has been read. Otherwise it rings done when it has.
func (r *reader) poll(limit int, done bell) (batch seed.Batch, ok bool, err error) {
	if r.answer == nil {
		r.answer = make(chan answer, 1)
		go func(to chan<- answer) {
			batch, err := r.source.Next(r.ctx, limit)
			to <- answer{batch, err}
			done.ring()
		}(r.answer)
	}
	select {
	case a := <-r.answer:
		r.answer, r.unqueued = nil, true
		if a.batch.State == seed.Dry {
			r.inPass, r.driedAt = false, time.Now()
		}
		return a.batch, true, a.err
	default:
		return batch, false, nil
	}
}

// queued says that the last batch is in the store, with its position.
func (r *reader) queued(ctx context.Context, position []byte) error {
	if err := r.source.Queued(ctx); err != nil {
		return err
	}
	r.position, r.unqueued = position, false
	return nil
}

// close gives a read a moment to notice. One of standard input never does, and is left.
func (r *reader) close() {
	r.cancel()
	if r.answer != nil {
		select {
		case <-r.answer:
		case <-time.After(lookEvery):
			return
		}
	}
	_ = r.source.Close() // it was only read
}
