package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"crawlrun/internal/dashboard"
	"crawlrun/internal/specset"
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
	return dashboard.Start(f.address, plan, st, log)
}

// serveAll is serve for several specs. It calls specs whenever someone looks, from any goroutine.
func (f *listenFlag) serveAll(flags *specFlags, shared *crawl.Shared, specs func() []specset.Spec, log *slog.Logger) (stop func(), err error) {
	if !f.given() {
		return func() {}, nil
	}
	board := flags.newBoard(shared, specs)
	stopServer, err := board.Serve(f.address, log)
	if err != nil {
		return nil, err
	}
	return func() {
		stopServer()
		board.Close()
	}, nil
}

func (f *specFlags) newBoard(shared *crawl.Shared, specs func() []specset.Spec) *dashboard.Board {
	return dashboard.NewBoard(specs, dashboard.Stores{Shared: shared, StateDir: f.stateDir, Adopt: f.adopt})
}
