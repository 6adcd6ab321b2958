package coordinator

import (
	"net/http"
	"slices"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// This file holds the rules for how a run ends. They read nothing and change
// nothing: finish.go gathers the facts, and acts.

// endFacts is all that decideEnd may go by.
type endFacts struct {
	record  runstate.Record
	snap    store.Snapshot
	history []runstate.FinishedRun
	now     time.Time
	// emptyEntries indexes the start entries that gave no rows.
	emptyEntries []int
	// forgivable sorts the failures of the run.
	forgivable forgivable
	changes    []runstate.Changes
	// batchChecks are the checks that the run's batch failed when it was last judged.
	batchChecks []string
}

// forgivable counts the failures that need not keep a run from passing.
type forgivable struct{ permanent, deadLinks int64 }

// add reports whether a failure is one of them.
func (f *forgivable) add(failure report.Failure) bool {
	switch {
	case failure.Permanent:
		f.permanent++
	case failure.Followed && (failure.Status == http.StatusNotFound || failure.Status == http.StatusGone):
		f.deadLinks++
	default:
		return false
	}
	return true
}

// covers reports whether they are all of a run's failures, with dead links no more than 1% of its pages.
// Pages that lasting dedup skips count, since it meets the same dead links in every run, however little else is new.
// The unread rest of a chain that `until_seen` ended counts as 100 pages.
func (f forgivable) covers(run runstate.FinishedRun) bool {
	pages := run.Counts[runstate.Pages] + run.Counts[store.SeenBefore] + 100*run.Counts[store.SeenLists] + f.deadLinks
	return f.permanent+f.deadLinks >= run.Failed && f.deadLinks*100 <= pages
}

// decideEnd judges a run that has no work left. It gives the run's entry in the
// history, but for the time that it ended.
func decideEnd(plan *crawl.Plan, f endFacts) runstate.FinishedRun {
	record, history := f.record, f.history
	run := runstate.FinishedRun{
		ID: record.ID, Started: record.Started, Batch: record.Batch, Counts: record.Counts(f.snap), Failed: runstate.Failed(f.snap), Verdict: runstate.NotPassed,
		Changes: f.changes,
	}
	if i := slices.IndexFunc(history, func(p runstate.FinishedRun) bool { return p.ID == run.ID }); i >= 0 {
		// The run was reopened. One that is carried over has new rows, which nobody has accepted.
		run.Accepted = history[i].Accepted && !record.FirstEnded.IsZero()
		history = slices.Concat(history[:i], history[i+1:])
	}
	previous := runstate.Baseline(history)
	failed := slices.Concat(plan.FailedChecks(record.Values(), run, previous, f.now), plan.BuiltInChecks(run, history, f.emptyEntries, record.Waived))
	if len(failed) == 0 && (previous == nil || !previous.ChecksHeld()) && record.TookOver && runstate.Items.Total(f.snap.Counts) == 0 {
		// The store may have lost the good run that the batch was compared with, and nothing was repaired.
		failed = f.batchChecks
	}
	if record.Deleted > 0 {
		failed = append(failed, "`crawlrun reset` deleted "+report.Plural(record.Deleted, "failure")+" of this run, so rows may be missing; "+
			"crawl them again with `crawlrun run --fresh`, or, if they are not needed, `crawlrun accept` says so")
	}
	if len(failed) > 0 {
		run.FailedChecks = xslices.Map(failed, plan.Redact)
	} else if plan.AllowsFailures(previous) || f.forgivable.covers(run) {
		run.Verdict = runstate.Passed
	}
	return run
}

// finishesOutputs reports whether the sinks complete their outputs, even those that got
// no item. A run that stored nothing and has not passed leaves the last output alone.
// So does one that only took over a batch to judge it: that output is the batch's own.
func finishesOutputs(record runstate.Record, snap store.Snapshot, run runstate.FinishedRun) bool {
	return runstate.Items.Total(snap.Counts) > 0 || !record.TookOver && (run.Accepted || run.Passed() && run.Failed == 0)
}

// isGoodOutput reports whether a run's output may take the place of the last good one. That of a run which only
// its failures keep from passing may, or a site on which a few pages always fail would leave no recent copy.
// But most of its pages must be done, and it must have 90% of the items of each run back to the last that passed.
func isGoodOutput(run runstate.FinishedRun, history []runstate.FinishedRun) bool {
	if run.Passed() || !run.ChecksHeld() || run.Failed > run.Counts[runstate.Pages] {
		return run.Passed()
	}
	for _, earlier := range history {
		if earlier.ID == run.ID || !earlier.ChecksHeld() {
			continue
		}
		if runstate.Items.Total(run.Counts)*10 < runstate.Items.Total(earlier.Counts)*9 {
			return false
		}
		if earlier.Passed() {
			break
		}
	}
	return true
}
