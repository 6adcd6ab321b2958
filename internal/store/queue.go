package store

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
)

// Queue is all that a worker needs to get and finish work.
type Queue interface {
	// Exchange does a worker's whole turn in one round trip: it commits the
	// outcomes, applies the host changes, renews the leases, lapses leases that
	// have run out, and claims. It never waits for work.
	//
	// A worker has one turn under way at a time. A turn that is sent again, with
	// the same Worker and Seq, acts once and gets the leases that it got before.
	// A turn with an older Seq does nothing, so a process that starts its Seq
	// again needs a Worker name that was never used.
	Exchange(ctx context.Context, turn Turn) (Reply, error)
}

// Request is a unit of work.
type Request struct {
	// Host is what the host limits count by.
	Host string
	// Priority orders claims, lowest first, across all hosts that may be asked.
	// Within a host, equal priorities go in order of arrival; hosts of equal
	// priority take turns, those with fewer leases first. A request that is
	// retried or released keeps its place.
	// Priority lies between 0 and MaxPriority.
	Priority int
	Parser   string
	// Mark decides whether the request is dropped. For a request of a task, the
	// Run key is kept with the task, and forgotten with it.
	Mark dedup.Mark
	// Dropped is the counter to raise when Mark drops the request.
	Dropped string
	Payload []byte
}

// MaxPriority is the last priority to be served.
const MaxPriority = 9999

// Turn is what a worker brings and asks for.
type Turn struct {
	Worker string
	Seq    int64
	// Run and Spec must be those of the open Run, or nothing is claimed.
	Run, Spec string
	Outcomes  []Outcome
	Hosts     []HostChange
	// Renew lists leases to extend by Lease.
	Renew []Ticket
	// Stop, if set, becomes the Run's Stop, provided that Run names it.
	Stop string

	// Claim is the most leases wanted. Only the first Free of them can start at
	// once, so only those may be for hosts that have a gap.
	Claim, Free int
	Lease       time.Duration
	Limits      Limits
	// OutboxLimit is the size in bytes at which the outbox holds back claims.
	// Zero is no limit.
	OutboxLimit int64
}

// Reply answers a Turn.
type Reply struct {
	Leases []Lease
	// Hosts has the state of each host in Leases or in the turn's Hosts.
	Hosts map[string]Host
	// Lost lists the outcomes and renewals whose token was no longer good. They
	// changed nothing.
	Lost []Ticket
	// Wait is the time until a delay, gap or pause next ends, or zero if there
	// is none to wait for. The store does a bounded amount of its own work in a
	// turn, and while more is left Wait is Soon.
	Wait time.Duration
	// Revision is that of the Run.
	Revision string
	Now      time.Time
}

// Soon is the shortest Wait.
const Soon = time.Millisecond

// Ticket proves a lease. The token is fresh at each claim and never reused.
// It stays good past the lease's end, until some turn lapses the lease.
type Ticket struct{ ID, Token string }

// Lease is a claimed request. It fills one of its host's slots until it ends.
type Lease struct {
	Ticket
	Host    string
	Task    string
	Payload []byte
	// Retries counts the Retry outcomes so far. Lapses counts the leases that
	// ran out; a lapsed request goes behind the others of its priority.
	Retries, Lapses int
	// LastError is the Error of the latest Retry or Release that had one.
	LastError string
	// Delay is how long to wait before sending, to keep the host's gap. It is
	// at most Lookahead.
	Delay time.Duration
}

// Lookahead is how early a claim may reserve a host's next turn, so that a
// fast rate is kept without a round trip for each request.
const Lookahead = 100 * time.Millisecond

// Ending is how a lease ends.
type Ending int

// The endings of a lease.
const (
	// Done removes the request, and adds its children and its page.
	Done Ending = iota
	// Retry puts the request back after Delay, and counts a retry.
	Retry
	// Release puts the request back after Delay, and counts nothing.
	Release
	// Fail moves the request to the failed set, and fails its task.
	Fail
)

// Outcome ends one lease. It counts whole or not at all. When a task's last
// request ends, a TaskEnd is appended to the outbox, after the task's pages.
type Outcome struct {
	Ticket
	Ending Ending
	// Counts are added to the run's counters.
	Counts map[string]int64

	// Children belong to the same task as the request. There may be a million:
	// a store may then take several turns to pass them through their marks, and
	// meanwhile counts them all as pending and hands out nothing.
	Children []Request
	// Output, if not nil, is appended to the outbox, even if no item is left.
	Output *Output
	// Update, if not nil, is added to the updates of the request's task,
	// whatever the Ending.
	Update []byte

	Delay time.Duration
	Error string

	// Failure describes a Fail. The store fills in its ID, Kind and Task.
	Failure Failure
}

// Output is what one response gave for the sinks.
type Output struct {
	// ID is random, so it is never reused even if the store is rolled back.
	ID dedup.Key
	// Meta is the runner's own.
	Meta  []byte
	Items []Item
}

// Item is one record. One that its Mark drops is counted under DuplicateItems.
type Item struct {
	Mark    dedup.Mark
	Payload []byte
}

// DuplicateItems is the counter of items that dedup dropped.
const DuplicateItems = "left out:duplicate item"
