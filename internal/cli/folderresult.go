package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"crawlrun/internal/report"
	"crawlrun/runner"
	"crawlrun/runner/crawl"
	"crawlrun/runner/supervisor"
)

// An ending is one of the ways in which a spec among several can end.
type ending struct {
	words, key string
	code       int
}

var (
	endedInterrupted = ending{"interrupted", "interrupted", exitInterrupted}
	endedBroken      = ending{"could not be loaded", "broken", exitUsage}
	endedFailed      = ending{"failed", "failed", exitCouldNotRun}
	endedFaulty      = ending{"had failures or a failed check", "with_failures", exitFailures}
	endedLimited     = ending{"reached --limit", "limited", exitDone}
	endedFinished    = ending{"finished", "finished", exitDone}
	endedIdle        = ending{"had nothing to do", "idle", exitDone}

	// The first of the endings that any spec has gives the exit code.
	endings = []ending{endedInterrupted, endedBroken, endedFailed, endedFaulty, endedLimited, endedFinished, endedIdle}
)

// folderResults logs a line for each run that ends, and sums them up.
type folderResults struct {
	out   *console
	opts  crawl.Options
	began time.Time

	mu    sync.Mutex
	ended map[string]specEnd
}

// A specEnd is how a spec ended. Its headline holds no secret.
type specEnd struct {
	ending
	headline string
}

func (f *folderResults) add(ctx context.Context, r supervisor.Result) {
	end := f.logResult(ctx, r)
	end.headline = firstLine(r.Plan.Redact(end.headline))
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended == nil {
		f.ended = map[string]specEnd{}
	}
	f.ended[r.Path] = end
}

func (f *folderResults) logResult(ctx context.Context, r supervisor.Result) specEnd {
	out := f.out.of(r.Spec)
	var attrs []any
	if !r.Again.IsZero() {
		attrs = append(attrs, "next_try", r.Again)
	}
	failed := func(err error) specEnd {
		out.log.Error("failed: "+err.Error(), attrs...)
		return specEnd{endedFailed, err.Error()}
	}
	stopped, isStop := errors.AsType[*crawl.StoppedError](r.Failure)
	switch {
	case r.Failure != nil && !isStop:
		return failed(r.Failure)
	case isStop:
	case r.End == runner.Idle:
		return specEnd{ending: endedIdle}
	case r.End == runner.Interrupted:
		return specEnd{ending: endedInterrupted}
	}
	result := runResult{console: out, plan: r.Plan, end: r.End, stopped: stopped, took: r.Took, workerOnly: f.opts.Role == crawl.RoleWorker}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), summaryTimeout)
	defer cancel()
	summary, _, err := result.summarize(ctx, r.Store)
	if err != nil {
		return failed(err)
	}
	headline, code := result.verdict(summary)
	level, how := slog.LevelInfo, endedFinished
	switch {
	case code == exitCouldNotRun:
		level, how = slog.LevelError, endedFailed
	case code == exitFailures:
		level, how = slog.LevelWarn, endedFaulty
	case r.End == runner.Limited:
		how = endedLimited
	}
	if result.workerOnly {
		out.log.Log(ctx, level, headline)
	} else {
		result.logSummary(level, headline, summary, attrs...)
	}
	return specEnd{how, headline}
}

// report sums up how the specs ended, and picks the exit code.
func (f *folderResults) report(specs []supervisor.Spec) error {
	counts := map[ending]int{}
	var troubles []string
	for _, spec := range specs {
		end := f.ended[spec.Path]
		if spec.Plan == nil {
			end = specEnd{endedBroken, firstLine(spec.Err.Error())}
		}
		if counts[end.ending]++; end.code != exitDone && end.headline != "" {
			troubles = append(troubles, "  "+spec.Name+": "+end.headline)
		}
	}
	met := slices.DeleteFunc(slices.Clone(endings), func(e ending) bool { return counts[e] == 0 })
	var parts []string
	var attrs []any
	for _, e := range slices.Backward(met) {
		parts, attrs = append(parts, fmt.Sprintf("%d %s", counts[e], e.words)), append(attrs, e.key, counts[e])
	}
	headline := fmt.Sprintf("%s in %s: %s", report.Plural(int64(len(specs)), "spec"), report.Duration(time.Since(f.began)), strings.Join(parts, ", "))
	if counts[endedInterrupted] > 0 {
		headline += "; the same command goes on from here"
	}
	if f.out.json {
		f.out.log.Info(headline, attrs...)
		return exit(met[0].code)
	}
	for _, line := range slices.Insert(troubles, 0, headline) {
		f.out.println(line)
	}
	return exit(met[0].code)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// folderProgress adds up the progress of the specs that are at work.
type folderProgress struct {
	states func() []supervisor.State
	// meters has one for each spec that was at work at the last reading, by path.
	meters map[string]*report.Meter
}

func (f *folderProgress) read(ctx context.Context) (text string, attrs []any) {
	var sum report.Progress
	states, meters := f.states(), map[string]*report.Meter{}
	for _, s := range states {
		if s.Store == nil {
			continue
		}
		snap, err := s.Store.Snapshot(ctx)
		if err != nil || !snap.Run.Open {
			continue // the runner reports what is wrong, or what it waits for
		}
		if meters[s.Path] = f.meters[s.Path]; meters[s.Path] == nil {
			meters[s.Path] = &report.Meter{Window: rateWindow}
		}
		p := report.ProgressOf(snap, meters[s.Path])
		sum = report.Progress{Pages: sum.Pages + p.Pages, Items: sum.Items + p.Items, Queued: sum.Queued + p.Queued, Failed: sum.Failed + p.Failed, Rate: sum.Rate + p.Rate}
	}
	if f.meters = meters; len(meters) == 0 {
		return "", nil
	}
	return fmt.Sprintf("%d of %s running: %s", len(meters), report.Plural(int64(len(states)), "spec"), sum), append([]any{"running", len(meters)}, progressAttrs(sum)...)
}
