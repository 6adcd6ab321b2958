package fetch

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/web"
)

// savedOrigin is where the browser sees saved pages, so that it is never given
// a file URL and the rights that come with one.
const savedOrigin = "http://saved-pages.invalid"

// visit makes the requests of one rendered page.
type visit struct {
	client *Client
	req    *web.Request
	saved  bool
}

func (v *visit) toBrowser(abs string) string {
	p := web.Split(abs)
	if v.saved {
		return savedOrigin + p.Target
	}
	return web.Origin(abs) + p.Target
}

func (v *visit) fromBrowser(abs string) string {
	if v.saved && web.Origin(abs) == savedOrigin {
		return "file://" + abs[len(savedOrigin):]
	}
	return abs
}

// seeds lets the page's scripts read the spec's cookies.
func (v *visit) seeds(abs string) web.Jar {
	if v.saved || !trusts(v.req, abs) {
		return nil
	}
	var jar web.Jar
	for _, p := range specCookies(v.req) {
		jar = append(jar, web.Cookie{Name: p.Name, Value: p.Value, Domain: web.Split(abs).Hostname(), Path: "/", HostOnly: true})
	}
	return jar
}

func (v *visit) isSpecCookie(p web.Pair) bool { return slices.Contains(specCookies(v.req), p) }

// fetch makes one exchange. The browser follows redirects itself, so each hop
// comes back here. Only a page that the tab goes to is subject to robots.txt.
func (v *visit) fetch(ctx context.Context, r browser.Request) (*web.Response, error) {
	abs := v.fromBrowser(r.URL)
	sub := &web.Request{URL: abs, Start: v.req.Start}
	if v.saved && web.IsSaved(abs) && !web.IsSaved(r.URL) {
		return v.client.readSaved(sub)
	}
	h := &hop{method: r.Method, url: abs, to: web.Split(abs), body: r.Body}
	if !h.to.IsHTTP() {
		return nil, fail(Refused, "bad request", "the page asks for a %q URL; only http and https are fetched", h.to.Scheme)
	}
	if r.Navigation {
		if _, err := v.client.admit(ctx, sub, abs); err != nil {
			return nil, err
		}
	}
	h.header = v.header(abs, r.Header)
	ctx, cancel := context.WithTimeout(ctx, v.client.timeoutOf(v.req))
	defer cancel()
	raw, err := v.client.network.send(ctx, h, sub.Start) //nolint:bodyclose // receive closes it
	if err != nil {
		return nil, err
	}
	resp := &web.Response{URL: abs, Status: raw.StatusCode, Header: raw.Header}
	return resp, v.client.receive(sub, resp, raw)
}

// header adds the spec's headers and cookies for a trusted origin. For any
// other it takes them out, since a browser's cookies pay no heed to ports.
func (v *visit) header(abs string, asked http.Header) http.Header {
	header := http.Header{"Accept-Encoding": acceptEncoding}
	cookies := slices.DeleteFunc(splitCookies(asked.Get("Cookie")), v.isSpecCookie)
	if trusts(v.req, abs) {
		copyHeaders(header, v.req.Header)
		delete(header, "Content-Type")
		for _, p := range specCookies(v.req) {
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
	pairs := make([]string, len(cookies))
	for i, p := range cookies {
		pairs[i] = p.Name + "=" + p.Value
	}
	return strings.Join(pairs, "; ")
}
