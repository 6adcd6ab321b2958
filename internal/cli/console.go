package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"crawlrun/internal/report"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
)

const (
	liveEvery   = 250 * time.Millisecond
	rateWindow  = 5 * time.Second
	loggedEvery = 10 * time.Second
)

// logFlags are --log-level and --log-format. A command without those flags uses their defaults.
type logFlags struct {
	json  bool
	level slog.Level
}

func (f *logFlags) add(cmd *cobra.Command) {
	cmd.Flags().Func("log-format", "write the log in this `FORMAT`: text (default) or json", func(format string) error {
		if f.json = format == "json"; !f.json && format != "text" {
			return errors.New("give text or json")
		}
		return nil
	})
	cmd.Flags().Func("log-level", "log from this `LEVEL` up: debug, info (default), warn or error", func(level string) error {
		if f.level.UnmarshalText([]byte(level)) != nil {
			return errors.New("give debug, info, warn or error")
		}
		return nil
	})
}

// A console is standard error during a crawl.
type console struct {
	line *terminal.Line
	log  *slog.Logger
	json bool
	opts terminal.Options
}

func (a *app) newConsole() *console {
	line := terminal.NewLine(a.stderr)
	opts := terminal.Options{Level: a.logFlags.level, Color: terminal.WantsColor(a.stderr), Dated: !line.Live()}
	return (&console{line: line, json: a.logFlags.json, opts: opts}).hiding(a.redact)
}

// hiding gives a console on the same line that hides other secrets.
func (c *console) hiding(redact func(string) string) *console {
	handler, other := terminal.NewHandler, *c
	if c.json {
		handler = terminal.NewJSONHandler
	}
	other.opts.Redact = redact
	other.log = slog.New(handler(c.line, other.opts))
	return &other
}

func (c *console) println(text string) { fmt.Fprintln(c.line, terminal.Safe(c.opts.Redact(text))) }

// showProgress shows the progress of one spec.
func (c *console) showProgress(ctx context.Context, st store.Inspector) (stop func()) {
	meter := &report.Meter{Window: rateWindow}
	return c.show(ctx, func(ctx context.Context) (text string, attrs []any) {
		snap, err := st.Snapshot(ctx)
		if err != nil || !snap.Run.Open {
			return "", nil // the runner reports what is wrong, or what it waits for
		}
		p := report.ProgressOf(snap, meter)
		return p.String(), progressAttrs(p)
	})
}

func progressAttrs(p report.Progress) []any {
	return []any{"pages", p.Pages, "items", p.Items, "rate", math.Round(p.Rate*10) / 10, "queued", p.Queued, "failed", p.Failed}
}

// show keeps a live line of text on a terminal, and elsewhere logs the attrs now and then, if there are any.
func (c *console) show(ctx context.Context, read func(context.Context) (text string, attrs []any)) (stop func()) {
	live := c.line.Live() && !c.json
	ctx, cancel := context.WithCancel(ctx)
	var shower sync.WaitGroup
	shower.Go(func() {
		every := time.Second
		if live {
			every = liveEvery
		}
		tick := time.Tick(every)
		for logged := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if text, attrs := read(ctx); live {
				c.line.Set(text)
			} else if attrs != nil && time.Since(logged) >= loggedEvery {
				logged = time.Now()
				c.log.Info("progress", attrs...)
			}
		}
	})
	return func() {
		cancel()
		shower.Wait()
		c.line.Clear()
	}
}
