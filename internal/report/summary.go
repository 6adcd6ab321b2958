// Package report puts the state of a crawl into words and figures: the progress
// line, the closing summary, the status and the failures. It only reads.
package report

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

const (
	// maxReasons is how many reasons of one group a summary names.
	maxReasons = 8
	// exampleScan is how many failures are read to find an example of each reason.
	exampleScan = 5000
)

// Summary is the figures that are printed at the end of a run.
type Summary struct {
	Snapshot store.Snapshot
	Record   runstate.Record
	Items    []ItemFigures
	failures []Sampled
}

// Summarize reads the figures of the store's run.
func Summarize(ctx context.Context, st store.Inspector, shapes []value.Shape) (*Summary, error) {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	s := &Summary{Snapshot: snap}
	if s.Record, err = runstate.RecordOf(snap.Run); err != nil {
		return nil, err
	}
	s.Snapshot.Counts = s.Record.Counts(snap)
	s.Items = Items(shapes, s.Snapshot.Counts)
	s.failures, err = SampleFailures(ctx, st, snap, 1, exampleScan)
	return s, err
}

// Retriable reports whether `crawlrun retry` would requeue anything, judging by the first failure of each reason.
func (s *Summary) Retriable() bool {
	return slices.ContainsFunc(s.failures, func(g Sampled) bool {
		return g.Kind != store.FailedRow && (len(g.First) == 0 || !g.First[0].Permanent)
	})
}

// Write prints the figures, a group to a line.
func (s *Summary) Write(w io.Writer) {
	r := newRows(w)
	defer r.flush()
	r.add("pages", Number(s.Snapshot.Counts[runstate.Pages]))
	writeItems(r, s.Items)
	r.addAll("changes", ChangeLines(s.Record.Changes))
	writeCounts(r, s.Snapshot.Counts)
	for i, group := range s.failures {
		if i == maxReasons {
			r.add("failed", fmt.Sprintf("for %d more reasons", len(s.failures)-i))
			break
		}
		r.add("failed", group.String())
		for _, f := range group.First {
			r.add("", f.located())
		}
	}
	r.addAll("failed check", s.Record.FailedChecks)
	r.addAll("owed", OwedLines(s.Record.Owed))
	if s.Snapshot.Pending > 0 {
		r.add("queued", Number(s.Snapshot.Pending))
	}
}

// OwedLines says what a run is owed, and what would set it off.
func OwedLines(owed []string) []string {
	return xslices.Map(owed, func(what string) string {
		return what + " is held back until the run passes, after `crawlrun retry` or `crawlrun accept`"
	})
}

// LogVerdict logs a run's changes, the checks that it failed, and what it is owed.
func LogVerdict(log *slog.Logger, record runstate.Record) {
	for _, line := range ChangeLines(record.Changes) {
		log.Info("changes: " + line)
	}
	for _, check := range record.FailedChecks {
		log.Error("a check failed: " + check)
	}
	for _, line := range OwedLines(record.Owed) {
		log.Warn("owed: " + line)
	}
}

// writeCounts prints what was retried, skipped or left out, by reason.
func writeCounts(r rows, counts map[string]int64) {
	groups := runstate.Groups(counts)
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		r.add(string(group), reasons(groups[group]))
	}
}

// located is the message, with the URL or row if that is not in it.
func (f Failure) located() string {
	if where := f.URL + f.Row; !strings.Contains(f.Message, where) {
		return where + ": " + f.Message
	}
	return f.Message
}

func reasons(counts []runstate.Count) string {
	var parts []string
	for i, c := range counts {
		if i == maxReasons {
			parts = append(parts, fmt.Sprintf("%d more reasons", len(counts)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", c.Reason, Number(c.N)))
	}
	return strings.Join(parts, ", ")
}
