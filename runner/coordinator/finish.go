package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// A finisher reaches a run's verdict, and then publishes what the verdict allows.
type finisher struct {
	plan      *crawl.Plan
	store     store.Store
	lease     store.Leader
	log       *slog.Logger
	state     *state
	record    runstate.Record
	publisher publisher
	tasks     *tasks
	alerts    *alerter
}

// finish marks the run as over last of all, so that a crash before then
// resumes it and finishes it again.
func (f *finisher) finish(ctx context.Context, snap store.Snapshot) error {
	facts, err := f.gather(ctx, snap)
	if err != nil {
		return err
	}
	run := decideEnd(f.plan, facts)
	if len(run.Counts) == 0 && run.Failed == 0 && run.ChecksHeld() {
		f.log.Warn("the run made no request: `start` gave no row, or none that its `when` takes")
	}
	record, err := f.publisher.publish(ctx, facts.record, snap, run, facts.history)
	if err != nil {
		return err
	}
	after, err := loop.Snapshot(ctx, f.log, f.store) // for the store's clock
	if err != nil {
		return err
	}
	run.Ended, record.Ended, record.FirstEnded = after.Now, after.Now, cmp.Or(record.FirstEnded, after.Now)
	if err := conclude(ctx, f.log, f.plan, f.store, f.lease, run); err != nil {
		return err
	}
	if err := loop.Retry(ctx, f.log, func() error { return run.Save(ctx, f.store) }); err != nil {
		return err
	}
	if f.tasks.table != nil {
		f.tasks.showCounts()
		f.tasks.presence.Announce(ctx)
	}
	f.alerts.finished(snap, record)
	f.alerts.wait()
	if err := setRun(ctx, f.log, f.lease, record.Run(f.plan.Spec.Hash)); err != nil {
		return err
	}
	if f.state.unfinished = false; f.state.keepAlive && !f.state.rests {
		f.log.Info("the run is over", "pages", run.Counts[runstate.Pages], "items", runstate.Items.Total(run.Counts), "failed", run.Failed, "passed", run.Passed())
		report.LogVerdict(f.log, record)
	}
	return nil
}

func (f *finisher) gather(ctx context.Context, snap store.Snapshot) (facts endFacts, err error) {
	facts = endFacts{record: f.record, snap: snap, now: time.Now(), emptyEntries: f.tasks.seeder.emptyEntries()}
	if facts.history, err = readHistory(ctx, f.log, f.store); err != nil {
		return facts, err
	}
	for failure, err := range report.Failures(ctx, f.store) {
		if err != nil {
			return facts, err
		}
		if !facts.forgivable.add(failure) {
			break // one such failure decides it
		}
	}
	if facts.changes, err = f.publisher.changes.survey(ctx, f.record, snap); err != nil {
		return facts, err
	}
	if f.tasks.table == nil {
		return facts, nil
	}
	batches := f.tasks.table.Batches
	if f.record.Batch != nil {
		standing, err := batches.Standing(ctx, f.record.Values())
		if facts.batchChecks = standing.FailedChecks; err != nil {
			return facts, err
		}
	}
	pages, recounted, err := batches.Recount(ctx)
	if recounted != nil {
		counts := maps.Clone(snap.Counts)
		maps.DeleteFunc(counts, func(name string, _ int64) bool { return isTallied(name) })
		maps.Copy(recounted, counts)
		recounted[runstate.Pages], facts.record.Recount = pages, recounted
	}
	return facts, err
}

// stop stops the run for fields that have lost their values.
func (f *finisher) stop(ctx context.Context, broken []brokenField) error {
	names := strings.Join(xslices.Map(broken, brokenField.Name), ", ")
	f.alerts.raise("check", f.record.ID, "a check failed", strings.Join(xslices.Map(broken, f.describe), "\n"))
	return f.markBroken(ctx, broken, "no value is found for "+names+" any more, and the rows that lack it are held back")
}

// markBroken records that the rows which the run holds back must not be stored, unless they are accepted.
func (f *finisher) markBroken(ctx context.Context, broken []brokenField, stop string) error {
	record := f.record
	record.Broken, record.FailedChecks = xslices.Map(broken, brokenField.Name), xslices.Map(broken, f.describe)
	run := record.Run(f.plan.Spec.Hash)
	run.Stop = stop
	return setRun(ctx, f.log, f.lease, run)
}

func (f *finisher) describe(b brokenField) string {
	then := "`crawlrun run` fetches those pages again"
	if f.plan.ConsumesRows() {
		then = "push the start rows again, and run with --fresh"
	}
	return fmt.Sprintf("%s; %s, and then %s; if the rows are right as they are, `crawlrun accept` lets the run go on", b.Describe(b.gap), b.Remedy(), then)
}

// A publisher acts on a run's verdict. All that it does may be repeated.
type publisher struct {
	// sinks is nil if they cannot be opened for the run, and table if the spec has none.
	sinks   *sinks.Set
	table   *tasktable.Table
	hooks   *hooks
	changes *changeReporter
}

// publish completes the outputs, carries out the steps that are due, and tells the
// crawls that wait for the batch. It gives the record with the verdict in it.
func (p publisher) publish(ctx context.Context, record runstate.Record, snap store.Snapshot, run runstate.FinishedRun, history []runstate.FinishedRun) (runstate.Record, error) {
	finishes := p.sinks != nil && finishesOutputs(record, snap, run)
	if finishes {
		if err := p.changes.report(ctx, run); err != nil {
			return record, err
		}
		if err := p.sinks.Finish(ctx, isGoodOutput(run, history)); err != nil {
			return record, err
		}
	}
	// The uploads come first, since a hook may load what they deliver.
	due, record, err := dueSteps(append(uploadSteps(p.sinks), p.hooks.endSteps(record, run)...), record, run.Passed())
	for i := 0; err == nil && i < len(due); i++ {
		err = due[i].do(ctx, run.Passed())
	}
	if err == nil && finishes && run.Passed() {
		err = p.changes.published(ctx)
	}
	record.Changes, record.Owed = run.Changes, append(record.Owed, owedChanges(run)...)
	stage := tasktable.Passed
	if record.Verdict, record.FailedChecks = runstate.Passed, nil; !run.Passed() {
		stage, record.Verdict, record.FailedChecks = tasktable.NotPassed, runstate.NotPassed, run.FailedChecks
	}
	if err == nil && record.Batch != nil && p.table != nil {
		err = p.table.Batches.SetStanding(ctx, record.Values(), tasktable.Standing{Stage: stage, FailedChecks: record.FailedChecks})
	}
	return record, err
}
