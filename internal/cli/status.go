package cli

import (
	"context"
	"sync/atomic"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/terminal"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

func (a *app) statusCommand() *cobra.Command {
	var flags specFlags
	var listen listenFlag
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status SPEC|FOLDER...",
		Short: "Show a crawl's progress, and why waiting work waits",
		Long: `Show a crawl's progress, and why waiting work waits.

With a folder or several specs, show a line for each, and what needs attention.
It then exits with 2 if a spec is broken, and else with 1 if a store is down.`,
		Example: `  crawlrun status books.yaml
  crawlrun status books.yaml --redis redis://queue:6379 --json
  crawlrun status specs/ --listen 9100`,
		Args: someSpecs,
	}
	one := a.withStore(&flags, func(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
		if listen.given() {
			return a.serveStatus(ctx, listen, plan, st)
		}
		status, err := report.ReadStatus(ctx, st, plan.Spec, plan.Program.Shapes())
		if err != nil {
			return err
		}
		if asJSON {
			return terminal.NewJSONEncoder(a.stdout).Encode(status)
		}
		status.Write(a.stdout)
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch set, err := flags.findSpecs(args); {
		case err != nil:
			return err
		case !set.Several:
			return one(cmd, args)
		case listen.given():
			return a.serveStatuses(cmd.Context(), listen, &flags, set, args)
		default:
			return a.showLines(&flags, set, asJSON)
		}
	}
	flags.addStore(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object or, for several specs, an array")
	listen.addListen(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if asJSON && listen.given() {
			return usagef("--json prints once and --listen stays to serve: pass one of them")
		}
		return nil
	}
	return cmd
}

// serveStatus serves until it is interrupted, which is its ordinary end.
func (a *app) serveStatus(ctx context.Context, listen listenFlag, plan *crawl.Plan, st *crawl.Store) error {
	out := a.newConsole()
	ctx, release := interruptible(ctx, out)
	defer release()
	stop, err := listen.serve(plan, st, out.log)
	if err != nil {
		return err
	}
	defer stop()
	<-ctx.Done()
	return nil
}

// statusSpecs loads a set for a board. A spec that `run` would refuse is broken, though its state can be read.
func (f *specFlags) statusSpecs(set *specset.Set) []specset.Spec {
	all := f.compileAll(set, true)
	return xslices.Map(all, func(c compiled) specset.Spec { return specset.Spec{Path: c.path, Plan: c.plan, LoadError: c.mistake()} })
}

func (a *app) showLines(flags *specFlags, set *specset.Set, asJSON bool) error {
	specs, shared := flags.statusSpecs(set), crawl.NewShared()
	defer shared.Close()
	board := flags.newBoard(shared, func() []specset.Spec { return specs })
	defer board.Close()
	lines, code := board.Lines(), exitDone
	for i, line := range lines {
		if line.State == report.Broken || specs[i].LoadError != "" {
			code = exitUsage
		} else if line.State == report.StoreDown {
			code = max(code, exitCouldNotRun)
		}
	}
	if !asJSON {
		lines.Write(a.stdout)
	} else if err := terminal.NewJSONEncoder(a.stdout).Encode(lines); err != nil {
		return err
	}
	if a.sayAll(set.Unsearched); code != exitDone {
		return exit(code)
	}
	return nil
}

// serveStatuses is serveStatus for several specs, which SIGHUP reads again.
func (a *app) serveStatuses(ctx context.Context, listen listenFlag, flags *specFlags, set *specset.Set, args []string) error {
	out := a.newConsole()
	ctx, release := interruptible(ctx, out)
	defer release()
	reloads, stopReloads := hangups()
	defer stopReloads()
	var specs atomic.Pointer[[]specset.Spec]
	specs.Store(new(flags.statusSpecs(set)))
	shared := crawl.NewShared()
	defer shared.Close()
	stop, err := listen.serveAll(flags, shared, func() []specset.Spec { return *specs.Load() }, out.log)
	if err != nil {
		return err
	}
	defer stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-reloads:
		}
		if set, err := specset.Find(args); err != nil {
			out.log.Error("the specs stay as they were", "error", err)
		} else {
			specs.Store(new(flags.statusSpecs(set)))
			out.log.Info("read the specs again", "specs", len(set.Paths))
		}
	}
}
