package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/runner/crawl"
)

func (a *app) retryCommand() *cobra.Command {
	flags := crawlFlags{opts: crawl.Options{Role: crawl.RoleAll, Retry: &crawl.Retry{}}}
	cmd := &cobra.Command{
		Use:   "retry SPEC",
		Short: "Run the last run's failures again",
		Long: `Run the last run's failed requests and rejected items again, into the same files
and tables. While the crawl is running, its coordinator takes them back instead.`,
		Example: "  crawlrun retry books.yaml",
		Args:    oneSpec,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := a.load(&flags.specFlags, args[0], false)
			if err != nil {
				return err
			}
			return a.crawl(cmd.Context(), &flags, plan)
		},
	}
	flags.add(cmd)
	a.logFlags.add(cmd)
	cmd.Flags().BoolVar(&flags.opts.Retry.Permanent, "permanent", false, "also retry failures that a rule marked as permanent")
	return cmd
}

// afterIdleRetry keeps `crawlrun run || crawlrun retry` from ending in success after a run that has nothing to retry, and has not passed.
func afterIdleRetry(ctx context.Context, out *console, st *crawl.Store) error {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err != nil || len(snap.Failed) > 0 || record.Verdict != runstate.NotPassed && len(record.Broken) == 0 {
		return err
	}
	report.LogVerdict(out.log, record)
	out.log.Error("the last run has not passed, and `retry` cannot change that: run it again, or, if it is right as it is, `crawlrun accept` says so")
	return exit(exitFailures)
}
