package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crawlrun/runner/crawl"
)

func (a *app) runCommand() *cobra.Command {
	var flags crawlFlags
	var role string
	cmd := &cobra.Command{
		Use:   "run SPEC...|FOLDER",
		Short: "Run specs, or resume their unfinished runs",
		Long: `Run a spec, or resume its unfinished run.

The first Ctrl-C stops cleanly within seconds, and the second at once. Either
way, the same command goes on from where it stopped.

On a spec that has sinks, -o with --limit is a trial. It writes that file, and
changes no task, batch, seen set or history, and runs no hook or alert.

Several specs, or a folder of them, run side by side in this process, and one
that fails stops no other. With --keep-alive, SIGHUP reads them again.`,
		Example: `  crawlrun run books.yaml -o books.csv
  crawlrun run books.yaml --var base=http://localhost:8000 --limit 10
  crawlrun run books.yaml --redis redis://queue:6379 --role worker
  crawlrun run specs/ --keep-alive --listen 9100`,
		Args: someSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.opts.Role = crawl.Role(role)
			return a.run(cmd.Context(), &flags, args)
		},
	}
	flags.add(cmd)
	flags.addTasks(cmd)
	a.logFlags.add(cmd)
	f := cmd.Flags()
	f.StringVar(&role, "role", string(crawl.RoleAll), "this process's part in a fleet: all, coordinator or worker")
	f.BoolVar(&flags.opts.KeepAlive, "keep-alive", false, "stay, and wait for scheduled times, new rows and batches")
	f.BoolVar(&flags.opts.Fresh, "fresh", false, "abandon an unfinished run, and start again")
	f.IntVar(&flags.opts.Limit, "limit", 0, "stop, resumably, after `N` pages; with -o on a spec that has sinks, make a trial")
	f.BoolVar(&flags.replay, "replay", false, "make a trial, into -o FILE, that reads only http.cache and sends no request")
	roles := []string{string(crawl.RoleAll), string(crawl.RoleCoordinator), string(crawl.RoleWorker)}
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(roles, cobra.ShellCompDirectiveNoFileComp)) // the flag is there
	return cmd
}

func (a *app) run(ctx context.Context, flags *crawlFlags, args []string) error {
	opts := flags.opts
	switch {
	case opts.Role != crawl.RoleAll && opts.Role != crawl.RoleCoordinator && opts.Role != crawl.RoleWorker:
		return usagef("--role is all, coordinator or worker, not %q", opts.Role)
	case opts.Limit < 0:
		return usagef("--limit cannot be negative")
	case opts.Role == crawl.RoleCoordinator && opts.Limit > 0:
		return usagef("--limit counts the pages of one process, and a coordinator fetches none")
	case opts.Role == crawl.RoleWorker && opts.Fresh:
		return usagef("--fresh is for the coordinator")
	}
	set, err := flags.findSpecs(args)
	if err != nil {
		return err
	}
	if set.Several {
		return a.runFolder(ctx, flags, args, set)
	}
	plan, err := a.load(&flags.specFlags, args[0], false)
	if err != nil {
		return err
	}
	if err := checkRole(opts.Role, plan); err != nil {
		return err
	}
	return a.crawl(ctx, flags, plan)
}

func checkRole(role crawl.Role, plan *crawl.Plan) error {
	if role != crawl.RoleAll && !plan.Spec.Queue.Redis.IsSet() {
		return usagef("--role %s needs a queue that processes can share: pass --redis, or set queue.redis or CRAWLRUN_REDIS", role)
	}
	return nil
}
