package dashboard

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

func newWatcher() *watcher {
	return &watcher{plan: &crawl.Plan{Spec: &schema.Spec{Globals: &eval.Globals{}}}}
}

func TestAddressIsLoopbackUnlessNamed(t *testing.T) {
	for text, want := range map[string]Address{
		"9100": "127.0.0.1:9100", ":9100": "127.0.0.1:9100", "0.0.0.0:9100": "0.0.0.0:9100", "[::1]:0": "[::1]:0", "localhost:80": "localhost:80",
		"": "", ":": "", "localhost": "", "70000": "", "-1": "", "::1": "", "http://localhost:9100": "",
	} {
		var got Address
		if err := got.Set(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		local              bool
		method, host, path string
		want               int
	}{
		{true, "GET", "127.0.0.1:9100", "/assets/page.css", 200},
		{true, "HEAD", "LocalHost", "/assets/page.css", 200},
		{true, "GET", "[::1]:8000", "/assets/refresh.js", 200},
		{true, "GET", "site.example:9100", "/", 403},
		{true, "GET", "localhost.site.example", "/metrics", 403},
		{true, "GET", "127.0.0.1.site.example", "/healthz", 403},
		{true, "GET", "", "/", 403},
		{false, "GET", "site.example:9100", "/assets/page.css", 200},
		{true, "POST", "localhost", "/", 405},
		{true, "DELETE", "localhost", "/metrics", 405},
		{true, "GET", "localhost", "/assets/", 404},
	} {
		r, w := httptest.NewRequest(c.method, c.path, http.NoBody), httptest.NewRecorder()
		r.Host = c.host
		guard(routes(newWatcher(), nil), c.local).ServeHTTP(w, r)
		if w.Code != c.want || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%+v: got %d, with headers %v", c, w.Code, w.Header())
		}
	}
}

var began = time.Date(2030, 3, 4, 5, 0, 0, 0, time.UTC)

func sampleAt(run string, tick int, pages, failed int64) store.Snapshot {
	return store.Snapshot{
		Now: began.Add(time.Duration(tick) * sampleEvery), Run: store.Run{ID: run, Open: true},
		Counts: map[string]int64{runstate.Pages: pages}, Failed: []store.FailureCount{{Count: failed}},
	}
}

func TestHistoryOfDaysIsBoundedAndLosesNoPage(t *testing.T) {
	const ticks = int(3 * 24 * time.Hour / sampleEvery)
	random := rand.New(rand.NewPCG(1, 2))
	var h history
	var pages int64
	h.add(sampleAt("a", 0, 0, 0))
	for tick := 1; tick <= ticks; tick++ {
		pages += random.Int64N(100)
		h.add(sampleAt("a", tick, pages, 0))
	}
	whole, recent := h.points(false), h.points(true)
	if n := len(whole); n < maxPoints/2 || n > maxPoints+1 || whole[0].at != began || whole[n-1].pages != pages {
		t.Errorf("%d points, from %v to %v; want all %d pages since %v", n, whole[0], whole[n-1], pages, began)
	}
	if span := recent[len(recent)-1].at.Sub(recent[0].at); span != recentSpan {
		t.Errorf("the recent points span %v", span)
	}
}

func TestHistoryAcrossRetriesAndRuns(t *testing.T) {
	var h history
	for tick, failed := range []int64{5, 8, 0, 1} {
		h.add(sampleAt("a", tick, 100+int64(tick)*10, failed))
	}
	over := sampleAt("a", 9, 130, 1)
	over.Run.Open = false
	h.add(over)
	drawn := plots(h.points(false))
	if got := drawn[0].Series[0]; got.Path != "M0 16.7V16.7H333.3V16.7H666.7V16.7H1000.0" || drawn[0].Y[0] != "6" {
		t.Errorf("5 pages a second are drawn as %v, under %v", got, drawn[0].Y)
	}
	if got := drawn[1].Series[1].rates; !slices.Equal(got, []float64{90, 0, 30}) {
		t.Errorf("failures a minute: %v", got)
	}
	if h.add(sampleAt("b", 10, 0, 0)); len(h.points(false)) != 1 {
		t.Errorf("a new run begins with %v", h.points(false))
	}
}

func TestReasonLabelsAreBoundedAndSteady(t *testing.T) {
	m := newWatcher()
	var counts []runstate.Count
	for i := range 1000 {
		counts = append(counts, runstate.Count{Reason: fmt.Sprint(i, "\xff", strings.Repeat("é", 500)), N: 1})
	}
	for range 2 {
		got := m.byLabel("retries", counts)
		first := `0\xff` + strings.Repeat("é", maxReasonRunes-5) + "…"
		if len(got) != maxReasons+1 || got[otherReason] != 1000-maxReasons || got[first] != 1 {
			t.Errorf("labels: %v", got)
		}
		slices.Reverse(counts)
	}
}
