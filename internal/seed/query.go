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
	"strings"

	"crawlrun/internal/eval"
)

// query is a start entry's SQL.
type query struct {
	entry
	opts Options
}

func (q query) failed(err error) error {
	return fmt.Errorf("%s: the start query failed: %w", q.SQL.Pos, err)
}

// run gives each row, with its columns as the spec spells them. With noRows it
// asks for the columns alone.
func (q query) run(ctx context.Context, noRows bool, each func(map[string]any) error) error {
	text, args, err := q.sql.Bind(&eval.Scope{Run: q.opts.Run})
	if err != nil {
		return err
	}
	if noRows {
		text = "SELECT * FROM (\n" + strings.TrimRight(text, "; \t\r\n") + "\n) AS start_rows LIMIT 0"
	}
	db, err := q.opts.DB(ctx)
	if err != nil {
		return err
	}
	rows, err := db.QueryContext(ctx, text, db.Args(args)...)
	if err != nil {
		return q.failed(err)
	}
	defer rows.Close()
	scanner, err := db.Scanner(rows)
	if err != nil {
		return q.failed(err)
	}
	if scanner.Names, err = respell(scanner.Names, q.opts.Columns, "the start query at "+q.SQL.Pos.String()); err != nil {
		return err
	}
	for rows.Next() {
		row, err := scanner.Row()
		if err != nil {
			return q.failed(err)
		}
		if err := each(row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return q.failed(err)
	}
	return nil
}

// check takes its verdict from the query as it was written if the wrapped one
// fails, since not every query can be wrapped.
func (q query) check(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := func(map[string]any) error {
		cancel()
		return io.EOF
	}
	err := q.run(ctx, true, stop)
	if err != nil {
		err = q.run(ctx, false, stop)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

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
		s.buf = eval.AppendValue(s.buf[:0], row)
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

// next gives a row, and says whether names has had none like it.
func (s *spool) next(names *tally) (row Row, first bool, err error) {
	size, err := binary.ReadUvarint(s.in)
	if err != nil {
		return Row{}, false, err
	}
	s.buf = append(s.buf[:0], make([]byte, size)...)
	if _, err := io.ReadFull(s.in, s.buf); err != nil {
		return Row{}, false, spoolFailed(err)
	}
	value, _, err := eval.ReadValue(s.buf)
	if err != nil {
		return Row{}, false, spoolFailed(err)
	}
	s.given++
	row.Where = s.where + strconv.Itoa(s.given)
	row.Values, _ = value.(map[string]any)
	row.Once, first, err = names.name(s.buf)
	return row, first, err
}

func (s *spool) Close() error {
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}

// queryReader reads a query once.
type queryReader struct {
	rows  *spool
	names *tally
}

func (r queryReader) read(context.Context) (Row, error) {
	row, _, err := r.rows.next(r.names)
	return row, err
}

func (r queryReader) waiting() bool { return false }
func (r queryReader) Close() error  { return errors.Join(r.rows.Close(), r.names.Close()) }
