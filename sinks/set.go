// Package sinks writes items to standard output, files and tables.
//
// Each file and table takes an entry exactly once, however often it is given
// and wherever the process dies: the entry's ID is recorded in the same atomic
// step as its rows. Sinks do not depend on each other, so a crash between two
// of them is mended by writing the same entries again. Standard output is at
// least once. A Set is for one goroutine.
package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
)

// Options says which run a Plan's sinks are opened for.
type Options struct {
	// Name is the crawl's, and StateDir is where files' checkpoints are kept.
	Name, StateDir string
	// Run resumes if it has the ID of the last one, finished or not.
	Run value.Run
	// BuildsOn makes a new run append to files that do not set append.
	BuildsOn bool
	// Stored says that entries of this run have left the outbox, so that a sink
	// with no trace of the run is refused rather than begun again.
	Stored bool
	Stdout io.Writer
	// Lease bounds the open transaction of a paused process.
	Lease time.Duration
}

// Entry is the items of one page.
type Entry struct {
	// ID is never used for other items.
	ID    dedup.Key
	Items []value.Item
	// Only, if set, names the one sink that takes the items.
	Only string
}

// Rejection is an item that a table refused for its data.
type Rejection struct {
	// Entry and Item are indexes into what Write was given.
	Entry, Item int
	// Reason is one of a few, and Message has the details.
	Sink, Reason, Message string
}

// writer is one open sink.
type writer interface {
	// write stores those entries that it has not stored before. Its rejections cover all of them.
	write(ctx context.Context, entries []Entry) ([]Rejection, error)
	// acked lets the writer forget old entries.
	acked()
	finish() error
	close() error
}

// Set is the open sinks of a run.
type Set struct {
	plan      *Plan
	writers   []writer
	databases *databases
}

// Check reports what would stop Open or the first Write, and changes nothing
// stored. With a zero Run, it passes over files whose path depends on the run.
func (p *Plan) Check(ctx context.Context, opts Options) error {
	dbs := &databases{lease: opts.Lease}
	defer dbs.close() //nolint:errcheck // nothing was written
	for _, s := range p.sinks {
		var err error
		switch {
		case s.table != "":
			_, _, err = checkTable(ctx, s, dbs, opts)
		case s.file != nil:
			err = checkFile(s, opts)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Open locks the files, creates missing tables and fences out earlier coordinators.
func (p *Plan) Open(ctx context.Context, opts Options) (*Set, error) {
	set := &Set{plan: p, databases: &databases{lease: opts.Lease}}
	for _, s := range p.sinks {
		w, err := set.open(ctx, s, opts)
		if err != nil {
			return nil, errors.Join(err, set.Close())
		}
		set.writers = append(set.writers, w)
	}
	return set, nil
}

func (s *Set) open(ctx context.Context, sink *sink, opts Options) (writer, error) {
	switch {
	case sink.table != "":
		return openTable(ctx, sink, s.databases, opts)
	case sink.file != nil:
		return openFile(sink, opts)
	}
	return &stdout{sink: sink, out: opts.Stdout}, nil
}

// Write stores entries in every sink. It may be repeated with the same, fewer
// or more entries, and then gives the same rejections for the same entries.
func (s *Set) Write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	for _, e := range entries {
		if err := s.plan.route(e); err != nil {
			return nil, err
		}
	}
	var all []Rejection
	for _, w := range s.writers {
		rejected, err := w.write(ctx, entries)
		if err != nil {
			return nil, err
		}
		all = append(all, rejected...)
	}
	return all, nil
}

// route refuses an entry that would be dropped, as one from before the spec was edited may be.
func (p *Plan) route(e Entry) error {
	for _, item := range e.Items {
		if e.ID.IsZero() {
			return errors.New("an outbox entry has no ID")
		}
		if !slices.ContainsFunc(p.sinks, func(s *sink) bool { return s.takes(e, item) }) {
			return fmt.Errorf("a %q item is waiting for a sink that the spec no longer has; put the sink back, or start over with --fresh", item.Name)
		}
	}
	return nil
}

// Acked says that the entries of the last Write have left the outbox.
func (s *Set) Acked() {
	for _, w := range s.writers {
		w.acked()
	}
}

// Finish ends the run. One with no items still leaves an empty file, or a header.
func (s *Set) Finish() error {
	for _, w := range s.writers {
		if err := w.finish(); err != nil {
			return err
		}
	}
	return nil
}

// Close releases locks and connections. The run can be resumed.
func (s *Set) Close() error {
	var errs []error
	for _, w := range s.writers {
		errs = append(errs, w.close())
	}
	s.writers = nil
	return errors.Join(append(errs, s.databases.close())...)
}
