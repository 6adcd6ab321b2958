// Package runstate defines the data that the runner keeps in a store's opaque fields and notes:
// the record of a run, its counters, the details of failures, and process heartbeats.
// The runner writes these; commands such as status only read them.
package runstate

import (
	"encoding/json"
	"fmt"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/value"
)

const formatVersion = 1

// OutboxLimit is the size in bytes at which the outbox is full, and workers get no more requests.
const OutboxLimit = 64 << 20

// Record describes a run. Its times are the store's.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Definition is the hash of the spec's start, vars and tasks.
	Definition string    `json:"definition"`
	Started    time.Time `json:"started"`
	// Opened is when the run was last begun, resumed or reopened.
	Opened time.Time `json:"opened"`
	Ended  time.Time `json:"ended,omitzero"`
	Batch  *Batch    `json:"batch,omitempty"`
	// Served is when a scheduled time was last dealt with by other means than a new run:
	// this run was carried over, or the task table had no row to crawl.
	Served time.Time `json:"served,omitzero"`

	// TookOver says that an earlier run began the work on the task table that this one goes on with.
	TookOver bool `json:"took_over,omitempty"`

	// Named has the ids for which `run --tasks` has reopened the run, which then takes no other
	// row. Untaken has those whose rows may not have been put in state 2 yet.
	Named   []string `json:"named,omitempty"`
	Untaken []string `json:"untaken,omitempty"`

	// Sinks names the destinations, and Output is the -o that gave them.
	Sinks  []string `json:"sinks"`
	Output string   `json:"output,omitempty"`
	// Fields is the hash of the fields of the spec that last opened the run, if that is known.
	Fields string `json:"fields,omitempty"`
	// Limited says that --limit has paused the run.
	Limited bool `json:"limited,omitempty"`
	// NoResume marks a run to standard output, which is never resumed.
	NoResume bool `json:"disposable,omitempty"`
	// FirstEnded is when the run first finished. It is kept if the run is reopened, as by
	// retry, so that the end hooks do not run again and the next run is not delayed.
	FirstEnded time.Time `json:"first_ended,omitzero"`
	// FailedChecks describes the checks that the run did not pass when it finished or was stopped.
	FailedChecks []string `json:"failed_checks,omitempty"`
	// Verdict is empty while the run is open. Once the run is accepted, it is Passed.
	Verdict Verdict `json:"verdict,omitempty"`
	// Recount, if not nil, replaces the counters of a finished run in which tasks were redone.
	Recount map[string]int64 `json:"recount,omitempty"`

	// Changes is empty while the run is open.
	Changes []Changes `json:"changes,omitempty"`

	// Deleted counts the failures that `reset` deleted before the run had passed.
	Deleted int64 `json:"deleted,omitempty"`

	// Owed describes the steps of the run's end, such as hooks, that wait for it to
	// pass. Done has the keys of those that were carried out.
	Owed []string `json:"owed,omitempty"`
	Done []string `json:"done,omitempty"`

	// Broken names the fields, as "item.field", whose gaps have stopped the run.
	// Waived names those that were then accepted, and so may stay empty in this run.
	Broken []string `json:"broken,omitempty"`
	Waived []string `json:"waived,omitempty"`
	// Sampled has the counts, by "item.field", of some rows that keyed tables held when the run began.
	// It is taken only for a field of which no good run is on record.
	Sampled map[string]FieldCounts `json:"sampled,omitempty"`
}

// Batch is the batch that a run works on.
type Batch struct {
	ID       int       `json:"id"`
	Date     time.Time `json:"date"`
	Deadline time.Time `json:"deadline"`
	// Began is when the batch opened, which may be well after its Date. It is kept only under a schedule.
	Began time.Time `json:"began,omitzero"`
}

// RecordOf reads the record of a run. Where there is no run, its ID is empty.
func RecordOf(run store.Run) (Record, error) {
	var r Record
	if len(run.Data) == 0 {
		return r, nil
	}
	if err := json.Unmarshal(run.Data, &r); err != nil {
		return r, fmt.Errorf("the record of the last run is unreadable: %w", err)
	}
	if r.Version > formatVersion {
		return r, fmt.Errorf("the last run was made by a newer crawlrun (format %d; this one reads %d): upgrade", r.Version, formatVersion)
	}
	return r, nil
}

// Run encodes the record as a store.Run, in which only workers with this spec hash get requests.
func (r Record) Run(specHash string) store.Run {
	r.Version = formatVersion
	return store.Run{ID: r.ID, Open: r.Ended.IsZero(), Spec: specHash, Data: marshal(r)}
}

// Counts gives the run's counters, from those of the store.
func (r Record) Counts(snap store.Snapshot) map[string]int64 {
	if r.Recount != nil {
		return r.Recount
	}
	return snap.Counts
}

// Values is what expressions read as run and batch.
func (r Record) Values() value.Run {
	run := value.Run{ID: r.ID, Started: r.Started}
	if r.Batch != nil {
		run.HasBatch, run.BatchID, run.BatchDate = true, r.Batch.ID, r.Batch.Date
	}
	return run
}

// marshal is for this package's own types, which hold nothing that JSON refuses.
func marshal[T Record | Detail | Process | FinishedRun | keptTasks](v T) []byte {
	data, _ := json.Marshal(v)
	return data
}
