// Package store defines the interface to a crawl's shared state: the request queue, the dedup
// keys (marks), the failures, and the outbox, where results wait to be written to the sinks.
// sqlitestore and redisstore implement it, and both must pass the suite in storetest.
//
// Invariants:
//   - Each call that writes is atomic and idempotent, so it may be repeated after any error.
//   - All times come from the store's clock.
//   - Payloads are opaque, and come back byte for byte.
//   - Every method may be called from several goroutines at once.
package store

import (
	"context"
	"errors"
	"time"
)

// Store holds the state of one spec's crawl.
type Store interface {
	Queue
	Notes
	Inspector

	// Lead makes the caller the only active coordinator, for the duration of lease. It does not
	// wait: while another leads, it returns ErrBusy. In an embedded store, leadership is a file
	// lock, and taking it expires all request leases, since their holder must have exited.
	Lead(ctx context.Context, lease time.Duration) (Leader, error)
	Close() error
}

var (
	// ErrUnavailable wraps a temporary error, worth retrying: a lost connection, or
	// a server that is loading, failing over or full. Any other error is permanent.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrTooLarge says that a turn's one outcome is more than the store could ever take. The turn
	// was not applied, and may be sent again with another outcome for that lease.
	ErrTooLarge = errors.New("too large for the store")
	// ErrBusy says that another coordinator leads.
	ErrBusy = errors.New("another coordinator is at work")
	// ErrNotLeader says that another coordinator has taken over, or that the store has
	// lost its data. The call changed nothing.
	ErrNotLeader = errors.New("this coordinator no longer leads")
)

// Run is the current or last run. The zero Run says that there is none.
type Run struct {
	// ID is random, and chosen by the coordinator.
	ID string
	// Open says that requests are handed out.
	Open bool
	// Spec is the hash of the coordinator's spec. A worker with another hash gets no requests.
	Spec string
	// Stop is why a rule or a refused login stopped the run. While it is set
	// no requests are handed out.
	Stop string
	// Data is opaque to the store. It holds a runstate.Record.
	Data []byte
	// Revision is set by the store. It is a fresh value after every change to
	// the Run, and never one that was used before, even after a wipe.
	Revision string
}

// Notes is a small key-value store that outlives runs. It holds the login session,
// process heartbeats, the times of sent alerts, and past runs.
type Notes interface {
	// Notes lists the unexpired notes whose names begin with prefix, by name.
	Notes(ctx context.Context, prefix string) ([]Note, error)
	// PutNote writes a note, or deletes it if value is nil. A zero ttl is for ever.
	PutNote(ctx context.Context, name string, value []byte, ttl time.Duration) error
	// SwapNote is a compare-and-swap: it writes only if the note holds old, or is absent if old is nil.
	// It reports whether the note now holds value.
	SwapNote(ctx context.Context, name string, old, value []byte, ttl time.Duration) (bool, error)
}

// Note is one shared value.
type Note struct {
	Name  string
	Value []byte
}
