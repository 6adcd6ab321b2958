package runner

import (
	"bytes"
	"context"
	"sync"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/fetch"
	"crawlrun/internal/seed"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/web"
)

// A sourceSet is the open start sources of one run. They outlast a term, since
// standard input cannot be read twice, and so have their own connection.
type sourceSet struct {
	*process
	run     string
	readers map[int]*reader

	mu sync.Mutex
	db *sqldb.DB
}

// keep closes the readers that do not stand where the store says.
func (s *sourceSet) keep(run string, places []place) {
	for entry, r := range s.readers {
		if run != s.run || r.unqueued || !bytes.Equal(r.position, places[entry].Position) {
			r.close()
			delete(s.readers, entry)
		}
	}
	s.run = run
}

func (s *sourceSet) close() {
	s.keep("", nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		_ = s.db.Close() // it was only read
	}
}

// check finds what is wrong with a source before the last run is replaced.
func (s *sourceSet) check(ctx context.Context, run eval.Run) error {
	for entry := range s.plan.Spec.Start {
		if !s.plan.Sources.FromTasks(entry) {
			if err := s.plan.Sources.Check(ctx, entry, s.options(entry, run)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sourceSet) reader(ctx context.Context, entry int, position []byte, run eval.Run) (*reader, error) {
	if r := s.readers[entry]; r != nil {
		return r, nil
	}
	r := &reader{position: position}
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if r.source, err = s.plan.Sources.Open(r.ctx, entry, position, s.options(entry, run)); err != nil {
		r.cancel()
		return nil, err
	}
	s.readers[entry] = r
	return r, nil
}

func (s *sourceSet) options(entry int, run eval.Run) seed.Options {
	return seed.Options{
		Run: run, Stdin: s.opts.Stdin, SpoolDir: s.store.StateDir, Columns: s.plan.columnsOf(entry),
		DB: s.database, Redis: s.store.client,
		Fetch: func(ctx context.Context, url string) (*web.Response, error) {
			return s.fetchSitemap(ctx, entry, url, run)
		},
	}
}

func (s *sourceSet) database(ctx context.Context) (_ *sqldb.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = s.plan.openDatabase(ctx)
	}
	return s.db, err
}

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
