package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

func (a *app) resetCommand() *cobra.Command {
	var flags specFlags
	var parts store.Parts
	var yes bool
	cmd := &cobra.Command{
		Use:   "reset SPEC",
		Short: "Delete a spec's queue, seen sets or failures",
		Long: `Delete a spec's queue, seen sets or failures; with none of the three named, all
of its state. Output files, tables and task rows are never touched.`,
		Example: `  crawlrun reset books.yaml
  crawlrun reset books.yaml --seen --yes`,
		Args: oneSpec,
		RunE: a.withStore(&flags, func(ctx context.Context, _ *crawl.Plan, st *crawl.Store) error {
			if parts == (store.Parts{}) {
				parts = store.Parts{Queue: true, Seen: true, Failed: true, Notes: true}
			}
			return st.Reset(ctx, parts, func(snap store.Snapshot) error { return a.confirmReset(st.Name, parts, snap, yes) })
		}),
	}
	flags.addStore(cmd)
	f := cmd.Flags()
	f.BoolVar(&parts.Queue, "queue", false, "delete the unfinished run: its pending requests, and items not yet stored")
	f.BoolVar(&parts.Seen, "seen", false, "delete what dedup and changes remember")
	f.BoolVar(&parts.Failed, "failed", false, "delete the failures")
	f.BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) confirmReset(where string, parts store.Parts, snap store.Snapshot, yes bool) error {
	var lost []string
	if parts.Queue {
		lost = append(lost, fmt.Sprintf("the queue (%s, and the items of %s not yet stored)", report.Plural(snap.Pending, "pending request"), report.Plural(snap.Outbox, "page")))
	}
	if parts.Seen {
		lost = append(lost, "the seen sets")
	}
	if parts.Failed {
		lost = append(lost, report.Plural(runstate.Failed(snap), "failure"))
	}
	if parts.Notes {
		lost = append(lost, "the history of runs")
	}
	what := strings.Join(lost, ", ") + " from " + where
	if yes {
		fmt.Fprintf(a.stderr, "Deleting %s.\n", what)
		return nil
	}
	fmt.Fprintf(a.stderr, "Delete %s? [y/N] ", what)
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted; answer y, or pass --yes")
	}
	return nil
}
