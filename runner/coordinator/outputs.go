package coordinator

import (
	"context"
	"errors"

	"crawlrun/internal/dedup"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// This file keeps an output from mixing the rows of two runs, or of two versions of a spec.

// noteUnacked remembers what is at the head of the outbox of a run that is about
// to be abandoned. The sinks may have stored it, unknown to lasting dedup.
func (s *starter) noteUnacked(ctx context.Context, snap store.Snapshot) error {
	if s.state.unacked = map[dedup.Key]bool{}; snap.Outbox == 0 {
		return nil
	}
	entries, err := loop.RetryValue(ctx, s.log, func() ([]store.Entry, error) { return s.lease.Peek(ctx, groupEntries, groupBytes) })
	for _, entry := range entries {
		s.state.unacked[entry.ID] = true
	}
	return err
}

// redo tells the sinks what a new run will store again, or is nil if it may be nothing.
func (l *leader) redo() *sinks.Redo {
	if !l.deps.Plan.RereadsRows() {
		return nil
	}
	return &sinks.Redo{Unacked: l.state.unacked, Tasks: func(ctx context.Context, each func(id string)) error {
		if l.table == nil {
			return nil // the spec has dropped its task table
		}
		return l.table.EachUnended(ctx, each)
	}}
}

// fieldsChanged reports whether the last run has rows that were read with other fields than the spec's.
func (f startFacts) fieldsChanged() bool {
	return f.last.Fields != "" && f.last.Fields != f.spec.Fields && (runstate.Items.Total(f.snap.Counts) > 0 || f.snap.Outbox > 0)
}

func (s *starter) warnOfEarlierFields(snap store.Snapshot) {
	rows := report.Plural(runstate.Items.Total(snap.Counts), "row")
	if snap.Outbox > 0 {
		rows += ", and those of " + report.Plural(snap.Outbox, "page") + " that are yet to be stored"
	}
	s.log.Warn("the fields have changed, and the earlier spec wrote " + rows + "; these stay as they are, and `crawlrun run --fresh` starts over")
}

// notePause records that --limit has ended the run loop, if it has, and passes on that loop's error.
func (l *leader) notePause(ctx context.Context, ended error) error {
	if !errors.Is(ended, loop.ErrLimit) {
		return ended
	}
	snap, err := loop.Snapshot(ctx, l.deps.Log, l.deps.Store)
	if err != nil {
		return err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err == nil && snap.Run.Open && snap.Run.Stop == "" {
		record.Limited = true
		err = setRun(ctx, l.deps.Log, l.lease, record.Run(snap.Run.Spec))
	}
	if err != nil {
		return err
	}
	return ended
}
