package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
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
