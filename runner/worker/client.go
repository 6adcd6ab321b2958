package worker

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"crawlrun/internal/download"
	"crawlrun/internal/fetch"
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
}

// NewClient makes no request.
func NewClient(d *loop.Deps) (*Client, error) {
	client, err := fetch.New(d.Plan.Spec, fetch.Options{Version: d.Options.Version, Concurrency: d.Options.Concurrency})
	downloader := &download.Downloader{Client: client, Requests: d.Plan.Requests, Program: d.Plan.Program}
	return &Client{d.Plan, downloader, &login{id: []byte(d.ID), plan: d.Plan, store: d.Store, client: downloader, log: d.Log}}, err
}

// Close ends the browser and the connections.
func (c *Client) Close() { c.http.Close() }

// FetchSitemap keeps to the host's gap and the retry policy, outside the queue.
func (c *Client) FetchSitemap(ctx context.Context, entry int, url string, run value.Run) (*web.Response, error) {
	policy := c.plan.Spec.Retry
	var jar web.Jar
	for try := 0; ; try++ {
		resp, gap, err := c.trySitemap(ctx, entry, url, run, jar, try > 0)
		again := retriable(err) || err == nil && fetch.IsTemporary(resp.Status)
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
	got, err := c.http.Get(ctx, req, download.Options{Run: run, Session: session.Session, Fresh: fresh, Wait: func(r download.Result) error {
		if !r.Cached {
			gap = max(r.CrawlDelay, c.plan.Limits().Gap)
		}
		return nil
	}})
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
