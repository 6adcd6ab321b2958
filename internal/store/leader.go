package store

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
)

// Leader is the coordinator's side of a store. Every call checks, atomically with its effect,
// that the caller still leads, and returns ErrNotLeader if not. A leader whose lease has expired
// keeps leading until another coordinator takes over.
type Leader interface {
	Seeder
	Outbox
	Memory
	Sightings

	// Renew extends the leader's lease. It also does a bounded amount of cleanup: it deletes
	// expired marks and notes, idle hosts, and the last turns of workers that are long gone.
	Renew(ctx context.Context) error
	// Resign gives up the lead, so that a standby need not wait.
	Resign(ctx context.Context) error

	// Begin replaces the last run with a new one. It deletes the requests, tasks, outbox,
	// failures, run marks, trail, counters and seeding position, and keeps lasting marks, sightings,
	// notes and host state. Called again with the current run's ID, it does nothing.
	Begin(ctx context.Context, run Run) error
	// SetRun rewrites the record of the current run, and nothing else.
	SetRun(ctx context.Context, run Run) error
	// NewRound lets a long-lived run that has gone idle fetch the same pages again. It deletes
	// the trail and the run marks of requests and items, and treats the lasting marks so far as an earlier
	// run's. It keeps row keys, tasks' marks, failures and counters. It does nothing unless
	// the queue and the outbox are empty.
	NewRound(ctx context.Context) error
	// Requeue retries failures: requests go back to the queue with Retries and Lapses at zero,
	// and items to the outbox. Their tasks are reopened, and end as failed only if they still
	// have a failure then. Failed start rows are never retried, and permanent failures only if asked.
	// It may work in several atomic steps, but moves all of a task's failures in one.
	Requeue(ctx context.Context, permanent bool) (moved int, err error)
	// Reset deletes parts of the store.
	Reset(ctx context.Context, parts Parts) error
}

// Renew cleans up in at most UpkeepSteps atomic steps, each of which deletes up to
// UpkeepStep records of each kind. Workers' turns can run between the steps.
const (
	UpkeepStep  = 5000
	UpkeepSteps = 20
)

// WorkerMemory is how long a silent worker's last turn is kept.
const WorkerMemory = time.Hour

// Parts names what Reset deletes.
type Parts struct {
	// Queue is the Run and everything that Begin deletes, except the failures.
	Queue bool
	// Seen is the run marks, the lasting marks, the trail and the sightings.
	Seen bool
	// Failed is the failed set. A task whose failure is deleted this way still ends as failed.
	Failed bool
	// Notes is the notes, and the pace and pauses of hosts.
	Notes bool
}

// Seeder puts start rows in the queue.
type Seeder interface {
	// Seed adds at most MaxSeeds seeds, and atomically records the sources' position after them.
	// step must be Snapshot.SeedStep + 1. Repeating the last step changes nothing and returns the
	// same result; any other step is ErrNotLeader. added leaves out the seeds skipped as duplicates.
	Seed(ctx context.Context, step int64, seeds []Seed, position []byte) (added int, err error)
}

// MaxSeeds bounds one call of Seed.
const MaxSeeds = 1000

// Seed is one start row.
type Seed struct {
	// RowKey, if not zero, skips the seed when this run has had it before.
	RowKey dedup.Key
	// Task is the id of a task table row, or empty. The task is active from now until its TaskEnd
	// is acknowledged, and a seed for an active task is skipped. A task that ended as failed keeps
	// its row, updates and marks for Requeue; seeding it again deletes those and its failures.
	// A task with no requests, or only duplicates, ends at once.
	Task string
	// Row comes back in the TaskEnd.
	Row      []byte
	Requests []Request
	// Failure, if not nil, says why the row is unusable.
	Failure *Failure
}

// Outbox holds results until the sinks have them.
type Outbox interface {
	// Peek returns the oldest entries, in order, without removing them: at most limit, and no more
	// once maxBytes is passed. They are synced first, if the store can, so that no sink gets ahead of it.
	Peek(ctx context.Context, limit int, maxBytes int64) ([]Entry, error)
	// Ack removes entries that the sinks have written, and records the results. If they are all
	// gone already, it is a repeat and does nothing. An Ack with no Seqs is always applied.
	Ack(ctx context.Context, ack Ack) error
}

// Entry is one element of the outbox: a page's Output, or the end of a task.
type Entry struct {
	// Seq identifies the entry in an Ack.
	Seq string

	// ID, Meta and Items are those of an Output, less the items that were dropped.
	// For a requeued item, ID is fresh and Meta is nil.
	ID    dedup.Key
	Task  string
	Meta  []byte
	Items [][]byte

	// End is set when the entry ends a task. ID, Meta and Items are then empty.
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

// Ack is the result of writing a group of entries to the sinks.
type Ack struct {
	// Seqs are those of consecutive entries from one Peek, in order.
	Seqs []string
	// The lasting marks in Forget are deleted, then Marks are stored in order as marks of this run,
	// and then Changes are made.
	Forget  []dedup.Key
	Marks   []LastingMark
	Changes []MarkChange
	// Trail, if not empty, is added to the run's trail. It is opaque to the store.
	Trail []byte
	// Sightings are stored in order.
	Sightings []Sighting
	// Rejected items are added to the failed set, and fail their tasks, before this Ack ends any task.
	Rejected []Rejection
	Counts   map[string]int64
}

// Rejection is an item that a sink refused.
type Rejection struct {
	// The caller must set Failure.Task.
	Failure Failure
	// Payload is what Requeue puts in the outbox.
	Payload []byte
}
