package runner

import (
	"context"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/fetch"
	"crawlrun/internal/web"
)

// fetchSitemap keeps to the spec's gap and retry policy, outside the queue.
func (s *sourceSet) fetchSitemap(ctx context.Context, entry int, url string, run eval.Run) (*web.Response, error) {
	policy := s.plan.Spec.Retry
	for try := 0; ; try++ {
		req, err := s.sitemapRequest(ctx, entry, url, run)
		if err != nil {
			return nil, err
		}
		req.Fresh = try > 0
		resp, err := s.client.Do(ctx, req)
		again := failedAs(err, fetch.Unreachable, fetch.Broken, fetch.Proxy, fetch.RobotsUnavailable) || err == nil && fetch.Passing(resp.Status)
		if !again || try >= policy.Retries {
			sleep(ctx, limitsOf(s.plan.Spec.HTTP).Gap)
			return resp, err
		}
		wait := backoff(policy, try)
		if resp != nil {
			wait = max(wait, retryAfterOf(resp))
			s.client.Release(resp)
		}
		if !sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

// sitemapRequest gives a sitemap that an index names no more trust than a link.
func (s *sourceSet) sitemapRequest(ctx context.Context, entry int, url string, run eval.Run) (*web.Request, error) {
	r, err := s.plan.Requests.Direct(url, "", nil)
	if err != nil {
		return nil, err
	}
	root, _ := s.plan.Spec.Start[entry].Sitemap.Get() // the source has read it
	if first, err := s.plan.Requests.Direct(root, "", nil); err == nil {
		r.Start = first.Start
	}
	session, err := s.login.current(ctx, run, time.Time{})
	if err != nil {
		return nil, err
	}
	r.Jar = session.Jar
	return s.plan.Requests.Prepare(r, time.Now(), run, session.Values)
}
