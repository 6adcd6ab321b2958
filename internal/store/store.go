// Package store is the contract between the runner and the place that holds
// the queue and the outbox. The suite in storetest holds every store to it.
//
// Invariants:
//   - Each call that writes is atomic, and may be sent again after any error:
//     it acts once.
//   - All times come from the store's clock.
//   - Payloads are opaque, and come back byte for byte.
//   - Every method may be called from several goroutines at once.
package store

import (
	"context"
	"errors"
	"time"
)

// Store holds one spec's work.
type Store interface {
	Queue
	Notes
	Inspector

	// Lead makes the caller the one coordinator, for lease. It does not wait:
	// while another leads it returns ErrBusy. In an embedded store the lead is
	// a file lock, and taking it lapses every old lease at once.
	Lead(ctx context.Context, lease time.Duration) (Leader, error)
	Close() error
}

var (
	// ErrUnavailable wraps a fault that waiting may cure: a lost connection, or
	// a server that is loading, failing over or full. Any other error is final.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrBusy says that another coordinator leads.
	ErrBusy = errors.New("another coordinator is at work")
	// ErrDeposed says that a Leader has lost the lead, or that the store has
	// lost its data. The call changed nothing.
	ErrDeposed = errors.New("this coordinator no longer leads")
)

// Run is the current or last run. The zero Run says that there is none.
type Run struct {
	// ID is random, and chosen by the coordinator.
	ID string
	// Open says that requests are handed out.
	Open bool
	// Spec is the hash that a worker must show to get claims.
	Spec string
	// Stop is why a rule or a refused login stopped the run. While it is set
	// there are no claims.
	Stop string
	// Data is the runner's own record of the run.
	Data []byte
	// Revision is set by the store. It is a fresh value after every change to
	// the Run, and never one that was used before, even after a wipe.
	Revision string
}

// Notes are small shared values that outlive runs: the login, workers' signs of
// life, alerts sent, past runs.
type Notes interface {
	// Notes lists the unexpired notes whose names begin with prefix, by name.
	Notes(ctx context.Context, prefix string) ([]Note, error)
	// PutNote writes a note, or deletes it if value is nil. A zero ttl is for ever.
	PutNote(ctx context.Context, name string, value []byte, ttl time.Duration) error
	// SwapNote is PutNote on condition that the note holds old (nil: is absent).
	// It reports whether the note now holds value.
	SwapNote(ctx context.Context, name string, old, value []byte, ttl time.Duration) (bool, error)
}

// Note is one shared value.
type Note struct {
	Name  string
	Value []byte
}
