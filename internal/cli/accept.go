package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/runner"
	"crawlrun/runner/crawl"
)

func (a *app) acceptCommand() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "accept SPEC",
		Short: "Pass the last run as it is, though checks or requests failed",
		Long: `Pass the last finished run as it is, though checks or requests failed. The end
hooks that it is owed run now, and the next run's checks read its figures as "previous".

If a field without values has stopped the run, let it store those rows and go on.`,
		Example: "  crawlrun accept books.yaml",
		Args:    oneSpec,
		RunE:    a.withStore(&flags, a.accept),
	}
	flags.addStore(cmd)
	flags.addDatabase(cmd)
	return cmd
}

func (a *app) accept(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
	snap, err := st.Snapshot(ctx)
	if err != nil {
		return err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err != nil {
		return err
	}
	if len(record.Broken) > 0 {
		if err := runstate.AcceptStop(ctx, st, snap.Run); err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "This run may store rows with no value for %s. `crawlrun run` goes on from where it stopped.\n", strings.Join(record.Broken, ", "))
		return nil
	}
	history, err := runstate.History(ctx, st)
	if err != nil {
		return err
	}
	switch {
	case len(history) == 0 || history[0].Passed() && record.Verdict != runstate.NotPassed:
		fmt.Fprintln(a.stderr, "Nothing to accept: no run has finished, or the last has passed.")
		return nil
	case len(record.Owed) > 0 && record.Definition != plan.Spec.Definition:
		return errors.New("the last run is owed hooks, and had another `start`, `tasks` or `vars` (--var counts): go back to what it had, and accept it then")
	}
	last := history[0]
	last.Accepted = true
	if err := last.Save(ctx, st); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "The run of %s, which stored %s, has now passed. The next run will be compared with it.\n",
		report.Time(last.Started), report.Plural(runstate.Items.Total(last.Counts), "item"))
	if record.Verdict != runstate.NotPassed {
		return nil
	}
	switch err := a.publishAccepted(ctx, plan, st); {
	case err != nil && len(record.Owed) > 0:
		return fmt.Errorf("its hooks are still owed, so run `crawlrun accept` again once this is mended: %w", err)
	case err != nil:
		a.complain(fmt.Errorf("its outputs, and any crawl that waits for it, learn of that at the next `accept` or `run`: %w", err))
	}
	return nil
}

// publishAccepted does what the run is owed, or waits while a live coordinator does.
func (a *app) publishAccepted(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
	if err := useLastOutput(ctx, plan, st); err != nil {
		return err
	}
	out := a.newConsole()
	ctx, release := interruptible(ctx, out)
	defer release()
	end, err := runner.Run(ctx, plan, st, crawl.Options{Role: crawl.RoleCoordinator, Accept: true, Version: version(), Stdout: a.stdout, Log: out.log})
	if err == nil && end == runner.Interrupted {
		return exit(exitInterrupted)
	}
	return err
}
