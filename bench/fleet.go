package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// batch runs a profile's batch spec on servers of its own.
type batch struct {
	*bench
	program string
	site    *site
	// stored is what the item table must hold.
	stored answers
	redis  *redisServer
	sql    *sqlServer
}

func (b *bench) fleet(ctx context.Context) error {
	f, err := b.newBatch(ctx)
	if err != nil {
		return err
	}
	embedded, err := b.embedded(ctx, "embedded, to a file", f.site, b.opts.concurrency)
	if err != nil {
		return err
	}
	return b.compare(ctx, "A batch on Redis and MariaDB (their CPU and memory are not in the first table)", embedded,
		f.side("batch, one process", f.together),
		f.side(fmt.Sprintf("batch, coordinator + %d", b.opts.workers), f.apart))
}

func (b *bench) newBatch(ctx context.Context) (f *batch, err error) {
	p := b.profile.Batch
	if slices.Contains([]string{p.Spec, p.Create, p.Tasks, p.Items}, "") || len(p.Columns) == 0 {
		return nil, errors.New("the profile's batch needs spec, create, tasks, items and columns")
	}
	f = &batch{bench: b}
	if f.program, err = b.crawlrun(ctx); err != nil {
		return nil, err
	}
	if f.site, err = b.anySite(ctx); err != nil {
		return nil, err
	}
	if f.stored, err = newAnswers(f.site.answers.rows.only(p.Columns)); err != nil {
		return nil, err
	}
	if f.redis, err = b.startRedis(ctx); err != nil {
		return nil, fmt.Errorf("starting Redis: %w", err)
	}
	if f.sql, err = b.startMariaDB(ctx); err != nil {
		return nil, fmt.Errorf("starting MariaDB: %w", err)
	}
	return f, nil
}

// side gives crawl empty servers, and adds what it cost them.
func (f *batch) side(name string, crawl func(context.Context, string) (sample, error)) side {
	return side{name, f.stored.count, func(ctx context.Context, dir string) (sample, error) {
		if err := errors.Join(f.redis.client.FlushAll(ctx).Err(), f.sql.reset(ctx, f.profile.Batch, f.site.answers.rows)); err != nil {
			return sample{}, err
		}
		before, err := f.serverCosts(ctx)
		if err != nil {
			return sample{}, err
		}
		used, err := crawl(ctx, dir)
		if err != nil {
			return used, err
		}
		after, err := f.serverCosts(ctx)
		if err != nil {
			return used, err
		}
		for i := range after {
			after[i].total -= before[i].total
		}
		used.costs = append(after, used.costs...)
		return used, errors.Join(f.stored.check(f.sql.items(ctx, f.profile.Batch)), f.sql.allDone(ctx, f.profile.Batch))
	}}
}

func (f *batch) serverCosts(ctx context.Context) ([]cost, error) {
	trips, cpu, redisErr := f.redis.usage(ctx)
	statements, busy, sqlErr := f.sql.usage(ctx)
	return []cost{
		{"Redis round trips", trips}, {"SQL statements", statements}, {"Redis CPU, µs", cpu * 1e6}, {"time in MariaDB, µs", busy * 1e6},
	}, errors.Join(redisErr, sqlErr)
}

func (f *batch) process(dir string, args ...string) command {
	return command{argv: slices.Concat(runSpec(f.program, f.profile.Batch.Spec, f.site.base, dir), []string{"--redis", f.redis.url}, args)}
}

func (f *batch) together(ctx context.Context, dir string) (sample, error) {
	return f.measure(ctx, f.process(dir, "--database", f.sql.url))
}

// apart runs a coordinator and workers. The wall time is the coordinator's.
func (f *batch) apart(ctx context.Context, dir string) (sample, error) {
	group, ctx := errgroup.WithContext(ctx)
	used := make([]sample, 1+f.opts.workers)
	for i := range used {
		args := []string{"--role", "worker"}
		if i == 0 {
			args = []string{"--role", "coordinator", "--database", f.sql.url}
		}
		group.Go(func() (err error) {
			used[i], err = f.measure(ctx, f.process(filepath.Join(dir, strconv.Itoa(i)), args...))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return sample{}, err
	}
	coordinator, all := used[0], used[0]
	for _, worker := range used[1:] {
		all.cpu += worker.cpu
		all.peak = max(all.peak, worker.peak)
	}
	all.costs = []cost{
		{"coordinator CPU, µs", float64(coordinator.cpu.Microseconds())},
		{"workers' CPU, µs", float64((all.cpu - coordinator.cpu).Microseconds())},
	}
	return all, nil
}
