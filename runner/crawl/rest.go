package crawl

import (
	"time"

	"crawlrun/internal/tasktable"
)

// A Rest carries a spec under --keep-alive from one call of runner.Run to the next. With one, Run does
// not wait between runs: it returns when a run is over or there is none, and its caller does the waiting.
type Rest struct {
	// LastRun is the last run that the caller saw finish. A spec that nothing makes due has no other after it.
	LastRun string
	// Connected says that every server was reached once, so that one which is down is waited for.
	Connected bool
	// Tasks is what the last Run that led left of the task table, if the spec has one.
	Tasks *tasktable.Watch
	// Wait is set by a Run that had nothing to do.
	Wait Wait
}

// A Wait is what may give an idle spec work, besides a change to its run in the store.
type Wait struct {
	Why string
	// Due is by the store's clock. It is zero if no time brings a run.
	Due time.Time
	// Rows says that a new task row would be crawled at once, and not wait for Due.
	Rows bool
	// Lead says that another coordinator led, so that what is due can be known only once it has resigned.
	Lead bool
}
