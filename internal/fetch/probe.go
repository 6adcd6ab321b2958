package fetch

import (
	"context"
	"errors"
	"time"

	"crawlrun/internal/web"
)

const (
	probeKeep   = time.Second
	probeBudget = 10_000
)

// probe is whether an origin answered a request that was sent at a time.
type probe struct {
	up   bool
	sent time.Time
}

// Probe reports whether the request's origin answers at all, by asking for its
// robots.txt.
func (c *Client) Probe(ctx context.Context, req *web.Request, since time.Time) bool {
	if web.IsSaved(req.URL) {
		return true
	}
	ask := robotsRequest(req, web.Origin(req.URL))
	return c.probe(ctx, ask.URL, ask, since)
}

// ProbePage reports whether a GET that worked before is still answered.
func (c *Client) ProbePage(ctx context.Context, good *web.Request, since time.Time) bool {
	return web.IsSaved(good.URL) || c.probe(ctx, web.Origin(good.URL), good, since)
}

// probe shares an answer among callers for a second, but a yes counts only if it
// was asked for after since.
func (c *Client) probe(ctx context.Context, key string, ask *web.Request, since time.Time) bool {
	if now := time.Now(); since.After(now) {
		since = now
	}
	for {
		p, _ := c.probes.get(ctx, key, func(ctx context.Context) (lookup[probe], error) {
			ctx, cancel := context.WithTimeout(ctx, c.timeoutOf(ask))
			defer cancel()
			sent := time.Now()
			resp, raw, err := c.follow(ctx, ask, false)
			if err == nil {
				discard(raw)
			}
			e, failed := errors.AsType[*Error](err)
			up := failed && e.Kind == Refused || err == nil && resp.Status < 500
			return lookup[probe]{value: probe{up, sent}, ttl: probeKeep, cost: 1}, nil
		})
		if !p.up || !p.sent.Before(since) {
			return p.up
		}
		if latest, _ := c.probes.cached(key); latest == p {
			c.probes.items.Delete(key)
		}
	}
}
