// Package download is the one path from a request to its response: evaluate its
// late values, check robots.txt, wait for the host, and fetch. A worker's pages,
// sitemaps, and the try and test commands all take it. Retries are up to the caller.
package download

import (
	"context"
	"fmt"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/memory"
	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// Downloader sends the requests of one spec. It is safe for concurrent use.
type Downloader struct {
	*fetch.Client
	Requests *request.Builder
	Program  *extract.Program
}

// Options describes one attempt at a request.
type Options struct {
	Run     value.Run
	Session extract.Session
	// NewSession lets the session's cookies override the request's, which have just expired.
	NewSession bool
	// Fresh bypasses http.cache.
	Fresh bool
	// Spool streams the body to disk if the request's parser has `save`.
	Spool bool
	// Untrusted withholds the spec's headers and cookies unless the spec itself names the origin.
	Untrusted bool
	// Memory, if set, is the room that the body must fit in, or wait for. The caller releases it.
	Memory *memory.Share
	// Wait, if set, is called once robots.txt has allowed the request. Its error cancels the request.
	Wait func(Result) error
}

// Result is filled in as far as the attempt got, even after an error.
type Result struct {
	// Sent is nil if the request could not be evaluated, which no retry will mend.
	Sent *web.Request
	// Cached says that http.cache has the response, so the host is not contacted.
	Cached     bool
	CrawlDelay time.Duration
	// Response is nil after an error. The caller may Release it.
	Response *web.Response
}

// Get makes one attempt at a request.
func (d *Downloader) Get(ctx context.Context, req *request.Request, opts Options) (r Result, err error) {
	if r.Sent, err = d.prepare(req, opts); err != nil {
		return r, err
	}
	if r.Cached = d.Cached(r.Sent); !r.Cached {
		r.CrawlDelay, err = d.Admit(ctx, r.Sent)
	}
	if err == nil && opts.Wait != nil {
		err = opts.Wait(r)
	}
	if err == nil {
		r.Sent.Memory = opts.Memory
		r.Response, err = d.Do(ctx, r.Sent)
		r.Sent.Memory = nil // Sent may outlive the attempt, as a probe
	}
	if err != nil {
		return r, err
	}
	// Links do not inherit the session's cookies, so that a new login reaches those already queued.
	r.Response.Jar = r.Response.Jar.Without(opts.Session.Jar)
	if _, needsBody := d.Program.SaveDir(req.Parser); needsBody {
		if err = fetch.ReadSpooled(r.Response, d.MaxBody(), opts.Memory); err != nil {
			d.Release(r.Response)
			r.Response = nil
		}
	}
	return r, err
}

func (d *Downloader) prepare(req *request.Request, opts Options) (*web.Request, error) {
	start := req.Start
	if opts.Untrusted {
		req = new(*req)
		req.Start = "" // Prepare trusts the origin of Start
	}
	sent, err := d.Requests.Prepare(req, time.Now(), opts.Run, opts.Session.Values)
	if err != nil {
		return nil, err
	}
	sent.Start, sent.Fresh = start, opts.Fresh
	if opts.NewSession {
		sent.Jar = sent.Jar.With(opts.Session.Jar)
	} else {
		sent.Jar = opts.Session.Jar.With(sent.Jar)
	}
	if opts.Spool {
		sent.SpoolDir, _ = d.Program.SaveDir(req.Parser)
	}
	return sent, nil
}

// Login runs the spec's login steps. A temporary status, such as 503, is a
// *fetch.Error, so that it is not taken for refused credentials.
func (d *Downloader) Login(ctx context.Context, run value.Run) (extract.Session, error) {
	if d.Replaying() {
		return d.Program.StandInSession(), nil
	}
	return d.Program.Login(ctx, run, func(ctx context.Context, req *web.Request) (*web.Response, error) {
		req.CacheKey = "" // a cached response would set no cookies
		resp, err := d.Do(ctx, req)
		if err != nil || !web.IsTemporary(resp.Status) {
			return resp, err
		}
		defer d.Release(resp)
		wait, _ := fetch.RetryAfter(resp.Header, time.Now())
		return nil, &fetch.Error{Kind: fetch.Broken, Wait: wait, Err: fmt.Errorf("%s answers with status %d", web.Host(resp.URL), resp.Status)}
	})
}
