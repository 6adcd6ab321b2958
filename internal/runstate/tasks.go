package runstate

import (
	"context"
	"time"

	"crawlrun/internal/store"
)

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
