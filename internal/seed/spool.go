package seed

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"crawlrun/internal/value"
)

// spool holds a query's whole result on disk, so that the connection is free
// long before the crawl has used the rows.
type spool struct {
	file *os.File
	in   *bufio.Reader
	// where names the query, and given counts the rows that have been read.
	where string
	given int
	buf   []byte
}

func (q query) spool(ctx context.Context) (*spool, error) {
	dir := q.opts.SpoolDir
	if dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, spoolFailed(err)
		}
	}
	file, err := os.CreateTemp(dir, "start-*.rows")
	if err != nil {
		return nil, spoolFailed(err)
	}
	// Where an open file can be unlinked, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	s := &spool{file: file, in: bufio.NewReader(file), where: fmt.Sprintf("the query at %s, row ", q.SQL.Pos)}
	if err := s.fill(ctx, q); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func spoolFailed(err error) error {
	return fmt.Errorf("keeping the rows of the start query on disk: %w", err)
}

func (s *spool) fill(ctx context.Context, q query) error {
	out := bufio.NewWriter(s.file)
	err := q.run(ctx, false, func(row map[string]any) error {
		s.buf = value.AppendValue(s.buf[:0], row)
		if _, err := out.Write(append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(s.buf))), s.buf...)); err != nil {
			return spoolFailed(err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err = out.Flush(); err == nil {
		_, err = s.file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return spoolFailed(err)
	}
	return nil
}

// next returns a row, and whether it is the first with these values that keys has seen.
func (s *spool) next(keys *rowKeys) (row Row, first bool, err error) {
	size, err := binary.ReadUvarint(s.in)
	if err != nil {
		return Row{}, false, err
	}
	s.buf = append(s.buf[:0], make([]byte, size)...)
	if _, err := io.ReadFull(s.in, s.buf); err != nil {
		return Row{}, false, spoolFailed(err)
	}
	value, _, err := value.ReadValue(s.buf)
	if err != nil {
		return Row{}, false, spoolFailed(err)
	}
	s.given++
	row.Where = s.where + strconv.Itoa(s.given)
	row.Values, _ = value.(map[string]any)
	row.RowKey, first, err = keys.keyOf(s.buf)
	return row, first, err
}

func (s *spool) Close() error {
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}
