package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"crawlrun/internal/xslices"
)

// bench is what all scenarios share.
type bench struct {
	opts             options
	profile          profile
	tables, progress io.Writer
	// dir holds programs, stores and output until the command ends.
	dir string
	// built has the programs, by their source folder.
	built    map[string]string
	children sync.WaitGroup
}

func newBench(opts options, tables, progress io.Writer) (*bench, error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	b := &bench{opts: opts, tables: tables, progress: progress, dir: dir, built: map[string]string{}}
	if opts.profile == "" {
		b.profile, err = loadOwnProfile(dir)
	} else {
		b.profile, err = loadProfile(opts.profile)
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return b, nil
}

// build compiles the Go program in a folder, once.
func (b *bench) build(ctx context.Context, source string) (string, error) {
	if program, ok := b.built[source]; ok {
		return program, nil
	}
	program := filepath.Join(b.dir, fmt.Sprint("program", len(b.built)))
	if output, err := exec.CommandContext(ctx, "go", "-C", source, "build", "-o", program, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", source, err, output)
	}
	b.built[source] = program
	return program, nil
}

func (b *bench) crawlrun(ctx context.Context) (string, error) {
	if b.opts.crawlrun != "" {
		return b.opts.crawlrun, nil
	}
	return b.build(ctx, "..")
}

// side is one row of a table.
type side struct {
	name  string
	pages int
	// run crawls once, in an empty folder, and fails unless the rows are right.
	run func(ctx context.Context, dir string) (sample, error)
}

// sample is the cost of one run.
type sample struct {
	wall, cpu time.Duration
	// peak is the most bytes that any one process had resident.
	peak int64
	// costs are totals, which the report divides by the pages.
	costs []cost
}

type cost struct {
	name  string
	total float64
}

// compare runs the sides in turn, and prints their table. Ratios are to the first.
func (b *bench) compare(ctx context.Context, title string, sides ...side) error {
	samples := make([][]sample, len(sides))
	for round := range b.opts.runs {
		for i, s := range sides {
			got, err := b.runOnce(ctx, s)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Fprintf(b.progress, "run %d of %d, %s: %.2f s\n", round+1, b.opts.runs, s.name, got.wall.Seconds())
			samples[i] = append(samples[i], got)
		}
	}
	report(b.tables, title, sides, samples)
	return nil
}

func (b *bench) runOnce(ctx context.Context, s side) (sample, error) {
	dir, err := os.MkdirTemp(b.dir, "run")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeoutCause(ctx, b.opts.timeout, fmt.Errorf("it ran past -timeout %s", b.opts.timeout))
	defer cancel()
	return s.run(ctx, dir)
}

// report prints the medians of each side's samples.
func report(w io.Writer, title string, sides []side, samples [][]sample) {
	fmt.Fprintf(w, "### %s\n\nMedians; runs: %d; cores: %d, shared with the servers. Ratios are a page's, to the first row.\n\n", title, len(samples[0]), runtime.NumCPU())
	fmt.Fprintln(w, "| Side | Pages | Wall s | Range | CPU s | Peak MB | Pages/s | CPU µs a page | Times the speed | Times less CPU |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	var firstWall, firstCPU float64
	for i, s := range sides {
		pages := float64(s.pages)
		walls := sorted(samples[i], func(s sample) float64 { return s.wall.Seconds() })
		wall := median(walls)
		cpu := median(sorted(samples[i], func(s sample) float64 { return s.cpu.Seconds() }))
		peak := median(sorted(samples[i], func(s sample) float64 { return float64(s.peak) }))
		if i == 0 {
			firstWall, firstCPU = wall/pages, cpu/pages
		}
		fmt.Fprintf(w, "| %s | %d | %.3f | %.2f–%.2f | %.2f | %.0f | %.0f | %.0f | %.2f | %.2f |\n", s.name, s.pages,
			wall, walls[0], walls[len(walls)-1], cpu, peak/1e6, pages/wall, cpu/pages*1e6, firstWall/(wall/pages), firstCPU/(cpu/pages))
	}
	fmt.Fprintln(w)
	reportCosts(w, sides, samples)
}

func reportCosts(w io.Writer, sides []side, samples [][]sample) {
	var lines string
	for i, s := range sides {
		for j, c := range samples[i][0].costs {
			total := median(sorted(samples[i], func(s sample) float64 { return s.costs[j].total }))
			lines += fmt.Sprintf("| %s | %s | %.3f |\n", s.name, c.name, total/float64(s.pages))
		}
	}
	if lines != "" {
		fmt.Fprintf(w, "| Side | Cost | A page |\n|---|---|--:|\n%s\n", lines)
	}
}

func sorted(samples []sample, figure func(sample) float64) []float64 {
	figures := xslices.Map(samples, figure)
	slices.Sort(figures)
	return figures
}

func median(rising []float64) float64 {
	return (rising[(len(rising)-1)/2] + rising[len(rising)/2]) / 2
}
