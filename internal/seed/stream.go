package seed

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
)

// reader gives a source's rows from the first, and then io.EOF.
type reader interface {
	read(ctx context.Context) (Row, error)
	// waiting reports whether the next read may block, on a pipe or the network.
	// If so, the rows read so far are returned first.
	waiting() bool
	Close() error
}

// position counts the rows given so far, and fingerprints them in order.
type position struct {
	rows   uint64
	digest dedup.Key
}

const positionVersion = 1

var errPosition = errors.New("the place saved for this start entry was written by another version of crawlrun; finish the run with that version, or use --fresh")

func (p position) encode() []byte {
	return append(binary.BigEndian.AppendUint64([]byte{positionVersion}, p.rows), p.digest[:]...)
}

func decodePosition(b []byte) (position, error) {
	if len(b) == 0 {
		return position{}, nil
	}
	if len(b) != len(position{}.encode()) || b[0] != positionVersion {
		return position{}, errPosition
	}
	return position{rows: binary.BigEndian.Uint64(b[1:]), digest: dedup.Key(b[9:])}, nil
}

// stream makes a Source of a reader. It resumes by reading the rows again, which
// is the only way to know that they are still the same rows. The reader is not
// opened until the first Next, since that may be slow.
type stream struct {
	open  func(ctx context.Context) (reader, error)
	saved position
	// ordered is the name of the source if its rows have no RowKey, as a file's do not. A resume
	// is then refused if they have changed. Any other source starts again from its first row,
	// and the store skips the rows whose RowKey it has seen.
	ordered string

	rows reader
	at   position
	buf  []byte
}

func (s *stream) resume(ctx context.Context) error {
	rows, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.rows, s.at = rows, position{}
	for err == nil && s.at.rows < s.saved.rows {
		_, err = s.step(ctx)
	}
	if changed := errors.Is(err, io.EOF) || err == nil && s.at != s.saved; !changed {
		return err
	}
	if s.ordered != "" {
		return fmt.Errorf("%s no longer begins with the %d rows that this run has already taken from it; "+
			"give the same rows again (more may follow them), or use --fresh to start over", s.ordered, s.saved.rows)
	}
	if err := s.Close(); err != nil {
		return err
	}
	s.saved = position{}
	return s.resume(ctx)
}

func (s *stream) step(ctx context.Context) (Row, error) {
	if err := ctx.Err(); err != nil {
		return Row{}, err
	}
	row, err := s.rows.read(ctx)
	if err != nil {
		return Row{}, err
	}
	if row.RowKey.IsZero() {
		s.buf = value.AppendValue(s.buf[:0], row.Values)
	} else {
		s.buf = append(s.buf[:0], row.RowKey[:]...)
	}
	s.at = position{rows: s.at.rows + 1, digest: dedup.Of(s.at.digest[:], s.buf)}
	return row, nil
}

func (s *stream) Next(ctx context.Context, limit int) (Batch, error) {
	if s.rows == nil {
		if err := s.resume(ctx); err != nil {
			return Batch{}, err
		}
	}
	var batch Batch
	for len(batch.Rows) < limit && (len(batch.Rows) == 0 || !s.rows.waiting()) {
		row, err := s.step(ctx)
		if errors.Is(err, io.EOF) {
			batch.State = Done
			break
		}
		if err != nil {
			return Batch{}, err
		}
		batch.Rows = append(batch.Rows, row)
	}
	batch.Position = s.at.encode()
	return batch, nil
}

func (s *stream) Queued(context.Context) error { return nil }

func (s *stream) Close() (err error) {
	if s.rows != nil {
		err, s.rows = s.rows.Close(), nil
	}
	return err
}
