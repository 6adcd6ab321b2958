package loop

import (
	"errors"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// The loops end only with an error. These are the ones that are no fault.
var (
	ErrFinished = errors.New("the run is over")
	ErrIdle     = errors.New("there is nothing to do")
	ErrLimit    = errors.New("the limit of pages is reached")
)

// EndOf is the error that a loop ends with when its run has finished or been stopped.
func EndOf(run store.Run) error {
	if run.Open {
		return &crawl.StoppedError{Reason: run.Stop}
	}
	return ErrFinished
}

// An EndWatch tells a run that ended while this process waited on it from one
// that was over before the process started: only the first is a reason to exit.
type EndWatch struct {
	started, joined bool
	firstRevision   string
	// opened is when the last run seen was opened. To see an earlier one means
	// that the store has lost data, and the watch starts again.
	opened time.Time
}

// Ended takes in the latest state of the run, and reports whether to exit.
func (w *EndWatch) Ended(run store.Run) bool {
	record, _ := runstate.RecordOf(run) // whoever works on the run reports a bad record
	if !w.started || record.Opened.Before(w.opened) {
		*w = EndWatch{started: true, firstRevision: run.Revision}
	}
	active := run.Open && run.Stop == ""
	w.joined, w.opened = w.joined || active || run.Revision != w.firstRevision, record.Opened
	return w.joined && run.ID != "" && !active
}

// Join records that this process works on a run.
func (w *EndWatch) Join(record runstate.Record) {
	*w = EndWatch{started: true, joined: true, opened: record.Opened}
}
