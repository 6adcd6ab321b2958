package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"crawlrun/internal/dashboard"
	"crawlrun/runner/crawl"
)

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
