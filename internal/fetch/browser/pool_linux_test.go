package browser

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/web"
)

func TestBrowsersShareOneChromiumAndNothingInIt(t *testing.T) {
	t.Parallel()
	a := newBrowser(t)
	b := a.pool.New(1, a.path)
	page := func(script string, onScript func(Request)) Job {
		job := scripted(nil)
		job.Fetch = func(_ context.Context, r Request) (*web.Response, error) {
			if strings.HasSuffix(r.URL, "a.js") {
				onScript(r)
			}
			return &web.Response{Status: 200, Header: http.Header{"Cache-Control": {"max-age=600"}}, Body: []byte(script)}, nil
		}
		return job
	}
	var first *process
	// The second page is rendered while the first is still open.
	secret := page(`localStorage.who = "a"; document.write("<hr>")`, func(Request) {
		first = a.running()
		resp, err := b.Render(t.Context(), page(`document.write("<hr>[" + document.cookie + "]")`, func(r Request) {
			if b.running() != first || r.Header.Get("Cookie") != "" {
				t.Errorf("the second browser has its own Chromium, or sent the cookie %q", r.Header.Get("Cookie"))
			}
		}))
		if err != nil || !strings.Contains(string(resp.Body), "<hr>[]") {
			t.Errorf("the second browser got %v, %v", resp, err)
		}
	})
	secret.Document.Jar = web.Jar{{Name: "who", Value: "a", Domain: "shop.test", Path: "/", HostOnly: true}}
	if _, err := a.Render(t.Context(), secret); err != nil {
		t.Fatal(err)
	}
	a.pool.idleLimit = time.Millisecond
	resp, err := b.Render(t.Context(), page(`document.write("<hr>" + localStorage.length)`, func(Request) {}))
	if err != nil || !strings.Contains(string(resp.Body), "<hr>0") {
		t.Errorf("a later page got %v, %v", resp, err)
	}
	select {
	case <-first.ctx.Done():
	case <-time.After(time.Minute):
		t.Error("Chromium did not end when it was idle")
	}
}
