package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/sinks"
)

// A starter carries out what decideStart says.
type starter struct {
	plan        *crawl.Plan
	store       *crawl.Store
	lease       store.Leader
	log         *slog.Logger
	state       *state
	waiter      *waiter
	table       *tasktable.Table
	sources     *sourceSet
	hooks       *hooks
	sinkOptions sinks.Options
}

// start opens a run and gives its record, or says in its error why there is none.
func (s *starter) start(ctx context.Context) (record runstate.Record, err error) {
	f := startFacts{spec: s.plan.Spec, sinks: s.plan.Sinks.Names(), consumesRows: s.plan.ConsumesRows(), trial: s.plan.Trial, self: *s.state}
	f.repeatedByRedo = s.plan.RepeatedByRedo()
	if f.snap, err = loop.Snapshot(ctx, s.log, s.store); err != nil {
		return record, err
	}
	if f.last, err = runstate.RecordOf(f.snap.Run); err != nil {
		return record, err
	}
	if len(f.last.Broken) > 0 {
		if f.stopAccepted, err = runstate.StopAccepted(ctx, s.store, f.snap.Run); err != nil {
			return record, err
		}
	}
	if s.table != nil {
		if err := s.table.Batches.TallyRun(ctx, f.last.ID, false); err != nil {
			return record, err
		}
	}
	s.state.specChanged = f.snap.Run.Spec != f.spec.Hash
	f.mustExit = s.state.mustExit(f.snap.Run)
	d, err := s.decideWithRetryRequest(ctx, f)
	if err != nil {
		return record, err
	}
	switch d.action {
	case newRun, takeOver:
		return s.begin(ctx, f, d.action)
	case resume, reopenBatch, carryOver:
		if record, err = s.resume(ctx, f, d); err == nil && len(d.named) > 0 && f.self.retry == nil {
			err = answerRetry(ctx, s.log, s.store, strconv.Itoa(len(record.Named))) // another process asked
		}
		return record, err
	case wait:
		if s.state.due = d.due; d.served {
			f.last.Served = f.snap.Now
			f.snap.Run.Data = f.last.Run(f.snap.Run.Spec).Data
		}
		s.waiter.explain(strings.Join(append([]string{"nothing to do: " + d.why}, unsettled(f.last)...), "; "))
		return record, cmp.Or(s.releaseWorkers(ctx, f.snap.Run, d.served), loop.ErrIdle)
	case noFailures:
		s.log.Info("nothing to retry: no failures are on record")
		return record, loop.ErrIdle
	case exit:
		return record, loop.EndOf(f.snap.Run)
	}
	return record, errors.New(d.why)
}

// unsettled says what a finished run still waits for, if it has not passed.
func unsettled(last runstate.Record) []string {
	if last.Verdict == runstate.NotPassed && len(last.Owed) == 0 {
		return []string{"the last run has not passed, and `crawlrun status` says why"}
	}
	return report.OwedLines(last.Owed)
}

// decideWithRetryRequest first tries a retry that another process has asked of a
// finished run. If the run cannot take it, that is the other process's error alone.
func (s *starter) decideWithRetryRequest(ctx context.Context, f startFacts) (_ startDecision, err error) {
	if !s.state.keepAlive || f.snap.Run.Open {
		return s.decide(ctx, f)
	}
	asked := f
	if asked.self.retry, _, err = readRetryNote(ctx, s.store); err != nil {
		return startDecision{}, err
	}
	if asked.self.retry != nil {
		d, err := s.decide(ctx, asked)
		if d.action == resume && len(d.named) > 0 {
			if _, err = findNamed(ctx, s.plan, s.table, s.optionsFor(f), d.named, nil); err != nil {
				d.action = refuse
			}
		}
		answer := "0"
		switch {
		case d.action == resume || loop.Transient(err):
			return d, err // the run loop requeues the failures, and answers
		case err != nil:
			answer = s.plan.Redact(err.Error())
		case d.action == refuse:
			answer = s.plan.Redact(d.why)
		}
		if err := answerRetry(ctx, s.log, s.store, answer); err != nil {
			return d, err
		}
	}
	return s.decide(ctx, f)
}

// decide gets from the task table the facts that decideStart asks for.
func (s *starter) decide(ctx context.Context, f startFacts) (d startDecision, err error) {
	for err == nil {
		switch d = decideStart(f); d.action {
		case askBatch:
			f.batchIsLatest = new(bool)
			*f.batchIsLatest, err = s.table.Batches.Resume(ctx, f.last.Values())
			if *f.batchIsLatest && err == nil && f.last.Batch != nil && !f.snap.Run.Open && len(f.named()) == 0 {
				err = s.findRepeatsOfRepair(ctx, f) // a retry takes the waiting rows too
			}
		case askDue:
			if f.batchIsLatest != nil {
				// Its outbox goes too: no batch is done before the items of all its tasks are stored.
				s.log.Warn("a later batch has opened, so the unfinished run of the earlier one is dropped")
			}
			s.addIfScheduled(f)
			f.due = new(tasktable.Due)
			if *f.due, err = s.table.Batches.Next(ctx); err == nil && f.due.Work && !f.due.New && !f.self.fresh && f.finishedLastBatch() {
				err = s.findRepeatsOfRepair(ctx, f)
			}
		default:
			return d, nil
		}
	}
	return d, err
}

// addIfScheduled has tasks.add run at each scheduled time of a table without batches, as it would if
// a process were started then. Batches see to that themselves.
func (s *starter) addIfScheduled(f startFacts) {
	if times := f.spec.Times(); times != nil && f.spec.Tasks.Batch == nil {
		s.table.Batches.AddAgain(times.Next(f.snap.Now))
	}
}

// begin replaces the last run with a new one.
func (s *starter) begin(ctx context.Context, f startFacts, action startAction) (runstate.Record, error) {
	record := s.opened(runstate.Record{ID: rand.Text()[:12], Definition: f.spec.Definition, Started: f.snap.Now, TookOver: action == takeOver}, f)
	if err := s.preflight(ctx, record); err != nil {
		return record, err
	}
	if err := s.sampleTables(ctx, &record); err != nil {
		return record, err
	}
	if err := s.noteUnacked(ctx, f.snap); err != nil {
		return record, err
	}
	if s.plan.Trial {
		record.Batch = trialBatch(s.plan, record)
	}
	if action == newRun {
		if err := s.hooks.oweBegin(ctx, f.last.ID); err != nil {
			return record, err
		}
	}
	if s.table != nil {
		openBatch := s.table.Batches.Open
		if action == takeOver {
			// Failures that go with the last run would otherwise be missing from this one's verdict.
			openBatch = func(ctx context.Context) (tasktable.Batch, error) {
				return s.table.Batches.TakeOver(ctx, f.spec.Tasks.Batch != nil || f.snap.Run.Open && len(f.snap.Failed) > 0)
			}
		}
		b, err := openBatch(ctx)
		if err != nil {
			return record, err
		}
		record.Batch = batchOf(b)
		s.table.LeaveWaiting(false)
		if err := s.table.Batches.TallyRun(ctx, record.ID, true); err != nil {
			return record, err
		}
	}
	if err := loop.Retry(ctx, s.log, func() error { return s.lease.Begin(ctx, record.Run(f.spec.Hash)) }); err != nil {
		return record, err
	}
	s.state.fresh = false
	switch {
	case f.mustRedo():
		s.log.Info("the last run found no values for a field, so the rows that it held back are dropped, and their pages fetched again", "fields", f.last.Broken)
	case action == newRun && len(f.last.Owed) > 0:
		s.log.Warn("the last run never passed, so what it was owed lapses", "owed", f.last.Owed)
	}
	if record.Batch != nil && !s.plan.Trial {
		s.log.Info("working on a batch", "date", report.Time(record.Batch.Date), "id", record.Batch.ID)
	}
	return record, nil
}

func batchOf(b tasktable.Batch) *runstate.Batch {
	if b.ID == 0 {
		return nil
	}
	return &runstate.Batch{ID: b.ID, Date: b.Date, Deadline: b.Deadline, Began: b.Began}
}

// preflight finds what is wrong with the sources and sinks before the last run
// is replaced or a batch opened. Begin hooks may be what sets them up, so with
// those it is found once they have run.
func (s *starter) preflight(ctx context.Context, record runstate.Record) error {
	if len(s.plan.BeginHooks) > 0 {
		return nil
	}
	record.Batch = &runstate.Batch{Date: record.Started} // it is not open yet
	if err := s.sources.check(ctx, record.Values()); err != nil {
		return err
	}
	return s.plan.Sinks.Check(ctx, s.sinkOptions)
}

// sampleTables gives the guard something to go by where the store has no good run, as after `reset`
// or a loss of Redis's data, though the tables may be full of good values.
func (s *starter) sampleTables(ctx context.Context, record *runstate.Record) error {
	history, err := readHistory(ctx, s.log, s.store)
	if err != nil {
		return err
	}
	record.Sampled, err = s.plan.SampleFields(ctx, history, s.sinkOptions)
	if len(s.plan.BeginHooks) > 0 && !loop.Transient(err) {
		return nil // as in preflight
	}
	return err
}

// opened gives the record of a run as it is once this process has opened it.
func (s *starter) opened(r runstate.Record, f startFacts) runstate.Record {
	r.Opened, r.Ended, r.FailedChecks = f.snap.Now, time.Time{}, nil
	r.Verdict, r.Recount, r.Broken, r.Changes = "", nil, nil, nil
	r.Fields, r.Limited = f.spec.Fields, false
	r.Sinks, r.Output, r.NoResume = f.sinks, s.plan.Output, s.store.Embedded && s.plan.Sinks.StdoutOnly()
	return r
}

// releaseWorkers rewrites the run as closed, so that workers which were started
// for a run that will not come see a change, and exit. changed says that its record must be stored in any case.
func (s *starter) releaseWorkers(ctx context.Context, run store.Run, changed bool) error {
	if s.state.unfinished = false; !changed && !run.Open && (s.state.keepAlive || s.store.Embedded) {
		return nil
	}
	run.Open, run.ID = false, cmp.Or(run.ID, rand.Text())
	return setRun(ctx, s.log, s.lease, run)
}
