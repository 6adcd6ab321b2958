package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"crawlrun/internal/dashboard"
	"crawlrun/internal/report"
	"crawlrun/internal/terminal"
	"crawlrun/runner/crawl"
)

func (a *app) statusCommand() *cobra.Command {
	var flags specFlags
	var listen listenFlag
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status SPEC",
		Short: "Show a crawl's progress, and why waiting work waits",
		Example: `  crawlrun status books.yaml
  crawlrun status books.yaml --redis redis://queue:6379 --json
  crawlrun status books.yaml --listen 9100`,
		Args: oneSpec,
		RunE: a.withStore(&flags, func(ctx context.Context, plan *crawl.Plan, st *crawl.Store) error {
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
		}),
	}
	flags.addStore(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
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

type listenFlag struct{ address dashboard.Address }

func (f *listenFlag) addListen(cmd *cobra.Command) {
	cmd.Flags().Var(&f.address, "listen", "serve a status page, /metrics and /healthz at `[HOST:]PORT` (loopback, unless HOST is given)")
}

func (f *listenFlag) given() bool { return f.address != "" }

// serve does nothing where the flag was not given.
func (f *listenFlag) serve(plan *crawl.Plan, st *crawl.Store, log *slog.Logger) (stop func(), err error) {
	if !f.given() {
		return func() {}, nil
	}
	return dashboard.Start(f.address, dashboard.Crawl{Store: st, Spec: plan.Spec, Shapes: plan.Program.Shapes()}, log)
}
