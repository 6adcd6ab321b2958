package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"crawlrun/internal/web"
)

// Page is one page to build.
type Page struct {
	// Document is the page as it was fetched, with the cookies to begin from.
	Document  *web.Response
	Render    *web.Render
	UserAgent string
	// Timeout applies to loading, to each click, scroll and fill, and to wait_for.
	Timeout time.Duration
	MaxSize int64
	// Fetch makes one exchange, following no redirect. It is called concurrently.
	Fetch func(context.Context, Request) (*web.Response, error)
}

// Request is something that a page asks for.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// Navigation says that the answer will replace the page.
	Navigation bool
}

// tab is a page being built. Its context ends, with the cause, if that cannot go on.
type tab struct {
	Page
	abort context.CancelCauseFunc
	slots chan struct{}
	// awaited is WaitFor until it has been seen.
	awaited string

	mu sync.Mutex
	// shown is the response that the page last came from; nil until Document is served.
	shown        *web.Response
	pending      int
	lastActivity time.Time
	// acted is when a step last acted. The data that the page then asks its own
	// site for is owed: without it, content is missing.
	acted time.Time
	owed  int
	// trouble describes the last request that failed.
	trouble string
}

// Render returns the page once its steps are done and it has settled. An error
// of Fetch that leaves no page comes back as it is.
func (b *Browser) Render(ctx context.Context, p Page) (*web.Response, error) {
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	proc, err := b.process(ctx)
	if err != nil {
		return nil, err
	}
	life, abort := context.WithCancelCause(proc.ctx)
	defer abort(nil)
	defer context.AfterFunc(ctx, func() { abort(ctx.Err()) })()
	life, closeTab := chromedp.NewContext(life, chromedp.WithNewBrowserContext())
	defer closeTab()

	t := &tab{Page: p, abort: abort, slots: make(chan struct{}, maxRequests), awaited: p.Render.WaitFor}
	if err := t.open(life); err != nil {
		if ctx.Err() == nil {
			proc.stop() // a browser that cannot open a tab is of no more use
		}
		return nil, ErrCrashed
	}
	resp, err := t.build(life)
	switch {
	case err == nil:
		return resp, nil
	case proc.ctx.Err() != nil:
		return nil, ErrCrashed
	case life.Err() != nil:
		return nil, context.Cause(life)
	}
	return nil, err
}

// open cannot use a deadline, since a tab lives as long as the context that opened it.
func (t *tab) open(ctx context.Context) error {
	defer time.AfterFunc(startLimit, func() { t.abort(ErrCrashed) }).Stop()
	if err := chromedp.Listen(ctx, func(event any) { t.handle(ctx, event) }); err != nil {
		return err
	}
	_, intercept := chromedp.Call(ctx, fetch.Enable, fetch.EnableParams{})
	_, agent := chromedp.Call(ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: t.UserAgent})
	_, script := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: pageScript})
	_, downloads := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	setCookies(ctx, t.Document.Jar)
	return errors.Join(intercept, agent, script, downloads)
}

func (t *tab) build(ctx context.Context) (*web.Response, error) {
	if err := t.within(ctx, "loading the page", t.load); err != nil {
		return nil, err
	}
	for _, step := range t.Render.Steps {
		if err := t.step(ctx, step); err != nil {
			return nil, err
		}
	}
	if err := t.waitFor(ctx); err != nil {
		return nil, err
	}
	var resp *web.Response
	err := t.within(ctx, "reading the page", func(ctx context.Context) (err error) {
		resp, err = t.read(ctx)
		return err
	})
	return resp, err
}

// within gives one action the page's timeout.
func (t *tab) within(ctx context.Context, doing string, action func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	err := action(ctx)
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trouble != "" {
		doing += " (a request of the page failed: " + t.trouble + ")"
	}
	return fmt.Errorf("%w after %s %s", ErrTimeout, t.Timeout, doing)
}

func (t *tab) load(ctx context.Context) error {
	result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: t.Document.URL})
	if err != nil {
		return err
	}
	if result.ErrorText != "" {
		return fmt.Errorf("the browser would not show it: %s", result.ErrorText)
	}
	return t.settle(ctx)
}

func (t *tab) read(ctx context.Context) (*web.Response, error) {
	got, err := call[struct {
		URL  string `json:"url"`
		HTML string `json:"html"`
	}](ctx, "read", t.MaxSize)
	if err != nil {
		return nil, err
	}
	if int64(len(got.HTML)) > t.MaxSize {
		return nil, ErrTooLarge
	}
	if !web.Split(got.URL).IsHTTP() {
		return nil, errors.New("it went on to something that is not a web page")
	}
	jar, err := getCookies(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	return &web.Response{URL: got.URL, Status: t.shown.Status, Header: t.shown.Header, Body: []byte(got.HTML), Rendered: true, Jar: jar}, err
}
