package store

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
)

// Queue is all that a worker needs to get and finish work.
type Queue interface {
	// Exchange does all of a worker's business with the store, a Turn, in one round trip: it
	// commits finished requests, applies host changes, renews the worker's leases, requeues
	// expired leases, and leases new requests. It never waits for work.
	//
	// A worker sends one turn at a time. A turn that is resent, with the same Worker and Seq,
	// is applied once and returns the same leases. A turn with an older Seq does nothing, so a
	// restarted process needs a Worker name that was never used.
	Exchange(ctx context.Context, turn Turn) (Reply, error)
}

// Request is a unit of work.
type Request struct {
	// Host is the name under which per-host limits are counted.
	Host string
	// Priority, from 0 to MaxPriority, orders requests, lowest first, across all hosts that are
	// within their limits. Within a host, equal priorities go in order of arrival; hosts of equal
	// priority go round-robin, those with fewer leases first. A retried or released request keeps its place.
	Priority int
	Parser   string
	// Mark decides whether the request is dropped as a duplicate. For a request of a task,
	// the Run key is scoped to that task, and deleted with it.
	Mark dedup.Mark
	// Dropped names the counter to increment when Mark drops the request.
	Dropped string
	// UnlessSeen, if not empty, drops the request if earlier runs left a lasting mark for each of these keys.
	// It is then counted under SeenLists, and its Mark is not recorded.
	UnlessSeen []dedup.Key
	// A Lease's payload is Payload and then Suffix. Neighbours that have the same Suffix, such as
	// the cookies of the page that they come from, send it once.
	Payload, Suffix []byte
}

// MaxPriority is the last priority to be served.
const MaxPriority = 9999

// Turn is one message from a worker to the store: what it has finished, and how much new work it wants.
type Turn struct {
	Worker string
	Seq    int64
	// Run and Spec must be those of the open Run, or nothing is claimed.
	Run, Spec string
	// Outcomes, unless there is only one, have a Size of at most TurnBytes in all.
	Outcomes []Outcome
	Hosts    []HostChange
	// Renew lists leases to extend by Lease.
	Renew []Ticket
	// Stop, if set, stops the run with this reason, provided that Run is the current run's ID.
	Stop string

	// Claim is the most leases wanted. Only the first Free of them can start at once; the rest
	// are prefetched. A host with a gap needs an exact start time, so it gets none of the rest.
	Claim, Free int
	Lease       time.Duration
	Limits      Limits
	// OutboxLimit is the outbox size, in bytes, from which nothing is claimed. Zero is no limit.
	OutboxLimit int64
}

// TurnBytes bounds a turn, since a server must hold all of one before it applies any.
const TurnBytes = 1 << 20

// Reply answers a Turn.
type Reply struct {
	Leases []Lease
	// Hosts has the state of each host in Leases or in the turn's Hosts.
	Hosts map[string]Host
	// Lost lists the outcomes and renewals whose lease is no longer held. They were ignored.
	Lost []Ticket
	// Wait is how long until more requests may become available, as a retry delay, host gap or
	// pause ends, or zero if none is pending. A turn does a bounded amount of housekeeping, and
	// if some is left over, Wait is MinWait.
	Wait time.Duration
	// Revision is the current Run.Revision, from which a worker learns that the run has changed.
	Revision string
	Now      time.Time

	// Repeats lists up to MaxRepeats of the requests that this turn dropped by their run marks.
	Repeats []Repeat
	// Round changes whenever run marks are deleted, other than with their task. Follows says that the store had the
	// worker's previous turn on record, so it has not been rolled back. While Round stays and every
	// turn Follows, a Repeat is a duplicate for any lease that is claimed in its turn or later.
	Round   int64
	Follows bool
}

// Link is a request as dedup knows it: its lease's Scope, and the keys of its Mark.
type Link struct {
	Scope        string
	Run, Lasting dedup.Key
}

// Repeat is a request that is a duplicate until Expires or, if that is zero, for the rest of the round.
type Repeat struct {
	Link
	Expires time.Time
}

// MaxRepeats bounds Reply.Repeats.
const MaxRepeats = 10000

// MinWait is the shortest Wait.
const MinWait = time.Millisecond

// Ticket identifies a lease. Token is new at each claim, so a former holder cannot commit.
// It stays valid past the lease's deadline, until some turn requeues the request.
type Ticket struct{ ID, Token string }

// Lease is a claimed request. It counts towards its host's PerHost limit until it ends.
type Lease struct {
	Ticket
	Host string
	Task string
	// Scope names the run marks that the request's children are checked against. It is empty for those of the run.
	// A task has a new one each time that it is seeded, or none if format 1 queued the request.
	Scope   string
	Payload []byte
	// Retries counts the Retry outcomes so far. Lapses counts the times that a lease on the
	// request expired; each time, it goes behind the others of its priority.
	Retries, Lapses int
	// LastError is the Error of the latest Retry or Release that had one.
	LastError string
	// Delay is how long to wait before sending, to keep the host's gap. It is
	// at most Lookahead.
	Delay time.Duration
}

// Lookahead is how long before its start time a rate-limited request may be claimed, so
// that a high rate can be kept without a round trip for each request.
const Lookahead = 100 * time.Millisecond

// Ending is how a lease ends.
type Ending int

// The endings of a lease.
const (
	// Done removes the request, queues its Children, and adds its Output to the outbox.
	Done Ending = iota
	// Retry puts the request back after Delay, and counts a retry.
	Retry
	// Release puts the request back after Delay, and counts nothing.
	Release
	// Fail moves the request to the failed set, and fails its task.
	Fail
)

// Outcome ends one lease, and is applied atomically. When a task's last
// request ends, a TaskEnd is appended to the outbox, after the task's pages.
type Outcome struct {
	Ticket
	Ending Ending
	// Counts are added to the run's counters.
	Counts map[string]int64

	// Children are the new requests found on the page, and belong to the same task. There may be
	// a million: a store may then take several turns to deduplicate and queue them, and
	// meanwhile counts them all as pending and hands out nothing.
	Children []Request
	// Omitted counts, by their Dropped, the children that the worker left out as Repeats. It is
	// added to the run's counters if the Children are queued.
	Omitted map[string]int64
	// Output, if not nil, is appended to the outbox, even if all its items are duplicates.
	Output *Output
	// Update, if not nil, holds columns for the task's row. It is kept for the TaskEnd, whatever the Ending.
	Update []byte

	Delay time.Duration
	Error string
	// Payload, if not nil, replaces that of a request that goes back to the queue.
	Payload []byte

	// Failure describes a Fail. The store fills in its ID, Kind and Task.
	Failure Failure

	// Target, if not nil, is where the request of a Done or a Fail was redirected to.
	Target *Target
}

// Size estimates, from above, the bytes that the outcome adds to a turn, and its children to the queue.
func (o *Outcome) Size() int {
	const perRecord = 100
	size := 4*perRecord + len(o.Update) + len(o.Payload) + len(o.Error) + len(o.Failure.Message) + len(o.Failure.Detail) + o.Output.size(perRecord)
	if o.Target != nil {
		size += o.Target.Redirect.size(perRecord)
	}
	for i := range o.Children {
		r := &o.Children[i]
		size += perRecord + len(r.Host) + len(r.Payload) + len(r.Suffix) + len(r.UnlessSeen)*len(dedup.Key{})
	}
	return size
}

func (p *Output) size(perItem int) int {
	if p == nil {
		return 0
	}
	size := len(p.Meta)
	for i := range p.Items {
		size += perItem + len(p.Items[i].Payload)
	}
	return size
}

// Target is a page that a redirect led to. If its Mark is a duplicate, the request ends as Done,
// with its Counts and Update but no Children, Output or Failure. If not, a Done records the Mark,
// so that later requests for the page are dropped.
type Target struct {
	Mark dedup.Mark
	// Dropped names the counter to increment for a duplicate.
	Dropped string
	// Redirect, if not nil, is appended to the outbox first, unless the request fails.
	Redirect *Output
}

// Output is what one response gave for the sinks.
type Output struct {
	// ID is random, so it is never reused even if the store is rolled back.
	ID dedup.Key
	// Meta is opaque to the store.
	Meta  []byte
	Items []Item
}

// Item is one record. One that its Mark drops is counted under DuplicateItems.
type Item struct {
	Mark    dedup.Mark
	Payload []byte
}

// The counters that dedup keeps, besides those that requests name.
const (
	// DuplicateItems counts the items that dedup dropped.
	DuplicateItems = "left out:duplicate item"
	// SeenBefore counts the requests that were dropped, or made only for their links, because an earlier run stored them.
	SeenBefore = "figure:seen before"
	// SeenLists counts the requests that UnlessSeen dropped, each of which ends a chain of pages early.
	SeenLists = "paging:the rest was read by earlier runs"
)
