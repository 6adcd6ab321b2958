// Package sinks writes items to standard output, files, objects in S3, tables and programs.
//
// A file or table stores an entry exactly once, however often it is given and
// wherever the process dies, because the entry's ID is recorded atomically with
// its rows. Sinks do not depend on each other: after a crash between two of
// them, the same entries are written again. Standard output and programs are at least once.
//
// This package reads no spec. A kind of sink is a Destination, which sinkspec
// builds, and a row in kinds_test.go, which puts it through the contract tests.
package sinks

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// Sink is an open Destination. Its methods block until their work is done, and
// are called by one goroutine. Only a replaced coordinator may be writing at the
// same time: either Open fails with ErrLocked, or that one gets ErrFenced.
//
// After any error the entries stay in the outbox. The variables below say what
// the coordinator does next; every other error stops the run, which can resume.
type Sink interface {
	// Write durably stores, in order, the items that its Route takes from those
	// entries that it has not stored before. An item that can never be stored is
	// a Rejection, not an error, and is reported again whenever its entry is.
	// Write may be repeated after an error, with the same, fewer or more entries.
	Write(ctx context.Context, entries []Entry) ([]Rejection, error)
	// Acked says that all entries so far have left the outbox, so that the sink
	// may forget the oldest. It does not block.
	Acked()
	// Finish completes the output when the run ends, even with no items. It is
	// called again if the run is reopened or accepted, or a crash follows. Only an
	// output that isGood may take the place of the last good one.
	Finish(ctx context.Context, isGood bool) error
	// Close releases what Open took, and leaves the run able to resume.
	Close() error
}

// Destination is where a sink writes, with its paths and URLs resolved.
type Destination interface {
	// Routing says which items go here. Embedding a Route provides it.
	Routing() Route
	// Check reports what would stop Open or the first Write, and changes nothing stored.
	Check(ctx context.Context, opts Options) error
	// Open begins or resumes a run, and shuts out any earlier coordinator.
	Open(ctx context.Context, opts Options) (Sink, error)
}

var (
	// ErrUnavailable is an outage: the coordinator waits, and opens the sinks again.
	ErrUnavailable = errors.New("the sink is unavailable")
	// ErrLocked is waited out in a fleet, where a replaced coordinator may still hold its files.
	ErrLocked = errors.New("another process, or another sink, is writing it")
	// ErrFenced means that another coordinator has opened the sink, so this one gives up the lead.
	ErrFenced = errors.New("another coordinator has taken over")
	// ErrStdoutClosed ends the process quietly: a reader such as head wants no more.
	ErrStdoutClosed = errors.New("standard output was closed")
)

// kindError is one of the errors above, with its cause's message.
type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Options says which run the sinks are opened for.
type Options struct {
	// Name is the crawl's name, and StateDir is where checkpoints are kept.
	Name, StateDir string
	// Run resumes if it has the ID of the last one, finished or not.
	Run value.Run
	// Append says that a run builds on earlier ones. It is the default for files that do not set append.
	Append bool
	// Trial says that the run will never be resumed, and that its output is never a good one.
	Trial bool
	// Redo is nil if a new run cannot count on getting the start rows of the last again.
	Redo *Redo
	// Redone is set if there is a task table. It says which tasks' earlier rows Finish takes out of a file. It gives nil if that is not known.
	Redone func(context.Context) (func(task string) bool, error)
	// Stored says that entries of this run have left the outbox, so that a sink
	// with no trace of the run is refused rather than begun again.
	Stored bool
	Stdout io.Writer
	// Log may be nil.
	Log *slog.Logger
	// Lease bounds how long a frozen process can keep its successor out.
	Lease time.Duration
	// Pools, if set, lends the connections to databases.
	Pools *sqldb.Pools

	// databases is set by Check, Sample and Open, for their destinations to share.
	databases databases
}

func (o Options) log() *slog.Logger { return cmp.Or(o.Log, slog.New(slog.DiscardHandler)) }

// Entry is the items of one page.
type Entry struct {
	// ID is never used for other items.
	ID    dedup.Key
	Items []value.Item
	// Only, if set, names the one sink that takes the items.
	Only string
	// Task is the id of the task that led to the page, if any. Remembered is empty, or
	// says for each item whether lasting dedup will keep later runs from storing it again.
	Task       string
	Remembered []bool
	// Take tells one crawl of the task from another, and is the same when its failures are
	// retried. Rows with none neither replace others nor are replaced.
	Take string
	// storedIn has what NoteStored was told.
	storedIn map[int][]string
}

// Rejection is an item that a sink refused because of its data.
type Rejection struct {
	// Entry and Item are indexes into what Write was given.
	Entry, Item int
	// Reason is a short category for counting, and Message has the details.
	Sink, Reason, Message string
}
