package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/runner"
)

func (a *app) statusCommand() *cobra.Command {
	var flags specFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status SPEC",
		Short: "Show a crawl's progress, and why waiting work waits",
		Example: `  crawlrun status books.yaml
  crawlrun status books.yaml --redis redis://queue:6379 --json`,
		Args: oneSpec,
		RunE: a.withStore(&flags, func(ctx context.Context, plan *runner.Plan, st *runner.Store) error {
			status, err := report.ReadStatus(ctx, st, plan.Spec, plan.Program.Shapes())
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(status)
			}
			status.Write(a.stdout)
			return nil
		}),
	}
	flags.addStore(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
