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
	line   *terminal.Line
	log    *slog.Logger
	json   bool
	redact func(string) string
}

func (a *app) newConsole() *console {
	line := terminal.NewLine(a.stderr)
	opts := terminal.Options{Level: a.logFlags.level, Redact: a.redact, Color: terminal.WantsColor(a.stderr), Dated: !line.Live()}
	handler := terminal.NewHandler
	if a.logFlags.json {
		handler = terminal.NewJSONHandler
	}
	return &console{line: line, log: slog.New(handler(line, opts)), json: a.logFlags.json, redact: a.redact}
}

func (c *console) println(text string) { fmt.Fprintln(c.line, terminal.Safe(c.redact(text))) }

// showProgress keeps a live line on a terminal, and elsewhere logs a line now and then.
func (c *console) showProgress(ctx context.Context, st store.Inspector) (stop func()) {
	live := c.line.Live() && !c.json
	ctx, cancel := context.WithCancel(ctx)
	var shower sync.WaitGroup
	shower.Go(func() {
		meter := &report.Meter{Window: rateWindow}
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
			snap, err := st.Snapshot(ctx)
			if err != nil || !snap.Run.Open {
				c.line.Clear()
				continue // the runner reports what is wrong, or what it waits for
			}
			p := report.ProgressOf(snap, meter)
			if live {
				c.line.Set(p.String())
			} else if time.Since(logged) >= loggedEvery {
				logged = time.Now()
				c.log.Info("progress", "pages", p.Pages, "items", p.Items, "rate", math.Round(p.Rate*10)/10, "queued", p.Queued, "failed", p.Failed)
			}
		}
	})
	return func() {
		cancel()
		shower.Wait()
		c.line.Clear()
	}
}
