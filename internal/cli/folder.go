package cli

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
	"crawlrun/runner/supervisor"
)

// runFolder is `run` for several specs.
func (a *app) runFolder(ctx context.Context, flags *crawlFlags, args []string, set *specset.Set) error {
	opts := flags.opts
	switch {
	case flags.replay:
		return usagef("--replay is for one spec")
	case flags.output != "":
		return usagef("-o takes the items of one spec; with several, each writes to its own sinks")
	case opts.Limit > 0 && opts.KeepAlive:
		return usagef("--limit would stop each spec for good, and leave the process with nothing to wait for; leave out one of --limit and --keep-alive")
	}
	opts.Adopt, opts.Version, opts.Stdout = flags.adopt, version(), a.stdout
	var reloads <-chan os.Signal
	if opts.KeepAlive {
		var release func()
		reloads, release = hangups()
		defer release()
	}
	out := a.newConsole()
	ctx, release, err := flags.prepareProcess(ctx, out)
	if err != nil {
		return err
	}
	defer release()

	loader := newFolderLoader(flags, out, args)
	specs := loader.load(set, nil)
	if !slices.ContainsFunc(specs, func(s supervisor.Spec) bool { return s.Plan != nil }) {
		out.log.Error("none of the specs can be run")
		return exit(exitUsage)
	}
	for _, text := range set.PassedOver {
		out.log.Info(text)
	}
	shared := crawl.NewShared()
	defer shared.Close()
	results := &folderResults{out: out, opts: opts, began: time.Now()}
	all := supervisor.New(supervisor.Config{Options: opts, Shared: shared, StateDir: flags.stateDir, Log: out.logOf, Ended: results.add})
	stopServing, err := flags.serveAll(&flags.specFlags, shared, func() []specset.Spec { return xslices.Map(all.States(), shownSpec) }, out.log)
	if err != nil {
		return err
	}
	defer stopServing()

	out.log.Info("starting " + report.Plural(int64(len(specs)), "spec"))
	all.Set(ctx, specs)
	stopProgress := out.show(ctx, (&folderProgress{states: all.States}).read)
	for opts.KeepAlive && ctx.Err() == nil {
		select {
		case <-reloads:
			loader.reload(ctx, all)
		case <-ctx.Done():
		}
	}
	all.Wait()
	stopProgress()
	if opts.KeepAlive {
		out.log.Info("stopped; the same command goes on from here")
		return exit(exitInterrupted)
	}
	return results.report(specs)
}

// of gives the console of one spec among several: it hides that spec's secrets, and its log names the spec.
func (c *console) of(spec supervisor.Spec) *console {
	redact := c.opts.Redact
	if spec.Plan != nil {
		redact = spec.Plan.Redact
	}
	own := c.hiding(redact)
	own.log = own.log.With("spec", spec.Name)
	return own
}

func (c *console) logOf(spec supervisor.Spec) *slog.Logger { return c.of(spec).log }

func shownSpec(state supervisor.State) specset.Spec {
	shown := specset.Spec{Path: state.Path, Plan: state.Plan}
	if state.Err != nil {
		shown.LoadError = state.Err.Error()
	}
	if state.Failure != nil {
		shown.RunError = firstLine(state.Plan.Redact(state.Failure.Error()))
	}
	return shown
}
