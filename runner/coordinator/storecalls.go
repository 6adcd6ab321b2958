package coordinator

import (
	"context"
	"log/slog"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/internal/loop"
)

// Like loop.Snapshot, these wait out an outage of the store.

func setRun(ctx context.Context, log *slog.Logger, lease store.Leader, run store.Run) error {
	return loop.Retry(ctx, log, func() error { return lease.SetRun(ctx, run) })
}

func readHistory(ctx context.Context, log *slog.Logger, notes store.Notes) ([]runstate.FinishedRun, error) {
	return loop.RetryValue(ctx, log, func() ([]runstate.FinishedRun, error) { return runstate.History(ctx, notes) })
}
