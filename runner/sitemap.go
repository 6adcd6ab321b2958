package runner

import (
	"context"
	"time"

	"crawlrun/internal/fetch"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// fetchSitemap keeps to the host's gap and the retry policy, outside the queue.
func (s *sourceSet) fetchSitemap(ctx context.Context, entry int, url string, run value.Run) (*web.Response, error) {
	policy := s.plan.Spec.Retry
	for try := 0; ; try++ {
		resp, gap, err := s.trySitemap(ctx, entry, url, run, try > 0)
		again := mayPass(err) || err == nil && fetch.Passing(resp.Status)
		if !again || try >= policy.Retries {
			sleep(ctx, gap)
			return resp, err
		}
		wait := max(gap, backoff(policy, try))
		if resp != nil {
			wait = max(wait, retryAfterOf(resp))
			s.client.Release(resp)
		}
		if !sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

// trySitemap also returns how long the host should be left alone afterwards.
func (s *sourceSet) trySitemap(ctx context.Context, entry int, url string, run value.Run, fresh bool) (resp *web.Response, gap time.Duration, err error) {
	req, err := s.sitemapRequest(ctx, entry, url, run)
	if err != nil {
		return nil, 0, err
	}
	if req.Fresh = fresh; !s.client.Cached(req) {
		crawlDelay, err := s.client.Admit(ctx, req)
		if err != nil {
			return nil, 0, err
		}
		gap = max(crawlDelay, limitsOf(s.plan.Spec.HTTP).Gap)
	}
	resp, err = s.client.Do(ctx, req)
	return resp, gap, err
}

// sitemapRequest gives a sitemap that an index names no more trust than a link.
func (s *sourceSet) sitemapRequest(ctx context.Context, entry int, url string, run value.Run) (*web.Request, error) {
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
