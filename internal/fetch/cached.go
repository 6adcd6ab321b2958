package fetch

import (
	"context"
	"iter"
	"net/http"
	"time"

	"crawlrun/internal/fetch/cache"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const reasonNotCached = "not in the cache"

func errNotCached() error {
	return fail(Refused, reasonNotCached, "http.cache does not have this page, and --replay fetches nothing")
}

func errCacheWrite(err error) error {
	return fail(Fatal, "cannot write", "cannot write to http.cache: %w", err)
}

func newCache(spec *schema.Spec) (*cache.Cache, error) {
	if spec.HTTP.Cache == nil {
		return nil, nil
	}
	dir, err := specPath(spec, spec.HTTP.Cache.Dir)
	if dir == "" {
		return nil, err
	}
	return &cache.Cache{Dir: dir, MaxAge: spec.HTTP.Cache.MaxAge, Secrets: spec.Secrets(), Now: time.Now}, nil
}

// Cached reports whether Do will answer without the site, so that the request need not be paced.
func (c *Client) Cached(req *web.Request) bool {
	return c.replay && !web.IsSaved(req.URL) || c.cache.Find(req).State == cache.Fresh
}

// Replaying reports whether the client reads only http.cache, and sends nothing.
func (c *Client) Replaying() bool { return c.replay }

// SweepCache is for the end of a run that began at started. It gives the number of unused entries that it removed.
func (c *Client) SweepCache(ctx context.Context, started time.Time) int {
	return c.cache.Sweep(ctx, started)
}

// KeepCopy keeps the response that http.cache has for req, for Copies, after the site has replaced it.
// Of the copies with one label, only the latest is kept.
func (c *Client) KeepCopy(req *web.Request, label string) error {
	if err := c.cache.KeepCopy(req, label); err != nil {
		return errCacheWrite(err)
	}
	return nil
}

// Copies gives the earlier responses to req that KeepCopy has kept, newest first.
func (c *Client) Copies(req *web.Request) iter.Seq[*web.Response] {
	return func(yield func(*web.Response) bool) {
		for _, entry := range c.cache.Copies(req) {
			if resp := c.cache.Load(entry, req); resp != nil && !yield(resp) {
				return
			}
		}
	}
}

// throughCache answers from http.cache, or else with fetch, whose response it keeps. If the kept
// one is stale, fetch is given a request that asks whether it has changed.
func (c *Client) throughCache(req *web.Request, fetch func(*web.Request) (*web.Response, error)) (*web.Response, error) {
	entry := c.cache.Find(req)
	if entry.State == cache.Fresh || c.replay {
		if resp := c.cache.Load(entry, req); resp != nil {
			return c.spoolFromMemory(req, resp)
		}
	}
	resp, err := c.revalidate(entry, req, fetch)
	if resp == nil && err == nil {
		resp, err = fetch(req)
	}
	if err != nil || web.IsTemporary(resp.Status) {
		return resp, err
	}
	if err := c.cache.Store(req, resp); err != nil {
		c.Release(resp)
		return nil, errCacheWrite(err)
	}
	return resp, nil
}

// revalidate gives no response and no error if the page must be fetched in full.
func (c *Client) revalidate(entry cache.Entry, req *web.Request, fetch func(*web.Request) (*web.Response, error)) (*web.Response, error) {
	validator := c.cache.Validator(entry, req)
	if validator == nil {
		return nil, nil
	}
	asking := *req
	asking.Validator = validator
	resp, err := fetch(&asking)
	if err != nil || resp.Status != http.StatusNotModified || resp.URL != validator.URL {
		return resp, err
	}
	if resp = c.cache.Confirmed(entry, req, resp); resp == nil {
		return nil, nil
	}
	return c.spoolFromMemory(req, resp)
}
