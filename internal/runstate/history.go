package runstate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"crawlrun/internal/store"
)

const (
	historyNotes = "history/"
	// keptRuns is how many finished runs are remembered.
	keptRuns = 20
)

// FinishedRun is an entry in the history of runs.
type FinishedRun struct {
	Version      int              `json:"version"`
	ID           string           `json:"id"`
	Started      time.Time        `json:"started"`
	Ended        time.Time        `json:"ended"`
	Batch        *Batch           `json:"batch,omitempty"`
	Counts       map[string]int64 `json:"counts"`
	Failed       int64            `json:"failed"`
	Changes      []Changes        `json:"changes,omitempty"`
	FailedChecks []string         `json:"failed_checks,omitempty"`
	Verdict      Verdict          `json:"verdict,omitempty"`
	// Accepted says that an operator passed the run as it is, whatever its Verdict.
	Accepted bool `json:"accepted,omitempty"`
}

// note names the run's note in the store. The name stays the same if the run is reopened and finishes again.
func (p FinishedRun) note() string {
	return fmt.Sprintf("%s%015d/%s", historyNotes, p.Started.UnixMilli(), p.ID)
}

// History lists the finished runs, newest first.
func History(ctx context.Context, notes store.Notes) ([]FinishedRun, error) {
	runs, err := readAll[FinishedRun](ctx, notes, historyNotes)
	slices.Reverse(runs)
	return runs, err
}

// Baseline returns the run that checks read as previous: the last that passed its
// checks or was accepted, else the first. So a lasting fault does not become the
// standard. It is nil if the history is empty.
func Baseline(history []FinishedRun) *FinishedRun {
	for i, p := range history {
		if p.ChecksHeld() || i == len(history)-1 {
			return &p
		}
	}
	return nil
}

// Save adds the latest run to the history, or rewrites it there. It forgets
// the oldest, but never the one that this run is compared with.
func (p FinishedRun) Save(ctx context.Context, notes store.Notes) error {
	p.Version = formatVersion
	if err := notes.PutNote(ctx, p.note(), marshal(p), 0); err != nil {
		return err
	}
	runs, err := History(ctx, notes)
	for i := keptRuns; err == nil && i < len(runs); i++ {
		if runs[i].ID != Baseline(runs[1:]).ID {
			err = notes.PutNote(ctx, runs[i].note(), nil, 0)
		}
	}
	return err
}

func readAll[T FinishedRun | Process | keptTasks](ctx context.Context, notes store.Notes, prefix string) ([]T, error) {
	list, err := notes.Notes(ctx, prefix)
	if err != nil {
		return nil, err
	}
	all := make([]T, len(list))
	for i, note := range list {
		if err := json.Unmarshal(note.Value, &all[i]); err != nil {
			return nil, fmt.Errorf("the note %s is unreadable: %w", note.Name, err)
		}
	}
	return all, nil
}
