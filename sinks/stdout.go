package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"crawlrun/internal/terminal"
)

// Stdout is JSON Lines on standard output. It is at least once: it remembers
// its entries only while it is open.
type Stdout struct{ Route }

// Check implements Destination.
func (Stdout) Check(context.Context, Options) error { return nil }

// Open implements Destination.
func (d Stdout) Open(_ context.Context, opts Options) (Sink, error) {
	return &stdoutSink{encoder: newEncoder(d.Route, jsonLines), out: terminal.GuardJSON(opts.Stdout)}, nil
}

type stdoutSink struct {
	applied
	encoder *encoder
	out     io.Writer
	buf     []byte
}

func (s *stdoutSink) Write(_ context.Context, entries []Entry) ([]Rejection, error) {
	if entries = s.unwritten(s.encoder.route, entries); len(entries) == 0 {
		return nil, nil
	}
	s.buf = s.encoder.appendEntries(s.buf[:0], entries, nil)
	switch _, err := s.out.Write(s.buf); {
	case errors.Is(err, syscall.EPIPE):
		return nil, ErrStdoutClosed
	case err != nil:
		return nil, fmt.Errorf("writing to standard output: %w", err)
	}
	s.trim()
	s.add(groupOf(entries))
	return nil, nil
}

func (*stdoutSink) Finish(context.Context, bool) error { return nil }
func (*stdoutSink) Close() error                       { return nil }
