package fetch

import (
	"context"
	"errors"
	"time"

	"crawlrun/internal/web"
)

const (
	probeTTL    = time.Second
	probeBudget = 10_000
)

// probe records whether an origin answered, and when it was asked.
type probe struct {
	up   bool
	sent time.Time
}

// Probe reports whether the request's origin is up, by requesting its robots.txt.
func (c *Client) Probe(ctx context.Context, req *web.Request, since time.Time) bool {
	if web.IsSaved(req.URL) {
		return true
	}
	probeReq := robotsRequest(req, web.Origin(req.URL))
	return c.probe(ctx, probeReq.URL, probeReq, since)
}

// ProbePage reports whether a GET that worked before is still answered.
func (c *Client) ProbePage(ctx context.Context, page *web.Request, since time.Time) bool {
	return web.IsSaved(page.URL) || c.probe(ctx, web.Origin(page.URL), page, since)
}

// probe caches its result for probeTTL. A cached "up" counts only if that probe was sent after since,
// the time of the caller's own failure.
func (c *Client) probe(ctx context.Context, key string, probeReq *web.Request, since time.Time) bool {
	if now := time.Now(); since.After(now) {
		since = now
	}
	for {
		p, _ := c.probes.get(ctx, key, func(ctx context.Context) (lookup[probe], error) {
			ctx, cancel := context.WithTimeout(ctx, c.timeoutOf(probeReq))
			defer cancel()
			sent := time.Now()
			resp, raw, err := c.newTrip(probeReq, false).follow(ctx)
			if err == nil {
				discard(raw)
			}
			e, failed := errors.AsType[*Error](err)
			up := failed && e.Kind == Refused || err == nil && resp.Status < 500
			return lookup[probe]{value: probe{up, sent}, ttl: probeTTL, cost: 1}, nil
		})
		if !p.up || !p.sent.Before(since) {
			return p.up
		}
		if latest, _ := c.probes.cached(key); latest == p {
			c.probes.items.Delete(c.probes.key(key))
		}
	}
}
