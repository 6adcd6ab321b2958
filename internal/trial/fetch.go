package trial

import (
	"context"
	"net/http"
	"slices"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/download"
	"crawlrun/internal/fetch"
	"crawlrun/internal/request"
	"crawlrun/internal/web"
)

// Fetcher makes a Trial's requests, one at a time and with no retry. It obeys
// robots.txt and the spec's rate, and neither reads nor fills http.cache.
type Fetcher struct {
	trial      *Trial
	version    string
	downloader *download.Downloader
	loggedIn   bool
	loginErr   error
	// next is when the next request may be made.
	next time.Time
}

// Fetcher reads no setting until its first request, so saved pages need no proxy or password.
func (t *Trial) Fetcher(version string) *Fetcher { return &Fetcher{trial: t, version: version} }

// Close ends the browser and the connections.
func (f *Fetcher) Close() {
	if f.downloader != nil {
		f.downloader.Close()
	}
}

// Get makes a request, after the login if the spec has one. The cookies that
// are sent or received, and any signature, become secrets of the spec.
func (f *Fetcher) Get(ctx context.Context, req *request.Request) (*web.Response, error) {
	t, online := f.trial, web.Split(req.Target()).IsHTTP()
	if err := f.open(ctx, online); err != nil {
		return nil, err
	}
	got, err := f.downloader.Get(ctx, req, download.Options{
		Run: t.run, Session: t.Session,
		// A crawl would not trust a host that only the command line or a test names.
		Untrusted: online && !t.Starts.VariedHosts() && web.Origin(req.Start) == web.Origin(req.Target()),
		Wait: func(r download.Result) error {
			select {
			case <-time.After(time.Until(f.next)):
				f.next = time.Now().Add(max(r.CrawlDelay, t.Limits().Gap))
			case <-ctx.Done():
			}
			return ctx.Err()
		},
	})
	if got.Sent != nil {
		for _, signature := range got.Sent.Secrets {
			t.Spec.Secrets().Add(signature)
		}
	}
	if err == nil {
		t.redactCookies(got)
	}
	return got.Response, err
}

func (t *Trial) redactCookies(got download.Result) {
	seen := extract.Session{Jar: slices.Clone(got.Response.Jar)}
	for _, cookie := range (&http.Request{Header: got.Sent.Header}).Cookies() {
		seen.Jar = append(seen.Jar, web.Cookie{Value: cookie.Value})
	}
	for _, cookie := range got.Sent.SpecCookies {
		seen.Jar = append(seen.Jar, web.Cookie{Value: cookie.Value})
	}
	for _, secret := range seen.Secrets() {
		t.Spec.Secrets().Add(secret)
	}
}

// open makes the client and logs in. A login that failed is not repeated, since that can lock an account.
func (f *Fetcher) open(ctx context.Context, online bool) error {
	t := f.trial
	if f.downloader == nil {
		client, err := fetch.New(t.Spec, fetch.Options{Version: f.version, NoCache: true})
		if err != nil {
			return err
		}
		f.downloader = &download.Downloader{Client: client, Requests: t.Requests, Program: t.Program}
	}
	if online && t.Spec.Login != nil && !f.loggedIn {
		f.loggedIn = true
		t.Session, f.loginErr = f.downloader.Login(ctx, t.run)
	}
	return f.loginErr
}
