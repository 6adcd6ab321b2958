package store

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
)

// Leader is the coordinator's side of a store. Every call checks the lead in
// the same atomic step, and returns ErrDeposed once it is lost. A lead that has
// run out is lost only when another takes it.
type Leader interface {
	Seeder
	Outbox

	// Renew extends the lead. It also does a bounded piece of upkeep: it deletes
	// expired marks and notes, idle hosts, and the turns of workers long gone.
	Renew(ctx context.Context) error
	// Resign gives up the lead, so that a standby need not wait.
	Resign(ctx context.Context) error

	// Begin replaces the last run with a new one. The requests, tasks, outbox,
	// failures, run marks, counters and seeding position go. Lasting marks,
	// notes and what is known of hosts stay. With the current run's ID it does nothing.
	Begin(ctx context.Context, run Run) error
	// SetRun rewrites the record of the current run, and nothing else.
	SetRun(ctx context.Context, run Run) error
	// NewRound lets a run that has gone idle see everything afresh: the run marks
	// of requests and items go, and the lasting marks so far count as those of an
	// earlier run. RowKey keys, tasks' marks, failures and counters stay. While
	// anything is pending or in the outbox it does nothing.
	NewRound(ctx context.Context) error
	// Requeue tries failures again: requests go back to the queue with no
	// retries or lapses counted, and items to the outbox. Their tasks open again,
	// and end anew, as failed only if some failure of theirs is left or comes
	// back. Failed rows stay, as do permanent failures unless asked for.
	// It may work in several atomic steps, but moves a task's failures in one.
	Requeue(ctx context.Context, permanent bool) (moved int, err error)
	// Reset deletes parts of the store.
	Reset(ctx context.Context, parts Parts) error
}

// One Renew deletes up to UpkeepSteps times UpkeepStep things of each kind, and
// lets turns in between the steps.
const (
	UpkeepStep  = 5000
	UpkeepSteps = 20
)

// WorkerMemory is how long a silent worker's last turn is kept.
const WorkerMemory = time.Hour

// Parts names what Reset deletes.
type Parts struct {
	// Queue is the Run, with all that Begin deletes except the failures.
	Queue bool
	// Seen is the run marks and the lasting marks.
	Seen bool
	// Failed is the failed set. A task that has lost a failure to it still ends as failed.
	Failed bool
	// Notes also covers what is known of hosts.
	Notes bool
}

// Seeder puts start rows in the queue.
type Seeder interface {
	// Seed adds at most MaxSeeds seeds, and records where seeding stands.
	// step must be one more than Snapshot.SeedStep. The last step, sent again,
	// changes nothing and gets the same answer; any other is ErrDeposed.
	// added counts the seeds that were not skipped for their RowKey or Task.
	Seed(ctx context.Context, step int64, seeds []Seed, position []byte) (added int, err error)
}

// MaxSeeds bounds one call of Seed.
const MaxSeeds = 1000

// Seed is one start row.
type Seed struct {
	// RowKey, if not zero, skips the seed when this run has had it before.
	RowKey dedup.Key
	// Task is the id of a task table row, or empty. The store knows a task from
	// here until its TaskEnd is acknowledged, and skips a seed for one that it
	// knows. A task that ended as failed keeps its row, updates and marks for
	// Requeue; seeding it again deletes those and its failures, and starts afresh.
	// A task that is left with no request ends at once.
	Task string
	// Row comes back in the TaskEnd.
	Row      []byte
	Requests []Request
	// Failure, if not nil, says why the row is unusable.
	Failure *Failure
}

// Outbox holds results until the sinks have them.
type Outbox interface {
	// Peek returns the oldest entries, in order: at most limit, and no more after
	// maxBytes is passed. What it returns is as durable as the store can make it.
	Peek(ctx context.Context, limit int, maxBytes int64) ([]Entry, error)
	// Ack removes entries that Peek returned, and records what came of them. If
	// they are all gone already it does nothing. With no Seqs it always acts.
	Ack(ctx context.Context, ack Ack) error
}

// Entry is a page or the end of a task.
type Entry struct {
	// Seq is the store's handle on the entry.
	Seq string

	// ID, Meta and Items are those of an Output, less the items that were dropped.
	// For a requeued item, ID is fresh and Meta is nil.
	ID    dedup.Key
	Task  string
	Meta  []byte
	Items [][]byte

	// End is set, with Task alone, when the entry ends a task.
	End *TaskEnd
}

// TaskEnd is the state of a task as of the Peek, so it includes the rejections
// of every earlier Ack.
type TaskEnd struct {
	Row []byte
	// Updates are in the order that they were committed.
	Updates [][]byte
	Failed  bool
	// Permanent says that all of the task's failures are permanent.
	Permanent bool
	// Error is the Message of the task's first failure.
	Error string
}

// Ack is what came of a group of entries.
type Ack struct {
	Seqs []string
	// Marks are stored as marks of this run.
	Marks []LastingMark
	// Rejected joins the failed set, and fails its tasks, before any task ends here.
	Rejected []Rejection
	Counts   map[string]int64
}

// LastingMark tells later runs that a page or an item has been stored. A zero TTL is for ever.
type LastingMark struct {
	Key dedup.Key
	TTL time.Duration
}

// Rejection is an item that a sink refused.
type Rejection struct {
	// Failure.Task is the caller's to set.
	Failure Failure
	// Payload is what Requeue puts in the outbox.
	Payload []byte
}
