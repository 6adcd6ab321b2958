package cli

import (
	"github.com/spf13/cobra"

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
