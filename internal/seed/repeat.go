package seed

import (
	"context"
	"errors"
	"io"
)

// repeater runs a query again and again. It needs no position: after a restart
// it gives the rows again, and the store skips them by their Once.
type repeater struct {
	query query
	seen  *tally

	// pass is the result that is being read, if any.
	pass *spool
	// last says that the pass began with nothing under way that could add rows,
	// and has brought no new one so far.
	last bool
}

func (r *repeater) Next(ctx context.Context, limit int) (batch Batch, err error) {
	if r.pass == nil {
		r.last = r.query.opts.Idle == nil || r.query.opts.Idle()
		if r.pass, err = r.query.spool(ctx); err != nil {
			return Batch{}, err
		}
	}
	batch.Position = position{}.encode()
	for len(batch.Rows) < limit {
		row, first, err := r.pass.next(r.seen)
		if errors.Is(err, io.EOF) {
			if batch.State = Dry; r.last {
				batch.State = Done
			}
			return batch, r.endPass()
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return Batch{}, err
		}
		if first {
			batch.Rows, r.last = append(batch.Rows, row), false
		}
	}
	return batch, nil
}

func (r *repeater) endPass() (err error) {
	if r.pass != nil {
		err, r.pass = r.pass.Close(), nil
	}
	return err
}

func (r *repeater) Queued(context.Context) error { return nil }
func (r *repeater) Close() error                 { return errors.Join(r.endPass(), r.seen.Close()) }
