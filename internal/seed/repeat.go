package seed

import (
	"context"
	"errors"
	"io"
)

// repeater runs a query again and again. After each pass its State is CaughtUp, never Done: only
// the coordinator knows when no more rows can come. It needs no position: after a restart
// it gives the rows again, and the store skips them by their RowKey.
type repeater struct {
	query query
	seen  *rowKeys

	// pass is the result that is being read, if any.
	pass *spool
}

func (r *repeater) Next(ctx context.Context, limit int) (batch Batch, err error) {
	if r.pass == nil {
		if r.pass, err = r.query.spool(ctx); err != nil {
			return Batch{}, err
		}
	}
	batch.Position = position{}.encode()
	for len(batch.Rows) < limit {
		row, first, err := r.pass.next(r.seen)
		if errors.Is(err, io.EOF) {
			batch.State = CaughtUp
			return batch, r.endPass()
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return Batch{}, err
		}
		if first {
			batch.Rows = append(batch.Rows, row)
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
