package worker

import (
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/fetch"
	"crawlrun/internal/runstate"
)

// notSaved counts the files that a trial would have saved.
var notSaved = runstate.LeftOut.Counter("file, as a trial saves none")

// save writes the page's file. If it cannot, it gives the attempt's outcome.
func (o *outcomes) save(a *attempt, path string) (failed outcome, ok bool) {
	if what := o.plan.FileAt(path, a.run); what != "" {
		return o.landed(a, o.fail(a, "cannot save", fmt.Sprintf("%s is %s; give `save` a folder of its own", path, what), false)), false
	}
	// A file saved since the run began is another request's, and must not be replaced,
	// unless this request may have saved it before a crash or in an earlier round.
	var othersSince time.Time
	if a.lease.Lapses == 0 && !o.keepAlive {
		othersSince = a.claim.record.Started
	}
	err := o.client.Keep(a.Response, path, othersSince)
	switch failure, _ := errors.AsType[*fetch.Error](err); {
	case err == nil:
		return outcome{}, true
	case failedAs(err, fetch.Fatal):
		return a.abort(err), false
	case failedAs(err, fetch.Broken):
		return o.retry(a, failure.Reason, err.Error(), 0), false
	}
	return o.landed(a, o.fail(a, "cannot save", err.Error(), false)), false
}
