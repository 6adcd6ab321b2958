package worker

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"crawlrun/internal/download"
	"crawlrun/internal/fetch"
	"crawlrun/internal/hostgate"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// A Client is a process's HTTP client and login. The worker fetches pages with
// it, and the coordinator sitemaps.
type Client struct {
	plan  *crawl.Plan
	http  *download.Downloader
	login *login
	// sitemaps is their place among the requests of other specs.
	sitemaps *hostgate.Visitor
	// leave ends the crawl's claim on the memory budget.
	leave func()
}

// NewClient makes no request.
func NewClient(d *loop.Deps) (*Client, error) {
	shared := d.Store.Shared
	client, err := fetch.New(d.Plan.Spec, fetch.Options{Version: d.Options.Version, Concurrency: d.Options.Concurrency, Shared: shared.Fetch})
	if err != nil {
		return nil, err
	}
	downloader := &download.Downloader{Client: client, Requests: d.Plan.Requests, Program: d.Plan.Program}
	return &Client{
		plan: d.Plan, http: downloader, login: &login{id: []byte(d.ID), plan: d.Plan, store: d.Store, client: downloader, log: d.Log},
		sitemaps: joinGate(d, nil), leave: shared.Memory.Join(),
	}, nil
}

// Close ends the connections.
func (c *Client) Close() {
	c.sitemaps.Leave()
	c.http.Close()
	c.leave()
}

// FetchSitemap keeps to the host's gap and the retry policy, outside the queue.
func (c *Client) FetchSitemap(ctx context.Context, entry int, url string, run value.Run) (*web.Response, error) {
	policy := c.plan.Spec.Retry
	var jar web.Jar
	for try := 0; ; try++ {
		resp, gap, err := c.trySitemap(ctx, entry, url, run, jar, try > 0)
		again := retriable(err) || err == nil && web.IsTemporary(resp.Status)
		if !again || try >= policy.Retries {
			loop.Sleep(ctx, gap)
			return resp, err
		}
		wait := max(gap, backoff(policy, try))
		if resp != nil {
			wait, jar = max(wait, retryAfterOf(resp)), resp.Jar
			c.http.Release(resp)
		}
		if !loop.Sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

// trySitemap also returns how long the host should be left alone afterwards.
func (c *Client) trySitemap(ctx context.Context, entry int, url string, run value.Run, jar web.Jar, fresh bool) (resp *web.Response, gap time.Duration, err error) {
	req, err := c.plan.Starts.Sitemap(entry, url)
	if err != nil {
		return nil, 0, err
	}
	req.Jar = jar
	session, err := c.login.current(ctx, run, time.Time{})
	if err != nil {
		return nil, 0, err
	}
	var pass *hostgate.Pass
	defer func() { pass.Done() }()
	got, err := c.http.Get(ctx, req, download.Options{Run: run, Session: session.Session, Fresh: fresh, Wait: func(r download.Result) (err error) {
		if r.Cached {
			return nil
		}
		limits := c.plan.Limits()
		gap = max(r.CrawlDelay, limits.Gap)
		if limits.Gap = gap; !web.IsSaved(r.Sent.URL) {
			pass, err = c.sitemaps.Enter(ctx, web.Host(r.Sent.URL), limits)
		}
		return err
	}})
	if got.Response != nil {
		pass.Pause(retryAfterOf(got.Response))
	}
	return got.Response, gap, err
}

func retryAfterOf(resp *web.Response) (wait time.Duration) {
	if resp.Status >= http.StatusBadRequest {
		wait, _ = fetch.RetryAfter(resp.Header, time.Now())
	}
	return wait
}

// retriable reports whether a request that failed so is worth another try.
func retriable(err error) bool {
	return failedAs(err, fetch.Unreachable, fetch.Broken, fetch.Proxy, fetch.RobotsUnavailable)
}

// failedAs reports whether err is a failed fetch of one of these kinds.
func failedAs(err error, kinds ...fetch.Kind) bool {
	failure, ok := errors.AsType[*fetch.Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}
