package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/terminal"
	"crawlrun/runner/crawl"
)

// shownFailures is how many failures of each reason are listed without --all.
const shownFailures = 5

func (a *app) failedCommand() *cobra.Command {
	var flags specFlags
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "failed SPEC",
		Short: "List the failed requests, rejected items and unusable rows of the last run",
		Example: `  crawlrun failed books.yaml
  crawlrun failed books.yaml --json | jq -r .url`,
		Args: oneSpec,
		RunE: a.withStore(&flags, func(ctx context.Context, _ *crawl.Plan, st *crawl.Store) error {
			out := bufio.NewWriter(a.stdout)
			defer out.Flush()
			switch {
			case asJSON:
				return writeFailuresJSON(ctx, out, st)
			case all:
				return a.writeFailures(ctx, out, st, math.MaxInt)
			}
			return a.writeFailures(ctx, out, st, shownFailures)
		}),
	}
	flags.addStore(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every failure, as JSON Lines")
	cmd.Flags().BoolVar(&all, "all", false, fmt.Sprintf("list every failure, not only %d of each reason", shownFailures))
	return cmd
}

func (a *app) writeFailures(ctx context.Context, out io.Writer, st *crawl.Store, each int) error {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return err
	}
	groups, err := report.SampleFailures(ctx, st, snap, each, math.MaxInt)
	if err == nil && len(groups) == 0 {
		fmt.Fprintln(a.stderr, "No failures.")
	}
	for i, group := range groups {
		if i > 0 {
			fmt.Fprintln(out)
		}
		group.Write(out)
	}
	return err
}

func writeFailuresJSON(ctx context.Context, out io.Writer, st *crawl.Store) error {
	encoder := terminal.NewJSONEncoder(out)
	for f, err := range report.Failures(ctx, st) {
		if err == nil {
			err = encoder.Encode(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
