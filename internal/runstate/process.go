package runstate

import (
	"context"
	"time"

	"crawlrun/internal/store"
)

const processNotes = "process/"

// Process is the heartbeat of one crawlrun process.
type Process struct {
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`

	// Worker is nil in a process that only coordinates.
	Worker *Worker `json:"worker,omitempty"`
	// Coordinator is nil in a process that only works.
	Coordinator *Coordinator `json:"coordinator,omitempty"`
	// Rest is nil unless the process runs several specs, and does nothing for this one now.
	Rest *Rest `json:"rest,omitempty"`
}

// Rest is the time between two runs of a spec, in which its process holds neither the lead nor a request.
type Rest struct {
	// Why says what the spec waits for. Error is set instead if its last try failed.
	Why   string `json:"why,omitempty"`
	Error string `json:"error,omitempty"`
	// Until is when the spec is next due or tried again, if that is known.
	Until time.Time `json:"until,omitzero"`
}

// Role says what the process is, in words.
func (p Process) Role() string {
	role := "worker"
	switch {
	case p.Coordinator != nil && p.Worker != nil:
		role = "coordinator and worker"
	case p.Coordinator != nil:
		role = "coordinator"
	}
	switch {
	case p.Rest != nil:
		return "idle " + role
	case p.Coordinator != nil && !p.Coordinator.Leads:
		return "standby " + role
	}
	return role
}

// Worker is a worker's part of a heartbeat.
type Worker struct {
	Concurrency int   `json:"concurrency"`
	Busy        int   `json:"busy"`
	Pages       int64 `json:"pages"`
	// Waiting says why it takes no work, if it takes none.
	Waiting string `json:"waiting,omitempty"`
}

// Coordinator is a coordinator's part of a heartbeat.
type Coordinator struct {
	// Leads is false for a standby.
	Leads bool `json:"leads"`
	// Waiting describes a normal wait, as for the next batch. Outage names what is down.
	Waiting string `json:"waiting,omitempty"`
	Outage  string `json:"outage,omitempty"`
	// AllQueued says that every start row has been queued.
	AllQueued bool   `json:"sealed"`
	Tasks     *Tasks `json:"tasks,omitempty"`
	// Rate is in pages a second. Finish is when the run should end, if that can be told.
	Rate   float64   `json:"rate"`
	Finish time.Time `json:"finish,omitzero"`
}

// Announce writes the heartbeat, which expires after ttl. A leader's task counts are also kept, with no expiry.
func (p Process) Announce(ctx context.Context, notes store.Notes, ttl time.Duration) error {
	if c := p.Coordinator; c != nil && c.Leads && c.Tasks != nil {
		if err := notes.PutNote(ctx, tasksNote, marshal(keptTasks{formatVersion, time.Now(), *c.Tasks}), 0); err != nil {
			return err
		}
	}
	return notes.PutNote(ctx, processNotes+p.ID, marshal(p), ttl)
}

// Withdraw deletes the heartbeat.
func (p Process) Withdraw(ctx context.Context, notes store.Notes) error {
	return notes.PutNote(ctx, processNotes+p.ID, nil, 0)
}

// Processes lists the processes whose heartbeat has not expired.
func Processes(ctx context.Context, notes store.Notes) ([]Process, error) {
	return readAll[Process](ctx, notes, processNotes)
}

const tasksNote = "tasks/counts"

// Tasks counts the rows of the task table. Done includes Failed.
type Tasks struct {
	Total  int64 `json:"total"`
	Done   int64 `json:"done"`
	Failed int64 `json:"failed"`
}

type keptTasks struct {
	Version int       `json:"version"`
	Counted time.Time `json:"counted"`
	Tasks
}

// LastTasks gives the counts that a coordinator last announced in this run, or nil.
func (r Record) LastTasks(ctx context.Context, notes store.Notes) (*Tasks, error) {
	kept, err := readAll[keptTasks](ctx, notes, tasksNote)
	if err != nil || len(kept) == 0 || r.ID == "" || kept[0].Counted.Before(r.Started) {
		return nil, err
	}
	return &kept[0].Tasks, nil
}
