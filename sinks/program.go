package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"crawlrun/internal/program"
	"crawlrun/internal/value"
)

// IDField tells a Program's lines apart. A line that is given again has the same.
const IDField = "_id"

// Program is run for each group of items, which it reads as JSON Lines. It is at least
// once: it remembers its entries only while it is open.
type Program struct {
	Route
	Command program.Command
}

// Check implements Destination.
func (d Program) Check(context.Context, Options) error {
	if err := d.Command.Check(); err != nil {
		return fmt.Errorf("a sink's program cannot be run: %w", err)
	}
	return nil
}

// Open implements Destination.
func (d Program) Open(_ context.Context, opts Options) (Sink, error) {
	return &programSink{Program: d, opts: opts, encoder: newEncoder(d.Route, jsonLines)}, nil
}

type programSink struct {
	Program
	applied
	opts    Options
	encoder *encoder
	buf     []byte
}

func (s *programSink) Write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	if entries = s.unwritten(s.Route, entries); len(entries) == 0 {
		return nil, nil
	}
	s.buf = s.buf[:0]
	var fields []value.Field
	for _, e := range entries {
		for n, item := range e.Items {
			if s.Takes(e, item) {
				fields = append(append(fields[:0], value.Field{Name: IDField, Value: fmt.Sprintf("%x-%d", e.ID[:], n)}), item.Fields...)
				s.buf = s.encoder.appendObject(s.buf, value.Item{Name: item.Name, Fields: fields})
			}
		}
	}
	if err := s.deliver(ctx); err != nil {
		return nil, fmt.Errorf("a sink's program failed, and the next `crawlrun run` will give it those items again: %w", err)
	}
	s.trim()
	s.add(groupOf(entries))
	return nil, nil
}

// deliver gives the program a file to read. From a pipe, it would get half a line if crawlrun were killed.
func (s *programSink) deliver(ctx context.Context) error {
	input, err := os.CreateTemp("", "crawlrun-items-")
	if err != nil {
		return err
	}
	if os.Remove(input.Name()) != nil {
		defer os.Remove(input.Name()) // Windows removes only a file that is closed
	}
	defer input.Close()
	_, err = input.Write(s.buf)
	if _, seekErr := input.Seek(0, io.SeekStart); err != nil || seekErr != nil {
		return errors.Join(err, seekErr)
	}
	said, err := s.Command.Run(ctx, input)
	if err == nil {
		s.opts.log().Debug("ran a sink's program", "program", s.Command.Argv[0], "output", said)
	}
	return err
}

func (*programSink) Finish(context.Context, bool) error { return nil }
func (*programSink) Close() error                       { return nil }
