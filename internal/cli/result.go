package cli

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/runner"
	"crawlrun/runner/crawl"
)

// runResult is how a crawl ended in this process. It prints the final summary and picks the exit code.
type runResult struct {
	*console
	plan       *crawl.Plan
	end        runner.End
	stopped    *crawl.StoppedError
	took       time.Duration
	workerOnly bool
}

func (c runResult) report(ctx context.Context, st *crawl.Store) error {
	if c.end == runner.Interrupted {
		// Stopping may have taken 7 seconds, and Docker kills a process 10 seconds after SIGTERM.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	summary, read, err := c.summarize(ctx, st)
	if err != nil {
		return err
	}
	headline, code := c.verdict(summary)
	if c.plan.Trial {
		headline = c.trialHeadline(summary)
	}
	headline = c.plan.Spec.Name + ": " + headline
	switch {
	case c.workerOnly || !read:
		c.log.Info(headline)
	case c.json:
		c.logSummary(slog.LevelInfo, headline, summary)
	default:
		c.println(headline)
		summary.Write(c.line)
	}
	return exit(code)
}

// summarize gives an empty summary if the store cannot be read, and an error only if the exit code depends on it.
func (c runResult) summarize(ctx context.Context, st *crawl.Store) (summary *report.Summary, read bool, err error) {
	switch summary, err = report.Summarize(ctx, st, c.plan.Program.Shapes()); {
	case err == nil:
		return summary, true, nil
	case c.end == runner.Finished && c.stopped == nil && !c.workerOnly:
		return nil, false, fmt.Errorf("the run is over, but whether it passed cannot be read; `crawlrun status` will say: %w", err)
	}
	c.log.Warn("the closing figures cannot be read", "error", err)
	return &report.Summary{}, false, nil
}

// logSummary logs the figures in one record. In text it has only the chief ones.
func (c runResult) logSummary(level slog.Level, headline string, summary *report.Summary, more ...any) {
	report.LogVerdict(c.log, summary.Record)
	snap := summary.Snapshot
	attrs := []any{"pages", snap.Counts[runstate.Pages], "items", runstate.Items.Total(snap.Counts), "failed", runstate.Failed(snap), "passed", summary.Record.Verdict == runstate.Passed}
	if c.json {
		var counts []slog.Attr
		for _, name := range slices.Sorted(maps.Keys(snap.Counts)) {
			counts = append(counts, slog.Int64(name, snap.Counts[name]))
		}
		attrs = append(attrs, "queued", snap.Pending, "failed_checks", len(summary.Record.FailedChecks), slog.GroupAttrs("counts", counts...))
	}
	c.log.Log(context.Background(), level, headline, append(attrs, more...)...)
}

func (c runResult) verdict(summary *report.Summary) (headline string, code int) {
	took := report.Duration(c.took)
	resume := "the same command goes on from here"
	if summary.Record.NoResume {
		resume = "a run to standard output starts again from the top; one with -o FILE can resume"
	}
	failed := runstate.Failed(summary.Snapshot)
	switch {
	case c.stopped != nil && len(summary.Record.Broken) > 0:
		return fmt.Sprintf("stopped after %s: %s", took, c.stopped.Reason), exitFailures
	case c.stopped != nil:
		return fmt.Sprintf("stopped after %s: %s; %s", took, c.stopped.Reason, resume), exitCouldNotRun
	case c.end == runner.Interrupted:
		return fmt.Sprintf("interrupted after %s; %s", took, resume), exitInterrupted
	case c.end == runner.Limited:
		return fmt.Sprintf("reached --limit in %s; %s", took, resume), exitDone
	case c.workerOnly || failed == 0 && len(summary.Record.FailedChecks) == 0:
		return "finished in " + took, exitDone
	}
	var faults []string
	if n := len(summary.Record.FailedChecks); n > 0 {
		faults = append(faults, report.Plural(int64(n), "failed check"))
	}
	if failed > 0 {
		faults = append(faults, report.Plural(failed, "failure"))
	}
	headline = fmt.Sprintf("finished in %s with %s", took, strings.Join(faults, " and "))
	if summary.Record.Verdict == runstate.Passed {
		headline += ", and passed"
	}
	if failed > 0 {
		headline += "; `crawlrun failed` lists them"
	}
	if summary.Retriable() {
		headline += ", and `crawlrun retry` runs them again"
	}
	return headline, exitFailures
}

// trialHeadline gives none of a run's advice, as there is nothing to resume, retry or accept.
func (c runResult) trialHeadline(summary *report.Summary) string {
	took := report.Duration(c.took)
	how := "finished in " + took
	switch {
	case c.stopped != nil:
		how = fmt.Sprintf("stopped after %s: %s", took, c.stopped.Reason)
	case c.end == runner.Interrupted:
		how = "was interrupted after " + took
	case c.end == runner.Limited:
		how = "reached --limit in " + took
	case runstate.Failed(summary.Snapshot) > 0:
		how += " with " + report.Plural(runstate.Failed(summary.Snapshot), "failure")
	}
	kind := "trial"
	if cache := c.plan.Spec.HTTP.Cache; cache != nil && cache.Replay {
		kind = "replay"
	}
	return "the " + kind + " " + how + "; the spec's sinks and state are as they were"
}
