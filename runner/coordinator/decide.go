package coordinator

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/schema"
)

// This file holds the rules for how a run starts. They read nothing and change
// nothing: start.go gathers the facts, and acts.

// startFacts is all that decideStart may go by.
type startFacts struct {
	spec *schema.Spec
	// sinks names this process's sinks. consumesRows is Plan.ConsumesRows.
	sinks        []string
	consumesRows bool
	// repeatedByRedo is Plan.RepeatedByRedo.
	repeatedByRedo []string
	// trial says that the task table, if any, has no say: see trial.go.
	trial bool
	self  state
	// mustExit says that the run ended while this process waited on it.
	mustExit bool
	snap     store.Snapshot
	last     runstate.Record
	// stopAccepted says that the last run was stopped for a broken field, and then accepted.
	stopAccepted bool
	// These are nil until decideStart asks, since to find them out runs tasks.add.
	// batchIsLatest says that no batch has opened since that of the last run.
	batchIsLatest *bool
	due           *tasktable.Due
}

type startAction string

const (
	askBatch startAction = "ask for batchIsLatest"
	askDue   startAction = "ask for due"
	// newRun replaces the last run. takeOver does too, but for a batch or tasks that
	// were under way when the store lost their run, so it runs no begin hooks.
	newRun   startAction = "new run"
	takeOver startAction = "take over"
	// resume opens the last run again, and reopenBatch its finished batch as well.
	resume      startAction = "resume"
	reopenBatch startAction = "reopen the batch"
	// carryOver stands in for a new run whose rows would not include the last one's
	// failures. It resumes that run to keep them, with its hooks and seen sets anew.
	carryOver  startAction = "carry over"
	wait       startAction = "wait"
	noFailures startAction = "nothing to retry"
	refuse     startAction = "refuse"
	exit       startAction = "exit"
)

type startDecision struct {
	action startAction
	// why is told to the user, for wait and refuse.
	why string
	// retryFailed says that queue.retry_failed applies to the run that is resumed.
	retryFailed bool
	// named has the ids of the tasks that the run is resumed for, if any.
	named []string
	// due is when a wait ends, if a time says so.
	due time.Time
	// served says that the wait has used up a scheduled time: see Record.Served.
	served bool
}

// decideStart says which run a leader works on next, if any.
func decideStart(f startFacts) startDecision {
	retry, named, sameDefinition := f.self.retry != nil, len(f.named()) > 0, f.last.Definition == f.spec.Definition
	// An unfinished run that never queued a row does not bind a spec that has changed since.
	resumable := f.snap.Run.Open && (f.last.ID == f.self.lastRunID || !f.self.fresh && !f.last.NoResume && (f.snap.SeedStep > 0 || sameDefinition))
	switch {
	case f.consumesRows && f.self.unfinished && f.last.ID != f.self.lastRunID:
		return decided(refuse, "the store has lost the run, and with it the rows taken from `start.redis` that were not yet crawled; push them again, and run again")
	case named && f.spec.Tasks == nil:
		return decided(refuse, "--tasks names rows of a task table, and the spec has no `tasks`")
	case named && f.last.ID == "":
		return decided(refuse, "--tasks reopens the last run, and none is on record; set those rows to state 0, and run without it")
	case named && f.snap.Run.Open && len(f.last.Named) == 0 && !f.mustRedo():
		return decided(refuse, "the last run is unfinished, so --tasks would resume all of it; `crawlrun run` does that, and --tasks can be given while it runs, or afterwards")
	case named && !sameDefinition:
		return decided(refuse, "--tasks reopens the last run, which had another `start`, `tasks` or `vars` (--var counts); go back to what it had, or set those rows to state 0 and run without --tasks")
	case retry && !named && (f.last.ID == "" || len(f.snap.Failed) == 0):
		return startDecision{action: noFailures}
	case !retry && f.mustExit:
		return startDecision{action: exit}
	case f.trial:
		return startDecision{action: newRun}
	case f.mustRedo() && !f.self.fresh && (retry || f.consumesRows):
		return decided(refuse, "the last run is stopped: %s", strings.Join(f.last.FailedChecks, "\n"))
	case f.mustRedo() && !f.self.fresh && f.rowsToRepeat() > 0:
		return decided(refuse, "the last run is stopped for %s, and must start over, which would repeat %s: "+
			"delete those rows, unless a `begin` hook does or they may be doubled, and pass --fresh; if the rows that it holds back are right, `crawlrun accept` lets it go on",
			strings.Join(f.last.Broken, ", "), f.describeRepeats())
	case !retry && (!resumable || f.mustRedo()):
	case f.spec.Tasks != nil && f.batchIsLatest == nil:
		return startDecision{action: askBatch}
	case f.spec.Tasks == nil || *f.batchIsLatest:
		return f.unlessRefused(resume)
	case named:
		return decided(refuse, "a later batch has opened, so the last run cannot be reopened; `crawlrun run` works off that batch")
	case retry:
		return startDecision{action: refuse, why: "a later batch has opened, so the last run's failures cannot be retried; `crawlrun run` works off that batch, which includes them"}
	}
	if f.spec.Tasks != nil {
		return f.nextOfTable()
	}
	switch early := f.early(); {
	case f.mustRedo():
	case early && f.retriesFailed():
		return f.unlessRefused(resume)
	case f.consumesRows && f.retriesFailed():
		return f.unlessRefused(carryOver)
	case early:
		return f.untilNextRun()
	case f.nextRun().IsZero() && f.last.ID != "" && f.last.ID == f.self.lastRunID:
		return decided(wait, "the run is over; with no `schedule` or queue.min_interval, no other will begin")
	}
	return startDecision{action: newRun}
}

// nextOfTable decides for a spec that has a task table, and no unfinished run to resume.
func (f startFacts) nextOfTable() startDecision {
	batched := f.spec.Tasks.Batch != nil
	if !batched && f.early() && !f.retriesFailed() {
		return f.untilNextRun()
	}
	if f.due == nil {
		return startDecision{action: askDue}
	}
	sameBatch := !f.due.New && !f.self.fresh && (!batched && !f.snap.Run.Open || f.finishedLastBatch())
	switch retries := sameBatch && f.retriesFailed(); {
	case f.lacksVerdict():
		return startDecision{action: takeOver}
	case sameBatch && batched && f.due.Work && f.last.Definition == f.spec.Definition && slices.Equal(f.last.Sinks, f.sinks):
		// Rows were added to a finished batch. It goes on as the same run, with its failures and its files.
		return f.unlessRefused(reopenBatch)
	case retries && f.batchIsLatest == nil:
		return startDecision{action: askBatch} // asking also takes the batch up
	case retries && f.due.Work && !batched && !f.early():
		return f.unlessRefused(carryOver)
	case retries:
		return f.unlessRefused(resume)
	case f.due.Work && (f.due.New || !batched && !f.self.unfinished && !f.mustRedo()):
		return startDecision{action: newRun}
	case f.due.Work:
		return startDecision{action: takeOver}
	case batched:
		return waitUntil(f.due.Batch.Deadline, "the batch of %s is done; the next is due", report.Time(f.due.Batch.Date))
	}
	noRows := fmt.Sprintf("no row of %s is in state 0 or 2", f.spec.Tasks.Table.Value)
	if times := f.spec.Times(); times != nil && f.last.ID != "" {
		// Otherwise rows that are added in the afternoon would be crawled at once, on the strength of last night's time.
		d := waitUntil(times.Next(f.snap.Now), "%s; by the schedule, the next run is due", noRows)
		d.served = true
		return d
	}
	return decided(wait, "%s", noRows)
}

// finishedLastBatch reports whether the last run has finished, and was of the last batch.
func (f startFacts) finishedLastBatch() bool {
	return !f.snap.Run.Open && f.last.Batch != nil && f.last.Batch.ID == f.due.Batch.ID
}

func (f startFacts) nextRun() time.Time { return f.last.NextRun(f.spec, f.snap.Now) }

// early reports whether the schedule or queue.min_interval holds a new run back.
// A run that never ended, and cannot be resumed, has not used up its time.
func (f startFacts) early() bool {
	neverEnded := f.snap.Run.Open && f.last.FirstEnded.IsZero()
	return !f.self.fresh && !f.mustRedo() && !neverEnded && f.snap.Now.Before(f.nextRun())
}

func (f startFacts) untilNextRun() startDecision {
	due := f.nextRun()
	if due.Equal(f.last.FirstEnded.Add(f.spec.Queue.MinInterval)) {
		return waitUntil(due, "the last run ended at %s, so by queue.min_interval the next is due", report.Time(f.last.FirstEnded))
	}
	return waitUntil(due, "the last run began at %s; by the schedule, the next is due", report.Time(f.last.Started))
}

// mustRedo reports whether a broken field has stopped the last run. The rows that it holds
// back were read wrongly, so only a new run, which fetches their pages again, can go on.
func (f startFacts) mustRedo() bool {
	return f.snap.Run.Open && len(f.last.Broken) > 0 && !f.stopAccepted
}

// rowsToRepeat counts the rows of the last run that a new one may store a second time. A begin hook may empty the table, but need not.
func (f startFacts) rowsToRepeat() (rows int64) {
	for _, item := range f.repeatedByRedo {
		rows += f.snap.Counts[runstate.Items.Counter(item)] - f.snap.Counts[runstate.Kept.Counter(item)]
	}
	return rows
}

func (f startFacts) describeRepeats() string {
	rows := report.Plural(f.rowsToRepeat(), "row") + " that it wrote to a table with no `key`"
	if f.spec.Tasks != nil {
		return "up to " + rows + ", for tasks that are not in state 1"
	}
	return "the " + rows
}

// lacksVerdict reports whether the last batch is owed something by a run that the
// store no longer has, or that --fresh drops. What only its verdict holds back lapses when the next is due.
func (f startFacts) lacksVerdict() bool {
	if !f.self.fresh && f.finishedLastBatch() {
		return false
	}
	switch f.due.Stage {
	case tasktable.Opening, tasktable.Working:
		return !f.due.New || !f.self.fresh
	case tasktable.NotPassed:
		return !f.due.New
	default:
		return false
	}
}

// retriesFailed reports whether queue.retry_failed has something to do.
func (f startFacts) retriesFailed() bool {
	return f.spec.Queue.RetryFailed && f.self.lastRunID == "" && !f.self.fresh && len(f.snap.Failed) > 0 && f.last.Definition == f.spec.Definition
}

// unlessRefused goes on with the last run, if this spec can finish what that one began.
func (f startFacts) unlessRefused(action startAction) startDecision {
	const remedy = "go back to what it had, or abandon it and start again with `crawlrun run --fresh`"
	if f.last.Definition != f.spec.Definition {
		return decided(refuse, "the last run has work left, and was started with another `start`, `tasks` or `vars` (--var counts): %s", remedy)
	}
	for parser, pending := range f.snap.Parsers {
		if _, ok := f.spec.Parsers.Get(parser); !ok {
			return decided(refuse, "the last run has %d requests pending for the parser %q, which the spec no longer has: %s", pending, parser, remedy)
		}
	}
	now, before := slices.Sorted(slices.Values(f.sinks)), slices.Sorted(slices.Values(f.last.Sinks))
	if !slices.Equal(now, before) && (runstate.Items.Total(f.snap.Counts) > 0 || f.snap.Outbox > 0) {
		return decided(refuse, "the last run has work left, and writes to %s, not to %s: %s", strings.Join(before, ", "), strings.Join(now, ", "), remedy)
	}
	if f.last.Limited && f.fieldsChanged() {
		return decided(refuse, "the last run was paused by --limit, and the spec's fields have changed since, so its rows would be of two kinds: %s", remedy)
	}
	return startDecision{action: action, retryFailed: f.retriesFailed() && len(f.named()) == 0, named: f.named()}
}

func waitUntil(due time.Time, why string, args ...any) startDecision {
	return startDecision{action: wait, why: fmt.Sprintf(why, args...) + " at " + report.Time(due), due: due}
}

func decided(action startAction, why string, args ...any) startDecision {
	return startDecision{action: action, why: fmt.Sprintf(why, args...)}
}
