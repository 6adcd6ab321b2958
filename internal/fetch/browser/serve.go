package browser

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"crawlrun/internal/panics"
	"crawlrun/internal/web"
)

// maxRequests is how many requests one page may have open.
const maxRequests = 8

// blockedTypes are the resources that add nothing to a page's text, or that never finish loading.
var blockedTypes = []network.ResourceType{
	network.ResourceTypeImage, network.ResourceTypeMedia, network.ResourceTypeFont, network.ResourceTypeTextTrack,
	network.ResourceTypeManifest, network.ResourceTypePrefetch, network.ResourceTypePing,
	network.ResourceTypeCSPViolationReport, network.ResourceTypeEventSource,
}

// handle runs on chromedp's reading loop, so it must not wait for the browser.
func (t *tab) handle(ctx context.Context, event any) {
	switch event := event.(type) {
	case *fetch.EventRequestPaused:
		t.spawn(func() { t.serve(ctx, event) })
	case *page.EventJavascriptDialogOpening:
		t.spawn(func() {
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		})
	case *inspector.EventTargetCrashed:
		t.abort(ErrCrashed)
	}
}

// spawn does work in a goroutine of its own, in which a panic ends only this page.
func (t *tab) spawn(work func()) {
	go func() {
		if err := panics.Catch(func() error { work(); return nil }); err != nil {
			t.abort(err)
		}
	}()
}

// serve answers an intercepted request. It ignores errors in replying, which mean that the page has
// navigated away.
func (t *tab) serve(ctx context.Context, event *fetch.EventRequestPaused) {
	var resp *web.Response
	if !slices.Contains(blockedTypes, event.ResourceType) && event.Request.URL != web.Origin(event.Request.URL)+"/favicon.ico" {
		t.addPending(1)
		defer t.addPending(-1)
		resp = t.respond(ctx, event)
	}
	if resp == nil {
		_, _ = chromedp.Call(ctx, fetch.FailRequest, fetch.FailRequestParams{RequestID: event.RequestID, ErrorReason: network.ErrorReasonFailed})
		return
	}
	// Chromium wants a phrase for any code that it does not know.
	reply := fetch.FulfillRequestParams{RequestID: event.RequestID, ResponseCode: int64(resp.Status), ResponsePhrase: "-", Body: resp.Body}
	for name, values := range resp.Header {
		if name == "Content-Encoding" || name == "Content-Length" || name == "Set-Cookie" && resp == t.Document {
			continue
		}
		for _, value := range values {
			reply.BinaryResponseHeaders = append(reply.BinaryResponseHeaders, name+": "+value+"\x00"...)
		}
	}
	_, _ = chromedp.Call(ctx, fetch.FulfillRequest, reply)
}

func (t *tab) addPending(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending, t.lastActivity = t.pending+change, time.Now()
}

// respond fetches what the page asked for. It returns nil if that failed.
func (t *tab) respond(ctx context.Context, event *fetch.EventRequestPaused) *web.Response {
	r := requestOf(event)
	r.Navigation = event.ResourceType == network.ResourceTypeDocument && string(event.FrameID) == string(chromedp.FromContext(ctx).Target.TargetID)
	need, first := t.recordRequest(r, event.ResourceType)
	if first {
		return t.Document
	}
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-ctx.Done():
		return nil
	}
	resp, err := t.Fetch(ctx, r)
	t.recordResult(r, need, resp, err)
	if err != nil {
		return nil
	}
	return resp
}

// necessity says what a page lacks if a request fails.
type necessity int

const (
	optional necessity = iota
	// forLoading is a script or data of the page's own site, before any step. Unlike forStep it is not
	// waited for without end, since it may be a long poll.
	forLoading
	forStep
)

// recordRequest says how much the page needs a request, and whether it is the one for Document.
func (t *tab) recordRequest(r Request, kind network.ResourceType) (need necessity, first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	first = r.Navigation && t.current == nil
	if first {
		t.current = t.Document
	}
	isData := kind == network.ResourceTypeXHR || kind == network.ResourceTypeFetch
	switch {
	case web.Site(r.URL) != web.Site(t.Document.URL):
	case isData && time.Since(t.lastAction) < maxAnimation:
		need = forStep
		t.required++
	case t.lastAction.IsZero() && (isData || kind == network.ResourceTypeScript):
		need = forLoading
	}
	return need, first
}

// recordResult aborts the job if a navigation or a required request failed, so that a partial list is
// never taken for the whole.
func (t *tab) recordResult(r Request, need necessity, resp *web.Response, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if need == forStep {
		t.required--
	}
	switch {
	case err != nil:
		if t.lastFailure = err.Error(); r.Navigation || need == forStep || need == forLoading && !t.IsPermanent(err) {
			t.abort(err)
		}
	case r.Navigation:
		t.current = resp
	case resp.Status >= http.StatusBadRequest:
		t.lastFailure = fmt.Sprintf("%s answered with status %d", web.Host(r.URL), resp.Status)
		if !web.IsTemporary(resp.Status) {
			return
		}
		switch need {
		case forStep:
			t.abort(fmt.Errorf("a request that a step caused failed: %s", t.lastFailure))
		case forLoading:
			t.abort(fmt.Errorf("a request for its data or scripts failed: %s", t.lastFailure))
		case optional:
		}
	}
}

func requestOf(event *fetch.EventRequestPaused) Request {
	r := Request{Method: event.Request.Method, URL: event.Request.URL, Header: http.Header{}}
	for name, value := range event.Request.Headers {
		r.Header.Set(name, fmt.Sprint(value))
	}
	for _, entry := range event.Request.PostDataEntries {
		r.Body = append(r.Body, entry.Bytes...)
	}
	return r
}
