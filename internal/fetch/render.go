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
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// savedOrigin is where the browser sees saved pages, so that it is never given
// a file URL and the rights that come with one.
const savedOrigin = "http://saved-pages.invalid"

func newBrowser(spec *schema.Spec) *browser.Browser {
	return browser.New(spec.HTTP.Browser.Tabs, func() (string, error) {
		path, err := spec.HTTP.Browser.Path.Get()
		if strings.ContainsAny(path, `/\`) {
			return specPath(spec, spec.HTTP.Browser.Path)
		}
		return cmp.Or(path, os.Getenv("CRAWLRUN_CHROMIUM")), err
	})
}

// render fetches the page as any other, and has the browser build it. What is
// not a good HTML page comes back as it is, for the rules to judge.
func (c *Client) render(ctx context.Context, req *web.Request) (*web.Response, error) {
	inMemory := *req
	inMemory.SpoolDir = ""
	doc, err := c.plain(ctx, &inMemory)
	if err != nil {
		return nil, err
	}
	if text, unreadable := web.Decode(doc, req.Encoding); unreadable == nil && isSuccess(doc.Status) && isHTML(doc) {
		if doc, err = c.build(ctx, req, doc, text.Encoding); err != nil {
			return nil, err
		}
	}
	return c.spoolWhole(req, doc)
}

func isHTML(doc *web.Response) bool {
	kind := doc.Header.Get("Content-Type")
	if kind == "" {
		kind = http.DetectContentType(doc.Body)
	}
	return strings.Contains(strings.ToLower(kind), "html")
}

func (c *Client) build(ctx context.Context, req *web.Request, doc *web.Response, encoding string) (*web.Response, error) {
	v := &visit{client: c, req: req, saved: isSaved(doc.URL)}
	shown := *doc
	shown.URL = v.toBrowser(doc.URL) + req.URL[len(web.WithoutFragment(req.URL)):]
	shown.Header = doc.Header.Clone()
	shown.Header.Set("Content-Type", "text/html; charset="+encoding)
	shown.Header.Del("Content-Disposition")
	shown.Jar = v.seeds(doc.URL).With(doc.Jar)
	built, err := c.browser.Render(ctx, browser.Page{
		Document: &shown, Render: req.Render, UserAgent: cmp.Or(req.Header.Get("User-Agent"), c.agents.next()[0]),
		Timeout: c.timeoutOf(req), MaxSize: c.maxBody, Fetch: v.fetch,
	})
	if err != nil {
		return nil, renderError(web.Host(doc.URL), c.maxBody, err)
	}
	built.URL = v.fromBrowser(web.WithoutFragment(built.URL))
	built.Jar = slices.DeleteFunc(built.Jar, func(k web.Cookie) bool { return v.isSpecCookie(web.Pair{Name: k.Name, Value: k.Value}) })
	return built, nil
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
	if v.saved && isSaved(abs) && !isSaved(r.URL) {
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
