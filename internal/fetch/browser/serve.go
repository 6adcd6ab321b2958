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

	"crawlrun/internal/web"
)

// maxRequests is how many requests one page may have open.
const maxRequests = 8

// unneeded is what adds nothing to a page's text, or never ends.
var unneeded = []network.ResourceType{
	network.ResourceTypeImage, network.ResourceTypeMedia, network.ResourceTypeFont, network.ResourceTypeTextTrack,
	network.ResourceTypeManifest, network.ResourceTypePrefetch, network.ResourceTypePing,
	network.ResourceTypeCSPViolationReport, network.ResourceTypeEventSource,
}

// handle runs on chromedp's reading loop, so it must not wait for the browser.
func (t *tab) handle(ctx context.Context, event any) {
	switch event := event.(type) {
	case *fetch.EventRequestPaused:
		go t.serve(ctx, event)
	case *page.EventJavascriptDialogOpening:
		go func() {
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}()
	case *inspector.EventTargetCrashed:
		t.abort(ErrCrashed)
	}
}

// serve ignores errors in replying, which only say that the page has moved on.
func (t *tab) serve(ctx context.Context, event *fetch.EventRequestPaused) {
	var resp *web.Response
	if !slices.Contains(unneeded, event.ResourceType) && event.Request.URL != web.Origin(event.Request.URL)+"/favicon.ico" {
		t.count(1)
		defer t.count(-1)
		resp = t.answer(ctx, event)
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

func (t *tab) count(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending, t.lastActivity = t.pending+change, time.Now()
}

// answer returns nil for a request that failed.
func (t *tab) answer(ctx context.Context, event *fetch.EventRequestPaused) *web.Response {
	r := requestOf(event)
	r.Navigation = event.ResourceType == network.ResourceTypeDocument && string(event.FrameID) == string(chromedp.FromContext(ctx).Target.TargetID)
	t.mu.Lock()
	first := r.Navigation && t.shown == nil
	if first {
		t.shown = t.Document
	}
	isData := event.ResourceType == network.ResourceTypeXHR || event.ResourceType == network.ResourceTypeFetch
	owed := time.Since(t.acted) < maxRestless && isData && web.Site(r.URL) == web.Site(t.Document.URL)
	if owed {
		t.owed++
	}
	t.mu.Unlock()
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
	t.note(r, owed, resp, err)
	if err != nil {
		return nil
	}
	return resp
}

// note ends the page when a failure would leave it short: half a list must not pass for the whole.
func (t *tab) note(r Request, owed bool, resp *web.Response, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if owed {
		t.owed--
	}
	switch {
	case err != nil:
		if t.trouble = err.Error(); r.Navigation || owed {
			t.abort(err)
		}
	case r.Navigation:
		t.shown = resp
	case resp.Status >= http.StatusBadRequest:
		t.trouble = fmt.Sprintf("%s answered with status %d", web.Host(r.URL), resp.Status)
		if owed && (resp.Status >= http.StatusInternalServerError || resp.Status == http.StatusTooManyRequests) {
			t.abort(fmt.Errorf("a request that a step caused failed: %s", t.trouble))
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
