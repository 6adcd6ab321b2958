package runner

import (
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// A watch tells a run that ended while this process waited on it from one that
// was over before the process came: only the first is a reason to exit.
type watch struct {
	started, joined bool
	first           string
	// opened is that of the last run seen. An earlier one after it says that
	// the store has lost data, and its end is not the one waited for.
	opened time.Time
}

func (w *watch) ended(run store.Run) bool {
	record, _ := runstate.RecordOf(run) // whoever works on the run reports a bad record
	if !w.started || record.Opened.Before(w.opened) {
		*w = watch{started: true, first: run.Revision}
	}
	active := run.Open && run.Stop == ""
	w.joined, w.opened = w.joined || active || run.Revision != w.first, record.Opened
	return w.joined && run.ID != "" && !active
}

func (w *watch) join(record runstate.Record) {
	*w = watch{started: true, joined: true, opened: record.Opened}
}
