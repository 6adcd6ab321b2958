package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
)

type scenario struct {
	name, summary string
	run           func(*bench, context.Context) error
}

var scenarios = []scenario{
	{"colly", "list and detail pages to a file, against Colly", (*bench).colly},
	{"pages", "the same on a folder of saved pages", (*bench).savedPages},
	{"api", "a JSON API with 100 records a page, and 30 times -records", workload("api", "A JSON API", 30)},
	{"xpath", "list and detail pages, read by XPath", workload("xpath", "XPath fields", 1)},
	{"links", "pages of 320 links each, and 0.3 times -records", workload("links", "A link-dense site", 0.3)},
	{"feed", "RSS feeds of 50,000 records each, and 20 times -records", workload("feed", "Large feeds", 20)},
	{"broad", "HTTPS hosts of 10 pages each, and 0.9 times -records", workload("broad", "A broad crawl over HTTPS", 0.9)},
	{"fleet", "a batch on Redis and MariaDB, against the embedded store", (*bench).fleet},
	{"latency", "a slow site against a quick one, and a short crawl from start to exit", (*bench).latency},
	{"scale", "a small crawl of tiny pages against a large one", (*bench).scale},
}

func (b *bench) colly(ctx context.Context) error {
	s, err := b.anySite(ctx)
	if err != nil {
		return err
	}
	return b.againstColly(ctx, "List and detail pages", s)
}

// workload is the scenario that compares with Colly on a profile in workloads/, with a multiple of -records.
func workload(name, title string, multiple float64) func(*bench, context.Context) error {
	return func(b *bench, ctx context.Context) (err error) {
		defer func(usual profile) { b.profile = usual }(b.profile)
		if b.profile, err = loadProfile(filepath.Join("workloads", name+".yaml")); err != nil {
			return err
		}
		s, err := b.startSite(ctx, shape{records: max(1, int(multiple*float64(b.opts.records))), bytes: b.opts.bytes})
		if err != nil {
			return err
		}
		return b.againstColly(ctx, title, s)
	}
}

func (b *bench) againstColly(ctx context.Context, title string, s *site) error {
	title = fmt.Sprintf("%s, %d at once", title, b.opts.concurrency)
	ours, err := b.embedded(ctx, "crawlrun", s, b.opts.concurrency)
	if err != nil {
		return err
	}
	if b.opts.alone {
		return b.compare(ctx, title, ours)
	}
	colly, err := b.build(ctx, "colly")
	if err != nil {
		return err
	}
	recipe, err := json.Marshal(s.recipe)
	if err != nil {
		return err
	}
	collySide := func(name string, env ...string) side {
		return b.toFile(name, s, func(string) command {
			return command{env: env, argv: []string{colly, "-base", s.base, "-recipe", string(recipe), "-concurrency", strconv.Itoa(b.opts.concurrency)}}
		})
	}
	return b.compare(ctx, title, collySide("Colly"), collySide("Colly, GOGC=800", "GOGC=800"), ours)
}

// crawl is crawlrun on the embedded store and a site of its own.
type crawl struct {
	name        string
	site        shape
	concurrency int
}

func (b *bench) latency(ctx context.Context) error {
	o := b.opts
	quick := shape{records: o.latencyRecords, bytes: o.bytes}
	slow := shape{records: o.latencyRecords, bytes: o.bytes, latency: o.latency}
	err := b.compareCrawls(ctx, "Latency",
		crawl{fmt.Sprintf("no latency, %d at once", o.concurrency), quick, o.concurrency},
		crawl{fmt.Sprintf("no latency, %d at once", o.latencyConcurrency), quick, o.latencyConcurrency},
		crawl{fmt.Sprintf("%s, %d at once", o.latency, o.latencyConcurrency), slow, o.latencyConcurrency})
	if err != nil {
		return err
	}
	return b.compareCrawls(ctx, "Start to exit", crawl{"a short crawl", shape{records: o.shortRecords, bytes: o.bytes}, o.concurrency})
}

func (b *bench) scale(ctx context.Context) error {
	o := b.opts
	return b.compareCrawls(ctx, "Scale, on the site's smallest pages",
		crawl{fmt.Sprint(o.scaleFrom, " records"), shape{records: o.scaleFrom}, o.concurrency},
		crawl{fmt.Sprint(o.scaleTo, " records"), shape{records: o.scaleTo}, o.concurrency})
}

func (b *bench) compareCrawls(ctx context.Context, title string, crawls ...crawl) error {
	sides := make([]side, len(crawls))
	for i, c := range crawls {
		s, err := b.startSite(ctx, c.site)
		if err != nil {
			return err
		}
		if sides[i], err = b.embedded(ctx, c.name, s, c.concurrency); err != nil {
			return err
		}
	}
	return b.compare(ctx, title, sides...)
}

// embedded is crawlrun with no server, writing to a file.
func (b *bench) embedded(ctx context.Context, name string, s *site, concurrency int) (side, error) {
	program, err := b.crawlrun(ctx)
	return b.toFile(name, s, func(dir string) command {
		argv := append(runSpec(program, s.spec, s.base, dir), "--var", fmt.Sprint("concurrency=", concurrency))
		if b.opts.cpuProfile != "" {
			argv = append(argv, "--cpu-profile", b.opts.cpuProfile)
		}
		return command{argv: argv}
	}), err
}

func runSpec(crawlrun, spec, base, stateDir string) []string {
	return []string{crawlrun, "run", spec, "--var", "base=" + base, "--state-dir", stateDir}
}

// toFile is the side of a crawler that writes JSON Lines to the file after -o.
func (b *bench) toFile(name string, s *site, crawler func(dir string) command) side {
	return side{name, s.pages, func(ctx context.Context, dir string) (sample, error) {
		output := filepath.Join(dir, "rows.jsonl")
		c := crawler(filepath.Join(dir, "state"))
		c.argv = append(c.argv, "-o", output)
		c.env = append(c.env, "SSL_CERT_FILE="+b.caFile())
		used, err := b.measure(ctx, c)
		if err != nil {
			return used, err
		}
		return used, s.answers.check(inFile(output))
	}}
}
