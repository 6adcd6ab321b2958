package trial

import (
	"context"
	"net/http"
	"slices"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/request"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Fetcher makes a Trial's requests, one at a time and with no retry. It keeps to
// robots.txt and the spec's pace, and neither reads nor fills http.cache.
type Fetcher struct {
	trial    *Trial
	version  string
	client   *fetch.Client
	loggedIn bool
	refused  error
	// next is when the next request may be made.
	next time.Time
}

// Fetcher needs nothing, not even the proxy's setting, until it is used.
func (t *Trial) Fetcher(version string) *Fetcher { return &Fetcher{trial: t, version: version} }

// Close ends the browser and the connections.
func (f *Fetcher) Close() {
	if f.client != nil {
		f.client.Close()
	}
}

// Get makes a request, after the login if the spec has one. The cookies that
// it meets become secrets of the spec.
func (f *Fetcher) Get(ctx context.Context, req *request.Request) (*web.Response, error) {
	t := f.trial
	if err := f.open(ctx, web.Split(req.Target()).IsHTTP()); err != nil {
		return nil, err
	}
	wire, err := t.Requests.Prepare(t.distrusted(req), time.Now(), t.run, t.Session.Values)
	if err != nil {
		return nil, err
	}
	wire.Start, wire.Jar = req.Start, t.Session.Jar.With(wire.Jar)
	crawlDelay, err := f.client.Admit(ctx, wire)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(time.Until(f.next)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	f.next = time.Now().Add(max(crawlDelay, gap(t.Spec.HTTP)))
	resp, err := f.client.Do(ctx, wire)
	if err != nil {
		return nil, err
	}
	t.hideCookies(wire, resp)
	return resp, nil
}

func (t *Trial) hideCookies(wire *web.Request, resp *web.Response) {
	met := extract.Session{Jar: slices.Clone(resp.Jar)}
	for _, cookie := range (&http.Request{Header: wire.Header}).Cookies() {
		met.Jar = append(met.Jar, web.Cookie{Value: cookie.Value})
	}
	for _, cookie := range wire.SpecCookies {
		met.Jar = append(met.Jar, web.Cookie{Value: cookie.Value})
	}
	for _, secret := range met.Secrets() {
		t.Spec.Secrets().Add(secret)
	}
}

// open makes the client and logs in. A login that failed is not repeated, since that can lock an account.
func (f *Fetcher) open(ctx context.Context, online bool) (err error) {
	t := f.trial
	if f.client == nil {
		if f.client, err = fetch.New(t.Spec, fetch.Options{Version: f.version, NoCache: true}); err != nil {
			return err
		}
	}
	if online && t.Spec.Login != nil && !f.loggedIn {
		f.loggedIn = true
		t.Session, f.refused = t.Program.Login(ctx, t.run, f.client.Do)
	}
	return f.refused
}

// distrusted keeps the spec's headers and cookies from a host that is only
// named on the command line or in a test. A crawl would not send them there.
func (t *Trial) distrusted(req *request.Request) *request.Request {
	if t.Starts.VariedHosts() || !web.Split(req.Target()).IsHTTP() || web.Origin(req.Start) != web.Origin(req.Target()) {
		return req
	}
	stranger := *req
	stranger.Start = ""
	return &stranger
}

func gap(limits schema.HTTP) time.Duration {
	if limits.Rate.Count == 0 {
		return limits.Delay.Min
	}
	return max(limits.Delay.Min, time.Duration(float64(limits.Rate.Per)/limits.Rate.Count))
}
