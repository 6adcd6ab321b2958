package worker

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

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
	http  *fetch.Client
	login *login
}

// NewClient makes no request.
func NewClient(d *loop.Deps) (*Client, error) {
	client, err := fetch.New(d.Plan.Spec, fetch.Options{Version: d.Options.Version, Concurrency: d.Options.Concurrency})
	return &Client{d.Plan, client, &login{id: d.ID, plan: d.Plan, store: d.Store, client: client, log: d.Log}}, err
}

// Close ends the browser and the connections.
func (c *Client) Close() { c.http.Close() }

// FetchSitemap keeps to the host's gap and the retry policy, outside the queue.
func (c *Client) FetchSitemap(ctx context.Context, entry int, url string, run value.Run) (*web.Response, error) {
	policy := c.plan.Spec.Retry
	for try := 0; ; try++ {
		resp, gap, err := c.trySitemap(ctx, entry, url, run, try > 0)
		again := retriable(err) || err == nil && fetch.Passing(resp.Status)
		if !again || try >= policy.Retries {
			loop.Sleep(ctx, gap)
			return resp, err
		}
		wait := max(gap, backoff(policy, try))
		if resp != nil {
			wait = max(wait, retryAfterOf(resp))
			c.http.Release(resp)
		}
		if !loop.Sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

// trySitemap also returns how long the host should be left alone afterwards.
func (c *Client) trySitemap(ctx context.Context, entry int, url string, run value.Run, fresh bool) (resp *web.Response, gap time.Duration, err error) {
	req, err := c.sitemapRequest(ctx, entry, url, run)
	if err != nil {
		return nil, 0, err
	}
	if req.Fresh = fresh; !c.http.Cached(req) {
		crawlDelay, err := c.http.Admit(ctx, req)
		if err != nil {
			return nil, 0, err
		}
		gap = max(crawlDelay, limitsOf(c.plan.Spec.HTTP).Gap)
	}
	resp, err = c.http.Do(ctx, req)
	return resp, gap, err
}

// sitemapRequest gives a sitemap that an index names no more trust than a link.
func (c *Client) sitemapRequest(ctx context.Context, entry int, url string, run value.Run) (*web.Request, error) {
	r, err := c.plan.Requests.Direct(url, "", nil)
	if err != nil {
		return nil, err
	}
	root, _ := c.plan.Spec.Start[entry].Sitemap.Get() // the source has read it
	if first, err := c.plan.Requests.Direct(root, "", nil); err == nil {
		r.Start = first.Start
	}
	session, err := c.login.current(ctx, run, time.Time{})
	if err != nil {
		return nil, err
	}
	r.Jar = session.Jar
	return c.plan.Requests.Prepare(r, time.Now(), run, session.Values)
}

func retryAfterOf(resp *web.Response) time.Duration {
	if resp.Status < http.StatusBadRequest {
		return 0
	}
	wait, _ := fetch.RetryAfter(resp.Header, time.Now())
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
