package fetch

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"crawlrun/internal/fetch/robots"
	"crawlrun/internal/memory"
	"crawlrun/internal/web"
)

const (
	robotsTTL = 24 * time.Hour
	// originCost is the bytes that an origin takes in the cache, beside its rules.
	originCost = 256
)

// robotsBudget is how many bytes of rules are cached. Only the group that applies is kept of each file.
func robotsBudget() uint64 { return uint64(memory.Limit() / 8) }

// Admit checks the request against its origin's robots.txt, and returns the Crawl-delay.
func (c *Client) Admit(ctx context.Context, req *web.Request) (time.Duration, error) {
	if c.Cached(req) {
		return 0, nil
	}
	delay, err := c.admit(ctx, req, req.URL)
	return delay, c.publicError(ctx, err)
}

func (c *Client) admit(ctx context.Context, req *web.Request, abs string) (time.Duration, error) {
	to := web.Split(abs)
	if !c.obeyRobots || !to.IsHTTP() {
		return 0, nil
	}
	origin := web.Origin(abs)
	rules, ok := c.rules.cached(origin)
	if !ok {
		robotsReq := robotsRequest(req, origin)
		var err error
		rules, err = c.rules.get(ctx, strings.Clone(origin), func(ctx context.Context) (lookup[robots.Rules], error) {
			file, err := c.robotsFile(ctx, robotsReq)
			parsed := robots.Parse(file, c.agents.tokens)
			return lookup[robots.Rules]{value: parsed, ttl: robotsTTL, cost: originCost + uint64(parsed.Size())}, err
		})
		if err != nil {
			return 0, noAnswer(to.Host, err)
		}
	}
	if !rules.Allows(to.Target) {
		return rules.Delay, fail(Disallowed, "robots.txt", "robots.txt of %s forbids this page; with the site's permission, set http.robots to false", to.Host)
	}
	return rules.Delay, nil
}

// robotsRequest carries none of req's headers or cookies, since all requests to the origin share the answer.
func robotsRequest(req *web.Request, origin string) *web.Request {
	abs := origin + "/robots.txt"
	return &web.Request{Method: http.MethodGet, URL: abs, Start: req.Start, CacheKey: "robots " + abs}
}

// robotsFile returns the file's content, which is empty if the site has none.
func (c *Client) robotsFile(ctx context.Context, robotsReq *web.Request) ([]byte, error) {
	resp, err := c.throughCache(robotsReq, func(req *web.Request) (*web.Response, error) { return c.fetchRobots(ctx, req) })
	if e, ok := errors.AsType[*Error](err); ok && e.Reason == reasonNotCached {
		return nil, nil // it would only tell a forbidden page from a missing one
	}
	if err != nil {
		return nil, err
	}
	if web.IsTemporary(resp.Status) {
		e := fail(RobotsUnavailable, "robots.txt unavailable", "robots.txt of %s answers with status %d, so nothing may be fetched there yet", web.Host(robotsReq.URL), resp.Status)
		e.Wait, _ = RetryAfter(resp.Header, time.Now())
		return nil, e
	}
	return resp.Body, nil
}

func (c *Client) fetchRobots(ctx context.Context, robotsReq *web.Request) (*web.Response, error) {
	if c.replay {
		return nil, errNotCached()
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	resp, raw, err := c.newTrip(robotsReq, false).follow(ctx)
	if e, ok := errors.AsType[*Error](err); ok && (e.Reason == reasonLoop || e.Reason == reasonBadRedirect) {
		return &web.Response{URL: robotsReq.URL, Status: http.StatusNotFound}, nil
	}
	if err != nil {
		return nil, err
	}
	defer discard(raw)
	if !web.IsSuccess(resp.Status) {
		return resp, nil
	}
	body, err := decompress(raw)
	if err == nil {
		defer body.close()
		resp.Body, err = readUpTo(nil, body, raw.ContentLength, robots.MaxSize)
	}
	if err != nil {
		return nil, fail(RobotsUnavailable, "robots.txt unavailable", "cannot read robots.txt: %w", badBody(web.Host(robotsReq.URL), err))
	}
	return resp, nil
}
