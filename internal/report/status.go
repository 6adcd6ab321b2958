package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crawlrun/internal/pace"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// shownHosts is how many of the busiest hosts a Status holds.
const shownHosts = 10

// State is where a run stands.
type State string

// The states of a run.
const (
	NeverRun State = "never run"
	Running  State = "running"
	// Paused is an unfinished run with no process at work on it.
	Paused   State = "paused"
	Stopped  State = "stopped"
	Finished State = "finished"
)

// States lists them.
var States = []State{NeverRun, Running, Paused, Stopped, Finished}

// Status is all that an operator can see of a crawl, at one moment.
type Status struct {
	Name    string          `json:"name"`
	Now     time.Time       `json:"now"`
	State   State           `json:"state"`
	RunID   string          `json:"run_id,omitempty"`
	Started time.Time       `json:"started,omitzero"`
	Ended   time.Time       `json:"ended,omitzero"`
	Batch   *runstate.Batch `json:"batch,omitempty"`
	// NextRun is Record.NextRun: zero if the spec sets no time, and not after Now if a run is due.
	NextRun time.Time `json:"next_run,omitzero"`

	Pages       int64           `json:"pages"`
	Items       []ItemFigures   `json:"items"`
	Pending     int64           `json:"pending"`
	Leased      int64           `json:"leased"`
	Delayed     int64           `json:"delayed"`
	Outbox      int64           `json:"outbox"`
	OutboxBytes int64           `json:"outbox_bytes"`
	Failed      int64           `json:"failed"`
	Tasks       *runstate.Tasks `json:"tasks,omitempty"`
	// Rate is in pages a second. Finish is when the run should end, if that can be told.
	Rate   float64   `json:"rate"`
	Finish time.Time `json:"finish,omitzero"`

	// Waiting explains, in sentences, why queued requests are not being fetched.
	Waiting      []string               `json:"waiting"`
	FailedChecks []string               `json:"failed_checks,omitempty"`
	Changes      []runstate.Changes     `json:"changes,omitempty"`
	Failures     []FailureGroup         `json:"failures"`
	Counts       map[string]int64       `json:"counts"`
	Processes    []runstate.Process     `json:"processes"`
	Hosts        []Host                 `json:"hosts"`
	History      []runstate.FinishedRun `json:"history"`

	// Passed is false until the run has finished and passed. Owed lists what waits for that.
	Passed bool     `json:"passed"`
	Owed   []string `json:"owed,omitempty"`
	// broken says that a broken field has stopped the run.
	broken bool
}

// FailureGroup counts the failures of one kind and reason.
type FailureGroup struct {
	Kind   store.FailureKind `json:"kind"`
	Reason string            `json:"reason"`
	Count  int64             `json:"count"`
}

// Host is a host with unfinished requests.
type Host struct {
	Name    string `json:"name"`
	Pending int64  `json:"pending"`
	Leased  int64  `json:"leased"`
	// HeldBy is the limit that its other requests wait for, if any.
	HeldBy string `json:"held_by,omitempty"`
}

// ReadStatus looks at a store, and changes nothing.
func ReadStatus(ctx context.Context, st store.Store, spec *schema.Spec, shapes []value.Shape) (*Status, error) {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err != nil {
		return nil, err
	}
	snap.Counts = record.Counts(snap)
	s := &Status{
		Owed: record.Owed, Changes: record.Changes, broken: len(record.Broken) > 0,
		Name: spec.Name, Now: snap.Now, RunID: record.ID, Started: record.Started, Ended: record.Ended, Batch: record.Batch,
		Pages: snap.Counts[runstate.Pages], Items: Items(shapes, snap.Counts), Failed: runstate.Failed(snap),
		Pending: snap.Pending, Leased: snap.Leased, Delayed: snap.Delayed, Outbox: snap.Outbox, OutboxBytes: snap.OutboxBytes,
		FailedChecks: record.FailedChecks, Counts: snap.Counts, Failures: failureGroups(snap), Waiting: []string{}, Hosts: []Host{},
	}
	s.NextRun = record.NextRun(spec, snap.Now)
	if s.Processes, err = runstate.Processes(ctx, st); err != nil {
		return nil, err
	}
	if s.History, err = runstate.History(ctx, st); err != nil {
		return nil, err
	}
	if len(s.History) > 0 && s.History[0].ID == record.ID && !snap.Run.Open {
		if s.Passed = s.History[0].Passed(); s.Passed {
			s.FailedChecks = nil
		}
	}
	if s.Tasks, err = record.LastTasks(ctx, st); err != nil {
		return nil, err
	}
	hosts, err := st.Hosts(ctx, shownHosts)
	if err != nil {
		return nil, err
	}
	for _, h := range hosts {
		s.Hosts = append(s.Hosts, Host{Name: h.Name, Pending: h.Pending, Leased: h.Leased, HeldBy: heldBy(h, spec.HTTP, snap.Now)})
	}
	s.explain(snap)
	return s, nil
}

func failureGroups(snap store.Snapshot) []FailureGroup {
	return xslices.Map(snap.Failed, func(g store.FailureCount) FailureGroup { return FailureGroup(g) })
}

func heldBy(h store.HostLoad, limits schema.HTTP, now time.Time) string {
	learnt := pace.Describe(h.Host, now)
	switch {
	case h.Pending == h.Leased:
		return ""
	case learnt != "":
		return learnt
	case h.Leased >= int64(limits.PerHost):
		return fmt.Sprintf("at http.per_host (%d)", limits.PerHost)
	case limits.Rate.Count > 0:
		return "paced by http.rate"
	case limits.Delay.Max > 0:
		return "paced by http.delay"
	}
	return ""
}

// explain sets State and Waiting.
func (s *Status) explain(snap store.Snapshot) {
	wait := func(format string, args ...any) { s.Waiting = append(s.Waiting, fmt.Sprintf(format, args...)) }
	workers := 0
	for _, p := range s.Processes {
		if w := p.Worker; w != nil && w.Waiting == "" {
			workers++
		} else if w != nil && snap.Run.Open {
			wait("%s: %s", processName(p), w.Waiting)
		}
		if c := p.Coordinator; c != nil && c.Leads && snap.HasLeader {
			s.Rate, s.Finish = c.Rate, c.Finish
			if c.Outage != "" {
				wait("a sink or database is down: %s", c.Outage)
			}
			if c.Waiting != "" {
				wait("%s", c.Waiting)
			}
		}
	}
	if workers == 0 {
		s.Rate, s.Finish = 0, time.Time{} // they describe work that has stopped
	}
	switch {
	case s.RunID == "":
		s.State = NeverRun
	case !snap.Run.Open:
		s.State, s.Rate, s.Finish = Finished, 0, time.Time{}
	case s.broken:
		s.State = Stopped
		wait("the run was stopped: %s", snap.Run.Stop)
	case snap.Run.Stop != "":
		s.State = Stopped
		wait("the run was stopped: %s; `crawlrun run` resumes it", snap.Run.Stop)
	case !snap.HasLeader && workers == 0:
		s.State = Paused
		wait("no coordinator and no worker is running; `crawlrun run` resumes the run")
	default:
		s.State = Running
		s.explainRunning(snap, workers, wait)
	}
}

func (s *Status) explainRunning(snap store.Snapshot, workers int, wait func(string, ...any)) {
	if !snap.HasLeader {
		wait("no coordinator is running: no rows are queued, and no items are stored")
	} else if !slices.ContainsFunc(s.Processes, func(p runstate.Process) bool { return p.Coordinator != nil }) {
		wait("the coordinator gives no sign of life; another can take over when its lease runs out")
	}
	if workers == 0 && snap.Pending > 0 {
		wait("no worker is running")
	}
	if snap.OutboxBytes >= runstate.OutboxLimit {
		wait("the outbox is full, so no pages are handed out until the sinks catch up")
	}
	if snap.Delayed > 0 {
		wait("%s in backoff before a retry", Plural(snap.Delayed, "request"))
	}
	if workers > 0 && snap.Pending > snap.Leased+snap.Delayed && !slices.ContainsFunc(s.Processes, hasRoom) {
		wait("every worker is at its concurrency")
	}
	for _, h := range s.Hosts {
		if h.HeldBy != "" {
			wait("%s for %s: %s", Plural(h.Pending-h.Leased, "request"), h.Name, h.HeldBy)
		}
	}
}

// SinkDown reports whether a coordinator waits for a sink or a database.
func (s *Status) SinkDown() bool {
	return slices.ContainsFunc(s.Processes, func(p runstate.Process) bool { return p.Coordinator != nil && p.Coordinator.Outage != "" })
}

func hasRoom(p runstate.Process) bool {
	return p.Worker != nil && p.Worker.Waiting == "" && p.Worker.Busy < p.Worker.Concurrency
}

func processName(p runstate.Process) string { return fmt.Sprintf("%s (pid %d)", p.Host, p.PID) }
