package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// hangups receives SIGHUP, which then no longer ends the process. Windows never sends one.
func hangups() (_ <-chan os.Signal, release func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals, func() { signal.Stop(signals) }
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. The
// second exits at once, which is as safe as any crash.
func interruptible(ctx context.Context, out *console) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A closed standard output is then an error of the write, and the run stops cleanly.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		for range signals {
			if ctx.Err() != nil {
				out.line.Clear()
				os.Exit(exitInterrupted)
			}
			cancel()
			out.log.Info("stopping; interrupt again to stop at once")
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}
