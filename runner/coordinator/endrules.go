package coordinator

import (
	"slices"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// This file holds the rules for how a run ends. They read nothing and change
// nothing: finish.go gathers the facts, and acts.

type endDecision struct {
	// verdict is the run's entry in the history, but for the time that it ended.
	verdict runstate.FinishedRun
	// publish has the sinks finish their outputs, even those that got no item.
	publish, runHooks, madeNoRequest bool
}

// decideEnd judges a run that has no work left, and says what follows from that.
func decideEnd(plan *crawl.Plan, record runstate.Record, snap store.Snapshot, history []runstate.FinishedRun, now time.Time) endDecision {
	run := runstate.FinishedRun{ID: record.ID, Started: record.Started, Batch: record.Batch, Counts: snap.Counts, Failed: runstate.Failed(snap)}
	if i := slices.IndexFunc(history, func(p runstate.FinishedRun) bool { return p.ID == run.ID }); i >= 0 {
		run.Accepted = history[i].Accepted // the run was reopened
		history = slices.Concat(history[:i], history[i+1:])
	}
	var previous *runstate.FinishedRun
	if !run.Accepted {
		previous = runstate.Baseline(history)
	}
	for _, check := range plan.FailedChecks(&eval.Scope{Run: record.Values(), Now: now}, run, previous) {
		run.FailedChecks = append(run.FailedChecks, plan.Redact(check))
	}
	return endDecision{
		verdict: run, runHooks: record.FirstEnded.IsZero(), madeNoRequest: len(snap.Counts) == 0 && run.Failed == 0,
		// A run that only failed does not replace the last output with an empty file.
		publish: runstate.Items.Total(snap.Counts) > 0 || run.Failed == 0,
	}
}
