// Package fetch turns one request into one complete response: over HTTP, from saved pages, from the
// cache or through Chromium. Pacing and retries are up to the caller.
//
// Every redirect, and every request that a rendered page makes, passes the same checks as the first
// request: the private address guard, and which origins may see the spec's headers and cookies. A
// truncated body is an error. Errors name a host, never a URL, and hold no secret.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/fetch/cache"
	"crawlrun/internal/fetch/robots"
	"crawlrun/internal/secret"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Options holds the settings that do not come from the spec.
type Options struct {
	// Version goes into the default user agent.
	Version string
	// Concurrency, if not zero, replaces the spec's in sizing the connection pool.
	Concurrency int
	// NoCache ignores http.cache.
	NoCache bool
	// Shared, if nil, is made for this client alone, and ends with it.
	Shared *Shared
}

// Client is safe for concurrent use.
type Client struct {
	timeout time.Duration
	maxBody int64
	secrets *secret.Set
	agents  agents
	network *network
	browser *browser.Browser
	cache   *cache.Cache
	replay  bool

	obeyRobots bool
	rules      *lookupCache[robots.Rules]
	probes     *lookupCache[probe]

	// lastSize estimates the size of the next body that has no Content-Length.
	lastSize  atomic.Int64
	spoolDirs sync.Map
	renaming  sync.Mutex
	// stop cancels the background lookups of robots.txt, DNS and proxy lists.
	stop context.CancelFunc
	// own is the Shared that no other client uses, if any.
	own *Shared
}

// New makes a client. It touches no network, and starts no browser.
func New(spec *schema.Spec, opts Options) (*Client, error) {
	background, stop := context.WithCancel(context.Background())
	var own *Shared
	if opts.Shared == nil {
		own = NewShared()
	}
	shared := cmp.Or(opts.Shared, own)
	c := &Client{
		timeout:    spec.HTTP.Timeout,
		maxBody:    int64(spec.HTTP.MaxBody),
		secrets:    spec.Secrets(),
		obeyRobots: spec.HTTP.Robots,
		rules:      newLookupCache(background, shared.rules),
		probes:     newLookupCache(background, shared.probes),
		browser:    newBrowser(shared.chromium, spec),
		stop:       stop,
		own:        own,
	}
	var errs [3]error
	c.agents, errs[0] = newAgents(spec.HTTP.UserAgent, opts.Version)
	c.network, errs[1] = newNetwork(background, spec, cmp.Or(opts.Concurrency, spec.HTTP.Concurrency), shared)
	if !opts.NoCache {
		c.cache, errs[2] = newCache(spec)
		c.replay = spec.HTTP.Cache != nil && spec.HTTP.Cache.Replay
	}
	err := errors.Join(errs[:]...)
	if err == nil {
		err = c.useProxies(background, spec)
	}
	if err != nil {
		c.Close()
		return nil, errors.New(c.secrets.Redact(err.Error()))
	}
	return c, nil
}

// Close ends the idle connections, and the browser unless it is shared.
func (c *Client) Close() {
	c.stop()
	if c.own != nil {
		c.own.Close()
	}
	if c.network != nil {
		c.network.close()
	}
}

// Do makes the request. Any status counts as a response, and the caller must Release it. The error is
// an *Error, or ctx.Err() once ctx is done.
func (c *Client) Do(ctx context.Context, req *web.Request) (*web.Response, error) {
	resp, err := c.throughCache(req, func(req *web.Request) (*web.Response, error) { return c.fetch(ctx, req) })
	return resp, c.publicError(ctx, err)
}

// fetch gets what http.cache does not have.
func (c *Client) fetch(ctx context.Context, req *web.Request) (*web.Response, error) {
	_, err := c.admit(ctx, req, req.URL)
	switch {
	case err != nil:
		return nil, err
	case c.replay && (req.Render != nil || !web.IsSaved(req.URL)):
		return nil, errNotCached()
	case req.Render != nil:
		return c.render(ctx, req)
	}
	return c.fetchPlain(ctx, req)
}

// fetchPlain fetches without the browser.
func (c *Client) fetchPlain(ctx context.Context, req *web.Request) (*web.Response, error) {
	if web.IsSaved(req.URL) {
		return c.followSaved(req)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeoutOf(req))
	defer cancel()
	t := c.newTrip(req, true)
	for {
		resp, raw, err := t.follow(ctx) //nolint:bodyclose // receive closes it
		if err != nil {
			return nil, err
		}
		if resp.Status == http.StatusNotModified {
			discard(raw) // it has no body, whatever encoding it names
			return resp, nil
		}
		if err := c.receive(req, resp, raw); err != nil {
			return nil, err
		}
		target := refreshOf(req, resp)
		if target == "" {
			return resp, nil
		}
		c.Release(resp)
		if err := t.moveOn(ctx, refreshHop(target), resp.Header); err != nil {
			return nil, err
		}
	}
}

func (c *Client) timeoutOf(req *web.Request) time.Duration { return cmp.Or(req.Timeout, c.timeout) }

// Release returns a response's Body to the buffer pool, and deletes its spool file unless Keep has
// moved it. The Body must not be used afterwards. resp may be nil.
func (c *Client) Release(resp *web.Response) {
	if resp != nil {
		putBuffer(resp.Body)
		resp.Body = nil
		dropSpool(resp)
	}
}

// MaxBody is http.max_body.
func (c *Client) MaxBody() int64 { return c.maxBody }
