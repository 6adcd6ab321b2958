package coordinator

import (
	"context"
	"log/slog"

	"crawlrun/internal/lasting"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// conclude tells lasting dedup of a run's verdict, for its dead links and its chains with `until_seen`.
func conclude(ctx context.Context, log *slog.Logger, plan *crawl.Plan, st store.Store, lease store.Leader, run runstate.FinishedRun) error {
	end := lasting.End{Passed: run.Passed(), Took: run.Ended.Sub(run.Started), HasLists: plan.Spec.PagesUntilSeen()}
	if !end.HasLists && !plan.Spec.RemembersRequests() {
		return nil
	}
	for failure, err := range report.Failures(ctx, st) {
		if err != nil {
			return err
		}
		if new(forgivable).add(failure) && !failure.PageID.IsZero() {
			end.Dead = append(end.Dead, failure.PageID)
		}
	}
	return loop.Retry(ctx, log, func() error { return lasting.Conclude(ctx, lease, end) })
}

// endRound ends a round of a run that never ends. A round has no verdict, so only its own failures hold its chains back.
func (r *runLoop) endRound(ctx context.Context) error {
	if err := lasting.Conclude(ctx, r.lease, lasting.End{Passed: true, HasLists: r.seeder.plan.Spec.PagesUntilSeen()}); err != nil {
		return err
	}
	return r.lease.NewRound(ctx)
}
