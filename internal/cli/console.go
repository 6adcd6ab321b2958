package cli

import (
	"context"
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

type logFlags struct{ format, level string }

func (f *logFlags) addLog(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "log-format", "text", "write the log as text or json")
	cmd.Flags().StringVar(&f.level, "log-level", "info", "log from this level up: debug, info, warn or error")
}

// A console is standard error during a crawl.
type console struct {
	line   *terminal.Line
	log    *slog.Logger
	json   bool
	redact func(string) string
}

func (a *app) newConsole(flags logFlags) (*console, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(flags.level)) != nil {
		return nil, usagef("--log-level is debug, info, warn or error, not %q", flags.level)
	}
	c := &console{line: terminal.NewLine(a.stderr), redact: a.redact}
	opts := terminal.Options{Level: level, Redact: a.redact, Color: terminal.WantsColor(a.stderr)}
	switch flags.format {
	case "text":
		c.log = slog.New(terminal.NewHandler(c.line, opts))
	case "json":
		c.log, c.json = slog.New(terminal.NewJSONHandler(c.line, opts)), true
	default:
		return nil, usagef("--log-format is text or json, not %q", flags.format)
	}
	return c, nil
}

func (c *console) println(text string) { fmt.Fprintln(c.line, terminal.Safe(c.redact(text))) }

// fatal keeps a JSON log all JSON.
func (c *console) fatal(err error) error {
	if !c.json {
		return err
	}
	c.log.Error(err.Error())
	return exit(exitCouldNotRun)
}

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
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for logged := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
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
