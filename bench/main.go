// Command bench measures crawlrun, and prints Markdown tables.
//
//	go -C bench run . [flags] [scenario...]
//
// A scenario is a few sides. Each run of a side is a process of its own, with
// an empty store, and counts only if its rows are the site's right answers.
// The sides take turns, so that a slow spell of the machine falls on all of them.
// Every request goes to loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

type options struct {
	crawlrun, profile, url, pages string
	cpuProfile                    string
	alone                         bool
	runs                          int
	timeout, latency              time.Duration

	records, concurrency, bytes, fetches, workers int
	latencyRecords, latencyConcurrency            int
	shortRecords, scaleFrom, scaleTo              int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, tables, progress io.Writer) error {
	opts, chosen, err := parseArgs(args)
	if err != nil {
		return err
	}
	b, err := newBench(opts, tables, progress)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	for _, s := range chosen {
		// Ending this context ends the servers that the scenario started.
		ctx, cancel := context.WithCancel(ctx)
		err := s.run(b, ctx)
		cancel()
		b.children.Wait()
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func parseArgs(args []string) (opts options, chosen []scenario, err error) {
	flags := opts.flags()
	_ = flags.Parse(args) // it exits on an error
	flags.Visit(func(f *flag.Flag) {
		if n, ok := f.Value.(flag.Getter).Get().(int); ok && n < 1 {
			err = fmt.Errorf("-%s must be at least 1", f.Name)
		}
	})
	if err != nil {
		return opts, nil, err
	}
	for _, name := range flags.Args() {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return opts, nil, fmt.Errorf("%q is not a scenario: -h lists them, and flags come first", name)
		}
		if name == "pages" && opts.pages == "" {
			return opts, nil, errors.New("pages needs -pages DIR")
		}
		chosen = append(chosen, scenarios[i])
	}
	if len(chosen) == 0 {
		chosen = scenarios[:1]
	}
	return opts, chosen, nil
}

func (o *options) flags() *flag.FlagSet {
	f := flag.NewFlagSet("bench", flag.ExitOnError)
	f.StringVar(&o.crawlrun, "crawlrun", "", "measure the program at `PATH`, instead of building one")
	f.StringVar(&o.profile, "profile", "", "crawl the site that `FILE` describes; see profile.yaml")
	f.StringVar(&o.url, "url", "", "colly, fleet: crawl all of the site that already runs at this loopback `URL`")
	f.BoolVar(&o.alone, "alone", false, "leave Colly out")
	f.StringVar(&o.cpuProfile, "cpu-profile", "", "write the profile of crawlrun's last run on the embedded store to `FILE`")
	f.IntVar(&o.runs, "runs", 3, "runs of each side")
	f.DurationVar(&o.timeout, "timeout", 20*time.Minute, "the longest that one run may take")
	f.IntVar(&o.concurrency, "concurrency", 32, "requests open at once; a batch spec keeps its own number")
	f.IntVar(&o.bytes, "bytes", 37_000, "the size of a page, except in scale")
	f.IntVar(&o.records, "records", 10_000, "records on the site, except in pages, latency and scale")
	f.StringVar(&o.pages, "pages", "", "pages: the `DIR` of .html files in UTF-8")
	f.IntVar(&o.fetches, "fetches", 2_000, "pages: the URLs to serve those files under")
	f.IntVar(&o.workers, "workers", 2, "fleet: worker processes beside the separate coordinator")
	f.DurationVar(&o.latency, "latency", 200*time.Millisecond, "latency: the delay of each answer")
	f.IntVar(&o.latencyRecords, "latency-records", 50_000, "latency: records on the site")
	f.IntVar(&o.latencyConcurrency, "latency-concurrency", 1_000, "latency: requests open at once")
	f.IntVar(&o.shortRecords, "short-records", 19, "latency: records in the crawl that times start to exit")
	f.IntVar(&o.scaleFrom, "scale-from", 100_000, "scale: records on the smaller site")
	f.IntVar(&o.scaleTo, "scale-to", 1_000_000, "scale: records on the larger site")
	f.Usage = func() {
		fmt.Fprint(f.Output(), "Usage: go -C bench run . [flags] [scenario...]\n\nScenarios (the first is the default):\n")
		for _, s := range scenarios {
			fmt.Fprintf(f.Output(), "  %-8s %s\n", s.name, s.summary)
		}
		fmt.Fprint(f.Output(), "\nFlags (paths are relative to bench/):\n")
		f.PrintDefaults()
	}
	return f
}
