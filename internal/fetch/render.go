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

func newBrowser(spec *schema.Spec) *browser.Browser {
	return browser.New(spec.HTTP.Browser.Tabs, func() (string, error) {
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
	if text, unreadable := web.Decode(doc, req.Encoding); unreadable == nil && isSuccess(doc.Status) && isHTML(doc) {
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
		Timeout: c.timeoutOf(req), MaxSize: c.maxBody, Fetch: f.fetch,
	})
	if err != nil {
		return nil, renderError(web.Host(doc.URL), c.maxBody, err)
	}
	built.URL = f.fromBrowser(web.WithoutFragment(built.URL))
	built.Jar = slices.DeleteFunc(built.Jar, func(k web.Cookie) bool { return f.isSpecCookie(web.Pair{Name: k.Name, Value: k.Value}) })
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
