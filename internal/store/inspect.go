package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Inspector reads a store without changing it, from any process.
type Inspector interface {
	// Snapshot is one atomic read. Its cost does not grow with the queue.
	Snapshot(ctx context.Context) (Snapshot, error)
	// Failures lists up to limit failures after the one whose ID is given, or
	// from the first if that is empty.
	Failures(ctx context.Context, after string, limit int) ([]Failure, error)
	// RecentFailures lists the last limit failures, newest first.
	RecentFailures(ctx context.Context, limit int) ([]Failure, error)
	// Hosts lists up to limit hosts that have unfinished requests, busiest first.
	Hosts(ctx context.Context, limit int) ([]HostLoad, error)
}

// Snapshot is the state of a store at one instant.
type Snapshot struct {
	Now time.Time
	Run Run
	// HasLeader says that some coordinator is the leader.
	HasLeader bool

	// Pending counts every unfinished request, including those that are Leased or Delayed.
	Pending, Leased, Delayed int64
	// Parsers has the number of pending requests of each parser that has any.
	Parsers map[string]int64

	Outbox, OutboxBytes int64

	// SeedStep and SeedPosition are those of the last Seed.
	SeedStep     int64
	SeedPosition []byte

	Counts map[string]int64
	// Failed counts the failed set, largest group first.
	Failed []FailureCount
}

// Idle reports whether the queue and the outbox are both empty.
func (s Snapshot) Idle() bool { return s.Pending == 0 && s.Outbox == 0 }

// FailureKind is what failed.
type FailureKind string

// The kinds of failure.
const (
	FailedRequest FailureKind = "request"
	FailedItem    FailureKind = "item"
	FailedRow     FailureKind = "row"
)

// Failure is a request, item or start row that failed for good. Together they are the failed set.
type Failure struct {
	// ID and Kind are set by the store.
	ID   string
	Kind FailureKind
	Task string
	// Reason is short and shared by many failures, as "status 404" is.
	Reason string
	// Message says what went wrong with this one.
	Message   string
	Permanent bool
	// Detail is opaque to the store. It holds a runstate.Detail.
	Detail []byte
}

// FailureCount is the size of one group of failures.
type FailureCount struct {
	Kind   FailureKind
	Reason string
	Count  int64
}

// HostLoad is a host and its unfinished requests.
type HostLoad struct {
	Name string
	Host
	Pending, Leased int64
}

// SortFailed puts groups of failures in the order of Snapshot.Failed.
func SortFailed(groups []FailureCount) {
	slices.SortFunc(groups, func(a, b FailureCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
}
