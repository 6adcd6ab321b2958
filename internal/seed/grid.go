package seed

import (
	"context"
	"encoding/binary"
	"fmt"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// gridSource gives a row for each combination of the values of a `for`. A start
// entry with no source uses an empty `for`, which gives one row with no columns.
type gridSource struct {
	grid *eval.Grid
	pos  schema.Pos
	next int
}

func openGrid(e entry, saved position, opts Options) (Source, error) {
	// now() stands still, so that a resumed run gets the same values.
	grid, err := e.combinations.Open(&eval.Scope{Run: opts.Run, Now: opts.Run.Started})
	if err != nil {
		return nil, err
	}
	s := &gridSource{grid: grid, pos: e.Pos, next: int(saved.rows)}
	if s.next > grid.Len() || s.next > 0 && s.position() != saved {
		return nil, fmt.Errorf("%s: the values of `for` are not those that this run began with; restore them, or use --fresh to start over", e.Pos)
	}
	return s, nil
}

func (s *gridSource) row(index int) map[string]any {
	values := map[string]any{}
	for _, f := range s.grid.At(index) {
		values[f.Name] = f.Value
	}
	return values
}

// position fingerprints the grid's size, first row and latest row, so that a resume can tell if the values changed.
func (s *gridSource) position() position {
	if s.next == 0 {
		return position{}
	}
	size := binary.AppendUvarint(nil, uint64(s.grid.Len()))
	return position{uint64(s.next), dedup.Of(size, value.AppendValue(nil, s.row(0)), value.AppendValue(nil, s.row(s.next-1)))}
}

func (s *gridSource) Next(_ context.Context, limit int) (batch Batch, _ error) {
	where := s.pos.String()
	for ; len(batch.Rows) < limit && s.next < s.grid.Len(); s.next++ {
		batch.Rows = append(batch.Rows, Row{Values: s.row(s.next), Where: where})
	}
	if batch.Position = s.position().encode(); s.next == s.grid.Len() {
		batch.State = Done
	}
	return batch, nil
}

func (s *gridSource) Queued(context.Context) error { return nil }
func (s *gridSource) Close() error                 { return nil }
