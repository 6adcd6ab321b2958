package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"crawlrun/internal/web"
)

// Job is one page to render.
type Job struct {
	// Document is the page as it was fetched, with the cookies to begin from.
	Document  *web.Response
	Render    *web.Render
	UserAgent string
	// Timeout applies to loading, to each click, scroll and fill, and to wait_for.
	Timeout time.Duration
	MaxSize int64
	// Fetch makes one request, and follows no redirect. It is called concurrently.
	Fetch func(context.Context, Request) (*web.Response, error)
	// IsPermanent reports whether an error of Fetch would come again at a retry.
	IsPermanent func(error) bool
}

// Request is something that a page asks for.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// Navigation says that the answer will replace the page.
	Navigation bool
}

// tab is a Job in progress. abort cancels its context, with the error that the job fails with.
type tab struct {
	Job
	abort context.CancelCauseFunc
	slots chan struct{}
	// waitSelector is WaitFor until that has matched, and then "".
	waitSelector string

	mu sync.Mutex
	// current is the response of the latest navigation. It is nil until Document is served.
	current      *web.Response
	pending      int
	lastActivity time.Time
	// required counts the open data requests to the page's own site that began soon after
	// lastAction, the last click, scroll or fill. If one fails, content is missing.
	required   int
	lastAction time.Time
	// lastFailure describes the last request that failed.
	lastFailure string
}

// Render returns the page once its steps are done and it has settled. If a navigation or a required
// request fails, it returns the error of Fetch unchanged.
func (b *Browser) Render(ctx context.Context, p Job) (*web.Response, error) {
	done, err := b.awaitTab(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	proc, err := b.process(ctx)
	if err != nil {
		return nil, err
	}
	defer b.pool.put(proc)
	lifetime, abort := context.WithCancelCause(proc.ctx)
	defer abort(nil)
	defer context.AfterFunc(ctx, func() { abort(ctx.Err()) })()
	lifetime, closeTab := chromedp.NewContext(lifetime, chromedp.WithNewBrowserContext())
	defer closeTab()

	t := &tab{Job: p, abort: abort, slots: make(chan struct{}, maxRequests), waitSelector: p.Render.WaitFor}
	if err := t.open(lifetime); err != nil {
		if ctx.Err() == nil {
			proc.stop() // a browser that cannot open a tab is of no more use
		}
		return nil, ErrCrashed
	}
	resp, err := t.build(lifetime)
	switch {
	case err == nil:
		return resp, nil
	case proc.ctx.Err() != nil:
		return nil, ErrCrashed
	case lifetime.Err() != nil:
		return nil, context.Cause(lifetime)
	}
	return nil, err
}

// open uses a timer, not a deadline on ctx, because chromedp closes a tab when the context that opened it ends.
func (t *tab) open(ctx context.Context) error {
	defer time.AfterFunc(startTimeout, func() { t.abort(ErrCrashed) }).Stop()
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
	if err := t.withTimeout(ctx, "loading the page", t.load); err != nil {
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
	err := t.withTimeout(ctx, "reading the page", func(ctx context.Context) (err error) {
		resp, err = t.read(ctx)
		return err
	})
	return resp, err
}

// withTimeout runs action under the job's Timeout. doing describes the action in the error.
func (t *tab) withTimeout(ctx context.Context, doing string, action func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	err := action(ctx)
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lastFailure != "" {
		doing += " (a request of the page failed: " + t.lastFailure + ")"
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
	return &web.Response{URL: got.URL, Status: t.current.Status, Header: t.current.Header, Body: []byte(got.HTML), Rendered: true, Jar: jar}, err
}

// setCookies sets them one at a time, so that one which Chromium refuses does not take the rest with it.
func setCookies(ctx context.Context, jar web.Jar) {
	for _, c := range jar {
		param := network.SetCookieParams{Name: c.Name, Value: c.Value, Path: c.Path, Domain: "." + c.Domain, Secure: &c.Secure}
		if c.HostOnly {
			scheme, host := "http://", c.Domain
			if c.Secure {
				scheme = "https://"
			}
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			param.Domain, param.URL = "", scheme+host+"/"
		}
		if !c.Expires.IsZero() {
			param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
		}
		_, _ = chromedp.Call(ctx, network.SetCookie, param)
	}
}

func getCookies(ctx context.Context) (web.Jar, error) {
	result, err := chromedp.CallBrowser(ctx, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: chromedp.FromContext(ctx).BrowserContextID})
	var jar web.Jar
	for _, c := range result.Cookies {
		domain, shared := strings.CutPrefix(c.Domain, ".")
		cookie := web.Cookie{Name: c.Name, Value: c.Value, Domain: strings.Trim(domain, "[]"), Path: c.Path, HostOnly: !shared, Secure: c.Secure}
		if !c.Session {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		jar = append(jar, cookie)
	}
	return web.Jar{}.With(jar), err
}
