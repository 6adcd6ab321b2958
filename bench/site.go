package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"crawlrun/bench/internal/recipe"
	"crawlrun/internal/xslices"
)

// site is a running site, how each crawler reads it, and what they must find.
type site struct {
	base, spec string
	recipe     recipe.Recipe
	pages      int
	answers    answers
}

// shape is what a profile's command is asked to serve. Zero bytes is the least that it can.
type shape struct {
	records, bytes int
	latency        time.Duration
}

// anySite is the site of -url, or else a new one of -records.
func (b *bench) anySite(ctx context.Context) (*site, error) {
	if b.opts.url != "" {
		return b.siteAt(ctx, b.opts.url)
	}
	return b.startSite(ctx, shape{records: b.opts.records, bytes: b.opts.bytes})
}

// startSite serves the profile's site until ctx ends.
func (b *bench) startSite(ctx context.Context, s shape) (*site, error) {
	if b.opts.url != "" || len(b.profile.Command) == 0 {
		return nil, errors.New("a site of a given size is needed: leave out -url, and give the profile a command")
	}
	argv, err := b.siteCommand(ctx, s)
	if err != nil {
		return nil, err
	}
	stdout, err := os.CreateTemp(b.dir, "address")
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	server, err := b.start(ctx, command{argv: argv, stdout: stdout})
	if err != nil {
		return nil, err
	}
	var base string
	err = server.await(func() error {
		printed, err := os.ReadFile(stdout.Name())
		var whole bool
		if base, _, whole = strings.Cut(string(printed), "\n"); !whole {
			return errors.Join(err, errors.New("it has not printed its URL"))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("starting the site: %w", err)
	}
	return b.siteAt(ctx, base)
}

func (b *bench) siteCommand(ctx context.Context, s shape) (argv []string, err error) {
	var program string
	if b.profile.Build != "" {
		if program, err = b.build(ctx, b.profile.Build); err != nil {
			return nil, err
		}
	}
	fill := strings.NewReplacer("{program}", program, "{records}", strconv.Itoa(s.records),
		"{bytes}", strconv.Itoa(s.bytes), "{latency}", s.latency.String(), "{ca}", b.caFile())
	return xslices.Map(b.profile.Command, fill.Replace), nil
}

// caFile is where a site that speaks HTTPS writes the authority that crawlers are to trust.
func (b *bench) caFile() string { return filepath.Join(b.dir, "ca.pem") }

func (b *bench) siteAt(ctx context.Context, base string) (*site, error) {
	if u, err := url.Parse(base); err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback URL, such as http://127.0.0.1:8700", base)
	}
	base = strings.TrimSuffix(base, "/")
	right, err := newAnswers(served(ctx, base+b.profile.Answers))
	if err != nil {
		return nil, err
	}
	pages := (right.count + b.profile.RecordsPerList - 1) / b.profile.RecordsPerList
	if b.profile.Colly.Details != "" {
		pages += right.count
	}
	return &site{base: base, spec: b.profile.Spec, recipe: b.profile.Colly, pages: pages, answers: right}, nil
}

var answersClient = &http.Client{
	Timeout:       10 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// served is the JSON Lines at a URL.
func served(ctx context.Context, address string) rows {
	return func(each func(row)) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		resp, err := answersClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", address, resp.Status)
		}
		return decodeRows(resp.Body, each)
	}
}
