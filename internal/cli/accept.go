package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/runner/crawl"
)

func (a *app) acceptCommand() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "accept SPEC",
		Short: "Take the last run's figures as right, though its checks failed",
		Long: `Take the last finished run's figures as right, though its checks failed. The next
run's checks then read them as "previous", in place of those of the last run that passed.`,
		Example: "  crawlrun accept books.yaml",
		Args:    oneSpec,
		RunE:    a.withStore(&flags, a.accept),
	}
	flags.addStore(cmd)
	return cmd
}

func (a *app) accept(ctx context.Context, _ *crawl.Plan, st *crawl.Store) error {
	history, err := runstate.History(ctx, st)
	if err != nil {
		return err
	}
	if len(history) == 0 || len(history[0].FailedChecks) == 0 {
		fmt.Fprintln(a.stderr, "Nothing to accept: no run has finished, or the last passed its checks.")
		return nil
	}
	last := history[0]
	last.Accepted = true
	if err := last.Save(ctx, st); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "The next run will be compared with that of %s, which stored %s.\n",
		report.Time(last.Started), report.Plural(runstate.Items.Total(last.Counts), "item"))
	return nil
}
