package runner

import "crawlrun/internal/store"

// A watch tells a run that ended while this process waited on it from one that
// was over before the process came: only the first is a reason to exit.
type watch struct {
	started, joined bool
	first           string
}

func (w *watch) ended(run store.Run) bool {
	if !w.started {
		w.started, w.first = true, run.Revision
	}
	active := run.Open && run.Stop == ""
	w.joined = w.joined || active || run.Revision != w.first
	return w.joined && run.ID != "" && !active
}
