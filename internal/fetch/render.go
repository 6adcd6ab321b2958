package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/secret"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

func newBrowser(pool *browser.Pool, spec *schema.Spec) *browser.Browser {
	return pool.New(spec.HTTP.Browser.Tabs, func() (string, error) {
		path, err := spec.HTTP.Browser.Path.Get()
		if strings.ContainsAny(path, `/\`) {
			return specPath(spec, spec.HTTP.Browser.Path)
		}
		return cmp.Or(path, os.Getenv("CRAWLRUN_CHROMIUM")), err
	})
}

// render fetches the document as usual, then runs it in the browser. A response that is not a 2xx HTML
// page is returned unrendered, for the spec's rules to judge.
func (c *Client) render(ctx context.Context, req *web.Request) (*web.Response, error) {
	inMemory := *req
	inMemory.SpoolDir = ""
	doc, err := c.fetchPlain(ctx, &inMemory)
	if err != nil {
		return nil, err
	}
	if text, unreadable := web.Decode(doc, req.Encoding); unreadable == nil && web.IsSuccess(doc.Status) && isHTML(doc) {
		if doc, err = c.renderDocument(ctx, req, doc, text.Encoding); err != nil {
			return nil, err
		}
	}
	return c.spoolFromMemory(req, doc)
}

func isHTML(doc *web.Response) bool {
	kind := doc.Header.Get("Content-Type")
	if kind == "" {
		kind = http.DetectContentType(doc.Body)
	}
	return strings.Contains(strings.ToLower(kind), "html")
}

func (c *Client) renderDocument(ctx context.Context, req *web.Request, doc *web.Response, encoding string) (*web.Response, error) {
	f := &browserFetcher{client: c, req: req, saved: web.IsSaved(doc.URL)}
	initial := *doc
	initial.URL = f.toBrowser(doc.URL) + req.URL[len(web.WithoutFragment(req.URL)):]
	initial.Header = doc.Header.Clone()
	initial.Header.Set("Content-Type", "text/html; charset="+encoding)
	initial.Header.Del("Content-Disposition")
	initial.Jar = f.initialCookies(doc.URL).With(doc.Jar)
	built, err := c.browser.Render(ctx, browser.Job{
		Document: &initial, Render: req.Render, UserAgent: cmp.Or(req.Header.Get("User-Agent"), c.agents.next()[0]),
		Timeout: c.timeoutOf(req), MaxSize: c.maxBody, Fetch: f.fetch, IsPermanent: isRefused,
	})
	if err != nil {
		return nil, renderError(web.Host(doc.URL), c.maxBody, err)
	}
	built.URL = f.fromBrowser(web.WithoutFragment(built.URL))
	built.Jar = slices.DeleteFunc(built.Jar, func(k web.Cookie) bool { return f.isSpecCookie(web.Pair{Name: k.Name, Value: k.Value}) })
	return built, nil
}

func isRefused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == Refused
}

func renderError(host string, maxBody int64, err error) error {
	switch e, ok := errors.AsType[*Error](err); {
	case ok:
		return e
	case errors.Is(err, browser.ErrCannotStart):
		return fail(Fatal, "no Chromium", "%w", err)
	case errors.Is(err, browser.ErrBadSelector):
		return fail(Refused, "bad selector", "%w", err)
	case errors.Is(err, browser.ErrTooLarge):
		return tooLarge(host, maxBody)
	case errors.Is(err, browser.ErrTimeout):
		return fail(Broken, "render timeout", "rendering a page of %s: %w", host, err)
	case errors.Is(err, browser.ErrCrashed):
		return fail(Broken, "browser crash", "rendering a page of %s: %w", host, err)
	}
	return fail(Broken, "render failed", "rendering a page of %s: %w", host, err)
}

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
	if referer := header.Get("Referer"); referer != "" && referer != f.req.Header.Get("Referer") {
		header.Set("Referer", f.client.secrets.Referer(referer))
		if secret.HoldsAny(referer, f.req.Secrets) {
			header.Set("Referer", web.Origin(referer)+"/")
		}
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
