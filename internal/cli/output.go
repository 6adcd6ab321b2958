package cli

import (
	"context"

	"crawlrun/internal/runstate"
	"crawlrun/runner/crawl"
)

// setOutput applies -o. On a spec that has sinks of its own, -o with --limit is a trial. So is --replay, on any.
func (f *crawlFlags) setOutput(plan *crawl.Plan) error {
	set, trial := plan.SetOutput, ""
	switch {
	case f.replay && f.output == "":
		return usagef("--replay is a trial, and needs -o FILE")
	case f.output == "":
		return nil
	case f.replay:
		set, trial = plan.SetReplay, "--replay"
	case len(plan.Spec.Sinks) > 0 && f.opts.Limit > 0:
		set, trial = plan.SetTrial, "-o with --limit"
	}
	if trial != "" && (f.opts.Role != crawl.RoleAll || f.opts.KeepAlive) {
		return usagef("%s is a trial, which one process runs once; leave out --role and --keep-alive", trial)
	}
	if err := set(f.output); err != nil {
		return usageError{err}
	}
	return nil
}

// refuseBypass refuses a -o that would leave the spec's own sinks short of rows. It lets
// a run that already writes there be finished, since that can go nowhere else.
func (f *crawlFlags) refuseBypass(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
	harm := plan.ReliesOnSinks()
	if f.output == "" || plan.Trial || len(plan.Spec.Sinks) == 0 || harm == "" {
		return nil
	}
	last, err := lastRecord(ctx, st)
	resumes := last.Ended.IsZero() && !last.NoResume && !f.opts.Fresh
	if err != nil || last.Output == plan.Output && (resumes || f.opts.Retry != nil) {
		return err
	}
	return usagef("with -o the spec's sinks would get no items, and yet %s; leave out -o, or use `run -o FILE --limit N` for a trial that changes nothing else", harm)
}

// useLastOutput applies the -o of the last run, so that the user need not repeat it for retry.
func useLastOutput(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
	last, err := lastRecord(ctx, st)
	if err != nil || last.Output == "" {
		return err
	}
	return plan.SetOutput(last.Output)
}

func lastRecord(ctx context.Context, st *crawl.Store) (runstate.Record, error) {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return runstate.Record{}, err
	}
	return runstate.RecordOf(snap.Run)
}
