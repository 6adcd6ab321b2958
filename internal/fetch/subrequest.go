package fetch

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
)

// savedOrigin is the origin under which the browser sees saved pages. A file: URL would let them read other files.
const savedOrigin = "http://saved-pages.invalid"

// browserFetcher makes the requests that one rendered page asks for.
type browserFetcher struct {
	client *Client
	req    *web.Request
	saved  bool
}

func (f *browserFetcher) toBrowser(abs string) string {
	p := web.Split(abs)
	if f.saved {
		return savedOrigin + p.Target
	}
	return web.Origin(abs) + p.Target
}

func (f *browserFetcher) fromBrowser(abs string) string {
	if f.saved && web.Origin(abs) == savedOrigin {
		return "file://" + abs[len(savedOrigin):]
	}
	return abs
}

// initialCookies puts the spec's cookies in a jar, so that the page's scripts can read them.
func (f *browserFetcher) initialCookies(abs string) web.Jar {
	if f.saved || !trusts(f.req, abs) {
		return nil
	}
	var jar web.Jar
	for _, p := range specCookies(f.req) {
		jar = append(jar, web.Cookie{Name: p.Name, Value: p.Value, Domain: web.Split(abs).Hostname(), Path: "/", HostOnly: true})
	}
	return jar
}

func (f *browserFetcher) isSpecCookie(p web.Pair) bool { return slices.Contains(specCookies(f.req), p) }

// fetch makes one request. The browser follows redirects itself, so each hop comes back here.
// robots.txt applies to navigation only, not to scripts and data.
func (f *browserFetcher) fetch(ctx context.Context, r browser.Request) (*web.Response, error) {
	abs := f.fromBrowser(r.URL)
	sub := &web.Request{URL: abs, Start: f.req.Start}
	if f.saved && web.IsSaved(abs) && !web.IsSaved(r.URL) {
		return f.client.readSaved(sub)
	}
	h := &hop{method: r.Method, url: abs, to: web.Split(abs), body: r.Body}
	if !h.to.IsHTTP() {
		return nil, fail(Refused, "bad request", "the page asks for a %q URL; only http and https are fetched", h.to.Scheme)
	}
	if r.Navigation {
		if _, err := f.client.admit(ctx, sub, abs); err != nil {
			return nil, err
		}
	}
	h.header = f.header(abs, r.Header)
	ctx, cancel := context.WithTimeout(ctx, f.client.timeoutOf(f.req))
	defer cancel()
	raw, err := f.client.network.send(ctx, h, sub.Start) //nolint:bodyclose // receive closes it
	if err != nil {
		return nil, err
	}
	resp := &web.Response{URL: abs, Status: raw.StatusCode, Header: raw.Header}
	return resp, f.client.receive(sub, resp, raw)
}

// header adds the spec's headers and cookies to the browser's, for a trusted origin. For any other it
// removes the spec's cookies, which a browser would send to every port of a host.
func (f *browserFetcher) header(abs string, asked http.Header) http.Header {
	header := http.Header{"Accept-Encoding": acceptEncoding}
	cookies := slices.DeleteFunc(splitCookies(asked.Get("Cookie")), f.isSpecCookie)
	if trusts(f.req, abs) {
		copyHeaders(header, f.req.Header)
		delete(header, "Content-Type")
		for _, p := range specCookies(f.req) {
			if !slices.ContainsFunc(cookies, func(sent web.Pair) bool { return sent.Name == p.Name }) {
				cookies = append(cookies, p)
			}
		}
	}
	language := header["Accept-Language"]
	if copyHeaders(header, asked); language != nil {
		header["Accept-Language"] = language
	}
	delete(header, "Cookie")
	if len(cookies) > 0 {
		header.Set("Cookie", joinCookies(cookies))
	}
	return header
}

func joinCookies(cookies []web.Pair) string {
	return strings.Join(xslices.Map(cookies, func(p web.Pair) string { return p.Name + "=" + p.Value }), "; ")
}
