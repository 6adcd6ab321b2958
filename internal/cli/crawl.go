package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"crawlrun/runner"
	"crawlrun/runner/crawl"
)

// summaryTimeout keeps a store that is down from holding up the exit.
const summaryTimeout = 3 * time.Second

// crawlFlags are the flags that run and retry share.
type crawlFlags struct {
	specFlags
	listenFlag
	profile string
	output  string
	replay  bool
	opts    crawl.Options
}

func (f *crawlFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write items to `FILE` (.jsonl, .csv, .tsv, .json, .parquet, .xlsx, .csv.gz and the like, or .db; - is standard output) in place of the spec's sinks")
	cmd.Flags().IntVar(&f.opts.Concurrency, "concurrency", 0, "have at most `N` requests open, in place of http.concurrency")
	cmd.Flags().StringVar(&f.profile, "cpu-profile", "", "write a CPU profile, for go tool pprof, to `FILE`")
	f.addStore(cmd)
	f.addDatabase(cmd)
	f.addListen(cmd)
}

// prepareProcess sets up what a process that crawls has once, however many specs it runs.
func (f *crawlFlags) prepareProcess(ctx context.Context, out *console) (_ context.Context, release func(), err error) {
	if f.opts.Concurrency < 0 {
		return nil, nil, usagef("--concurrency cannot be negative")
	}
	stopProfile, err := profileCPU(f.profile)
	if err != nil {
		return nil, nil, err
	}
	ctx, stopSignals := interruptible(ctx, out)
	tuneGC(ctx)
	return ctx, func() { stopSignals(); stopProfile() }, nil
}

func (a *app) crawl(ctx context.Context, flags *crawlFlags, plan *crawl.Plan) error {
	out := a.newConsole()
	if err := flags.setOutput(plan); err != nil {
		return err
	}
	ctx, release, err := flags.prepareProcess(ctx, out)
	if err != nil {
		return err
	}
	defer release()
	st, err := plan.OpenStore(ctx, flags.stateDir, flags.opts.Retry == nil)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := flags.refuseBypass(ctx, plan, st); err != nil {
		return err
	}
	if flags.opts.Retry != nil && flags.output == "" {
		if err := useLastOutput(ctx, plan, st); err != nil {
			return err
		}
	}

	stopServing, err := flags.serve(plan, st, out.log)
	if err != nil {
		return err
	}
	defer stopServing()

	opts := flags.opts
	opts.Adopt = flags.adopt
	opts.Version, opts.Stdin, opts.Stdout, opts.Log = version(), a.stdin, a.stdout, out.log
	began := time.Now()
	stopProgress := out.showProgress(ctx, st)
	end, err := runner.Run(ctx, plan, st, opts)
	stopProgress()

	stopped, isStop := errors.AsType[*crawl.StoppedError](err)
	if err != nil && !isStop {
		return err
	}
	if end == runner.Idle && !isStop {
		if opts.Retry != nil {
			return afterIdleRetry(ctx, out, st)
		}
		return nil
	}
	closing := runResult{console: out, plan: plan, end: end, stopped: stopped, took: time.Since(began), workerOnly: opts.Role == crawl.RoleWorker}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), summaryTimeout)
	defer cancel()
	return closing.report(ctx, st)
}
