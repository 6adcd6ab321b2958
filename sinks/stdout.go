package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
)

const (
	stdoutPath = "-"
	stdoutName = "stdout"
)

// ErrStdoutClosed means that the reader of standard output has had enough, as head does.
var ErrStdoutClosed = errors.New("standard output was closed")

// stdout remembers its entries only for the life of the process.
type stdout struct {
	applied
	sink *sink
	out  io.Writer
	buf  []byte
}

func (s *stdout) write(_ context.Context, entries []Entry) ([]Rejection, error) {
	fresh := s.fresh(s.sink, entries)
	if len(fresh) == 0 {
		return nil, nil
	}
	encoder := newEncoder(s.sink, jsonLines)
	s.buf = s.buf[:0]
	for _, e := range fresh {
		s.buf = encoder.appendEntry(s.buf, e)
	}
	switch _, err := s.out.Write(s.buf); {
	case errors.Is(err, syscall.EPIPE):
		return nil, ErrStdoutClosed
	case err != nil:
		return nil, fmt.Errorf("writing to standard output: %w", err)
	}
	s.trim()
	s.add(groupOf(fresh))
	return nil, nil
}

func (*stdout) finish() error { return nil }
func (*stdout) close() error  { return nil }
