package coordinator

import (
	"context"

	"crawlrun/internal/changes"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/sinks"
)

// reportingNote names the run that has begun to report its changes, until every step of its end is done.
const reportingNote = "changes/reporting"

// A changeReporter does the part of a run that is for sinks with `changes`. If there are none, it does nothing.
type changeReporter struct {
	changes.Tracker
	plan  *crawl.Plan
	store *crawl.Store
}

func (l *leader) newChangeReporter(record runstate.Record, out *sinks.Set) *changeReporter {
	plan := l.deps.Plan
	feeds := plan.Sinks.Feeds(record.Values(), plan.BuildsOn())
	tracker := changes.Tracker{Feeds: feeds, Run: record.ID, Definition: record.Definition, Store: l.lease, Sinks: out}
	return &changeReporter{Tracker: tracker, plan: plan, store: l.deps.Store}
}

// withdrawAbandoned makes this run tell again what an earlier one told but never published.
func (c *changeReporter) withdrawAbandoned(ctx context.Context) error {
	if len(c.Feeds) == 0 {
		return nil
	}
	run, err := c.store.Note(ctx, reportingNote)
	if err != nil || run == nil || string(run) == c.Run {
		return err
	}
	if err := c.Withdraw(ctx, string(run)); err != nil {
		return err
	}
	return c.published(ctx)
}

// survey counts the changes of a run that has no work left.
func (c *changeReporter) survey(ctx context.Context, record runstate.Record, snap store.Snapshot) ([]runstate.Changes, error) {
	if len(c.Feeds) == 0 {
		return nil, nil
	}
	partial, hiding := c.plan.WhyPartial(record, snap.Counts), map[string]int64{}
	for failure, err := range report.Failures(ctx, c.store) {
		if err != nil {
			return nil, err
		}
		for _, item := range c.plan.Followed {
			if c.plan.MayHide(failure, item) {
				hiding[item]++
			}
		}
	}
	return c.Survey(ctx, func(item string) string {
		if partial == "" && hiding[item] > 0 {
			return report.Plural(hiding[item], "failure") + " may hide some"
		}
		return partial
	})
}

// report gives the sinks what was held until the run passed, if it has.
func (c *changeReporter) report(ctx context.Context, run runstate.FinishedRun) error {
	if !run.Passed() || heldChanges(run) == 0 {
		return nil
	}
	if err := c.store.PutNote(ctx, reportingNote, []byte(c.Run), 0); err != nil {
		return err
	}
	return c.Report(ctx, run.Changes)
}

// published says that no report is under way.
func (c *changeReporter) published(ctx context.Context) error {
	if len(c.Feeds) == 0 {
		return nil
	}
	return c.store.PutNote(ctx, reportingNote, nil, 0)
}

func heldChanges(run runstate.FinishedRun) (held int64) {
	for _, c := range run.Changes {
		held += c.Held
	}
	return held
}

// owedChanges names the report that a run is owed, if it has not passed. Unlike an endStep, a report
// comes before the outputs are completed, and is made at every end at which the run passes.
func owedChanges(run runstate.FinishedRun) []string {
	held := heldChanges(run)
	if held == 0 || run.Passed() {
		return nil
	}
	return []string{"the report of " + report.Plural(held, "change") + " (which the next run would find again)"}
}
