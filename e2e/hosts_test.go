package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// runThree crawls with three processes that share a Redis, and returns the rows.
func (p *project) runThree() []string {
	p.t.Helper()
	p.setenv("CRAWLRUN_REDIS", testserver.Redis(p.t).URL())
	var workers []*proc
	for range 2 {
		workers = append(workers, p.start("run", "spec.yaml", "--role", "worker").awaitLog("waiting for a coordinator"))
	}
	rows := lines(p.run(0, "run", "spec.yaml").stdout.String())
	for _, worker := range workers {
		worker.exits(0)
	}
	return rows
}

// Only the lower bound on the time is asserted, which no busy machine can break.
func TestRateHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 120})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.edit("http:\n", "http:\n  rate: 40/s\n")
	began := time.Now()
	sameRows(t, p.runThree(), answers(t, site))
	if took := time.Since(began); took < 3*time.Second {
		t.Errorf("126 pages at 40 a second took only %v", took)
	}
}

func TestPerHostHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 100, Latency: 30 * time.Millisecond})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.edit("per_host: ${{ vars.concurrency }}", "per_host: 4")
	sameRows(t, p.runThree(), answers(t, site))
	if peak := site.Stats().PeakInFlight; peak > 4 {
		t.Errorf("%d requests were open at once", peak)
	}
}

func TestThrottlingHostIsSlowed(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 400, Rate: 50})
		crawl := use(newProject(t, base, testsite.ShelvesSpec)).run(0, "run", "spec.yaml")
		sameRows(t, lines(crawl.stdout.String()), answers(t, site))
		if stats := site.Stats(); stats.Throttled*10 >= stats.Requests {
			t.Errorf("%d of %d requests drew a 429", stats.Throttled, stats.Requests)
		}
	})
}

// arrivals records when requests other than for robots.txt came.
type arrivals struct {
	mu    sync.Mutex
	times []time.Time
}

func (a *arrivals) note() (n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.times = append(a.times, time.Now())
	return len(a.times)
}

func (a *arrivals) between(first, last int) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.times[last].Sub(a.times[first])
}

func TestRetryAfterPausesTheHostForEveryWorker(t *testing.T) {
	t.Parallel()
	var came arrivals
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if came.note() == 1 {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		heading(w, r.URL.Path)
	})
	equal(t, "rows", len(newProject(t, site.base, headingSpec+"http: {per_host: 1}\n").runThree()), 3)
	if gap := came.between(0, 1); gap < 2*time.Second {
		t.Errorf("the next request came after %v", gap)
	}
}

func TestRobotsThatIsUnavailableAndThenHasACrawlDelay(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var asked atomic.Int32
		var came arrivals
		base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path != "/robots.txt":
				came.note()
				heading(w, fmt.Sprint(asked.Load() > 1))
			case asked.Add(1) == 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				fmt.Fprint(w, "\ufeffUser-agent: *\nCrawl-delay: 1\nDisallow: /4\n")
			}
		}))
		p := use(newProject(t, base, headingSpec+"retry: {retries: 0}\n"))
		p.edit("1..3", "1..4")
		p.run(3, "run", "spec.yaml", "-o", "out.csv").says("1 request: robots.txt")
		sameRows(t, p.firstColumn("out.csv"), []string{"true", "true", "true"})
		if span := came.between(0, 2); span < time.Second {
			t.Errorf("three requests came within %v", span)
		}
	})
}

// The slow host answers only once all the healthy ones are done, so the crawl
// ends only if it holds none of them up.
func TestDeadAndSlowHostsHoldUpNoOther(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		const healthy, each, slowPages = 48, 5, 300
		var served atomic.Int32
		othersDone := make(chan struct{})
		var urls strings.Builder
		add := func(base string, n int) {
			for i := range n {
				fmt.Fprintf(&urls, "%s/%d\n", base, i)
			}
		}
		add(fmt.Sprintf("http://127.0.0.1:%d", testserver.FreePort(t)), 100)
		add(pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
			select {
			case <-othersDone:
			case <-t.Context().Done():
			}
			heading(w, "slow")
		}).base, slowPages)
		for range healthy {
			add(pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
				if served.Add(1) == healthy*each {
					close(othersDone)
				}
				heading(w, "quick")
			}).base, each)
		}
		p := use(newProject(t, "", `
start: [{file: urls.txt}]
queue: {refill: 200, refill_below: 100}
retry: {retries: 0}
parsers: {page: {items: {page: {fields: {heading: h1}}}}}
`))
		p.write("urls.txt", urls.String())
		crawl := p.run(3, "run", "spec.yaml").says("100 failures")
		equal(t, "rows", len(lines(crawl.stdout.String())), healthy*each+slowPages)
	})
}

func TestHostOutageBurnsNoRetries(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := testsite.New(testsite.Options{Books: 300, Latency: 5 * time.Millisecond})
		var down atomic.Bool
		var served atomic.Int32
		base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if served.Add(1) == 100 {
				down.Store(true)
			}
			if down.Load() {
				panic(http.ErrAbortHandler)
			}
			site.ServeHTTP(w, r)
		}))
		p := use(newProject(t, base, testsite.ShelvesSpec+"retry: {retries: 1, backoff: 1ms}\n"))
		crawl := p.start("run", "spec.yaml").awaitLog("the host is down")
		crawl.await("the status", func() bool { return strings.Contains(fmt.Sprint(p.status().Waiting), "down for") })
		time.Sleep(time.Second)
		down.Store(false)
		sameRows(t, lines(crawl.exits(0).stdout.String()), answers(t, site))
	})
}

func TestCacheReplaysACrawlWithTheSiteGone(t *testing.T) {
	t.Parallel()
	site := testsite.New(testsite.Options{Books: 40, Faults: true})
	server := httptest.NewServer(site)
	p := newProject(t, server.URL, testsite.ShelvesSpec)
	p.edit("http:\n", "http:\n  cache: pages\n")
	p.run(0, "run", "spec.yaml")
	server.Close()
	// At this rate a crawl that was paced would take an hour.
	p.edit("http:\n", "http:\n  rate: 1/m\n")
	sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), answers(t, site))
}

func TestSitemapsKeepToCrawlDelay(t *testing.T) {
	t.Parallel()
	var came arrivals
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nCrawl-delay: 0.5\n")
			return
		}
		switch came.note() {
		case 1:
			fmt.Fprintf(w, "<sitemapindex><sitemap><loc>http://%s/part.xml</loc></sitemap></sitemapindex>", r.Host)
		case 2:
			fmt.Fprintf(w, "<urlset><url><loc>http://%s/page</loc></url></urlset>", r.Host)
		default:
			heading(w, "found")
		}
	}))
	newProject(t, base, `
start: [{sitemap: BASE/index.xml}]
parsers: {page: {items: {page: {fields: {heading: h1}}}}}
`).run(0, "run", "spec.yaml").prints("found")
	if span := came.between(0, 2); span < time.Second {
		t.Errorf("two sitemaps and a page came within %v", span)
	}
}

func TestOutageBehindAFrontServerBurnsNoRetries(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var served atomic.Int32
		var mended atomic.Bool
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			if served.Add(1) > 20 && !mended.Load() {
				w.WriteHeader(522)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+"retry: {retries: 1, backoff: 2s}\nrules: [{when: status > 500, then: retry}]\n"))
		p.edit("1..3", "1..60")
		crawl := p.start("run", "spec.yaml").awaitLog("the host is down")
		mended.Store(true)
		equal(t, "rows", len(lines(crawl.exits(0).stdout.String())), 60)
	})
}

func TestRunOfBrokenPagesIsNoOutage(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path != "/1" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec+"retry: {retries: 0}\n")
	p.edit("1..3", "1..20")
	p.run(3, "run", "spec.yaml").says("19 requests: status 500")
}

// Were the host slowed or waited for without end, these crawls would take an hour.
func TestHostThatGivesEveryPageA503(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusServiceUnavailable) })
	p := newProject(t, site.base, headingSpec+"http: {max_outage: 1s}\n")
	p.edit("1..3", "1..400")
	p.run(3, "run", "spec.yaml").says("host is down", "status 503")
	p.edit("http: {max_outage: 1s}", "rules: [{when: status == 503, then: skip}]")
	p.run(0, "run", "spec.yaml").says("status == 503 (400)")
}

func TestRetryAfterHoldsBackPrefetchedRequests(t *testing.T) {
	t.Parallel()
	var came arrivals
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if came.note() == 3 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec+"http: {concurrency: 1}\nqueue: {prefetch: 8}\n")
	p.edit("1..3", "1..8")
	p.run(0, "run", "spec.yaml")
	if gap := came.between(2, 3); gap < 800*time.Millisecond {
		t.Errorf("the next request came after %v", gap)
	}
}

func TestRedirectsCountAgainstTheRate(t *testing.T) {
	t.Parallel()
	var came arrivals
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		if came.note(); visit < 5 {
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
			return
		}
		heading(w, r.URL.Path)
	})
	newProject(t, site.base, headingSpec+"http: {rate: 5/s, per_host: 1}\n").run(0, "run", "spec.yaml")
	if span := came.between(0, 10); span < 2*time.Second {
		t.Errorf("ten requests at five a second took %v", span)
	}
}
