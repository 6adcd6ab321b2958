package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

var servedAt = regexp.MustCompile(`serving the status page url=(\S+)/`)

// dashboard waits for the address that the process serves at.
func (c *proc) dashboard() string {
	c.t.Helper()
	c.await("its address", func() bool { return servedAt.MatchString(c.stderr.String()) })
	return servedAt.FindStringSubmatch(c.stderr.String())[1]
}

// awaitServed waits until the answer at url holds the text, and returns it.
func (c *proc) awaitServed(url, text string) (body string) {
	c.t.Helper()
	c.await(text+" at "+url, func() bool {
		resp, err := http.Get(url)
		must(c.t, err)
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		must(c.t, err)
		body = resp.Status + "\n" + string(data)
		return strings.Contains(body, text)
	})
	return body
}

// A tab is a page open in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testserver.Chromium(t)), chromedp.NoSandbox, chromedp.WSURLReadTimeout(*patience))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	_, err := chromedp.Run(ctx, chromedp.Navigate(url))
	must(t, err)
	return tab{t, ctx}
}

func (b tab) eval(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	must(b.t, err)
	return result
}

// shows waits until a reader would see the text in the element.
func (b tab) shows(selector, text string) (all string) {
	b.t.Helper()
	eventually(b.t, text+" in "+selector, func() bool {
		all = b.eval(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))
		return strings.Contains(all, text)
	})
	return all
}

const hostileSpec = `
http: {per_host: 3, timeout: 10m}
start:
  - url: BASE/${{ task.n }}?key=${{ env.TOKEN }}&q=<i>it</i>
    for: {n: 1..6}
rules:
  - when: status == 403
    then: fail
    reason: ${{ body }}
parsers:
  page:
    items: {page: {fields: {heading: h1, subtitle: h2}}}
`

func TestStatusPageDuringACrawl(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)><script>alert(2)</script>\x1b[31mred\u202e "
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		next := make(chan struct{})
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			switch r.URL.Path {
			case "/2":
				http.Error(w, hostile+r.URL.Query().Get("key"), http.StatusForbidden)
				return
			case "/5", "/6":
				select {
				case <-next:
				case <-r.Context().Done():
				}
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, hostileSpec)).setenv("TOKEN", "s3cr3t/t0ken")
		crawl := p.start("run", "spec.yaml", "-o", "out.csv", "--listen", "0")
		url := crawl.dashboard()
		holds(t, url, "http://127.0.0.1:")

		page := openTab(t, url)
		page.shows("#pages", "3")
		page.shows(".state", "running")
		page.shows("#hosts", "127.0.0.1")
		page.shows("#processes", "coordinator and worker")
		holds(t, page.shows("#fields", "3 items"), "100%", "subtitle")
		holds(t, page.shows("#failures", site.base+"/2?"), `<img src=x onerror=alert(1)><script>alert(2)</script>\x1b[31mred\u202e`, "env.TOKEN")
		equal(t, "elements made of a site's text", page.eval(`document.querySelectorAll("main :is(img, script, i)").length`), "0")

		next <- struct{}{}
		page.shows("#pages", "4")
		eventually(t, "the plots", func() bool { return page.eval(`document.querySelectorAll("svg .line").length`) == "3" })
		equal(t, "the style sheet applies", page.eval(`getComputedStyle(document.querySelector("main")).display`), "grid")
		equal(t, "assets from elsewhere", page.eval(`performance.getEntriesByType("resource").filter(r => !r.name.startsWith(origin + "/")).length`), "0")

		metrics := crawl.awaitServed(url+"/metrics", `crawlrun_items_total{item="page",spec="spec"} 4`)
		holds(t, metrics, `crawlrun_pages_total{spec="spec"} 4`, `crawlrun_failed{spec="spec"} 1`, `crawlrun_workers{spec="spec"} 1`,
			`crawlrun_field_fill_ratio{field="subtitle",item="page",spec="spec"} 0`, `crawlrun_queue_requests{spec="spec",state="leased"} 1`)
		seen := metrics + page.eval("document.documentElement.outerHTML") + crawl.awaitServed(url+"/healthz", "200 OK") + crawl.stderr.String()
		seen += p.run(0, "status", "spec.yaml", "--json").stdout.String()
		seen += p.run(0, "failed", "spec.yaml").prints(`<script>alert(2)</script>\x1b[31mred`).stdout.String()
		lacks(t, seen, "s3cr3t", "\x1b", "\u202e")

		equal(t, "the notice is hidden", page.eval(`document.getElementById("gone").hidden`), "true")
		next <- struct{}{}
		crawl.exits(3)
		page.shows("#gone:not([hidden])", "no longer answers")
	})
}

func lacks(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if i := strings.Index(got, text); i >= 0 {
			t.Errorf("%q shows in %q", text, got[max(0, i-200):i+len(text)])
		}
	}
}

func TestStatusServesAFinishedBatch(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		_, base := catalogue(t, testsite.Options{Books: 20, MissingEvery: 7})
		p := use(newProject(t, base, testsite.BatchSpec))
		db.addTasks(20)
		p.run(3, "run", "spec.yaml")
		p.run(0, "status", "spec.yaml").prints("20 of 20 ended (100%), 2 as failed")

		server := p.start("status", "spec.yaml", "--listen", ":0")
		holds(t, server.awaitServed(server.dashboard(), "200 OK"), "finished", "20 of 20 tasks", "Deadline", "discarded", base+"/book/14")
		holds(t, server.awaitServed(server.dashboard()+"/metrics", "200 OK"), `crawlrun_tasks{spec="stocktake",state="done"} 18`,
			`crawlrun_failures{kind="request",reason="discarded",spec="stocktake"} 2`, `crawlrun_run_state{spec="stocktake",state="finished"} 1`,
			"crawlrun_batch_deadline_timestamp_seconds{", "crawlrun_last_run_end_timestamp_seconds{")
		// Looking holds no lock that a command needs.
		p.run(0, "reset", "spec.yaml", "--yes")
		lacks(t, server.awaitServed(server.dashboard(), "never run"), "20 tasks")
		server.signal(os.Interrupt)
		server.exits(0)
	})
}

func TestHealthFollowsTheStore(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t, "--requirepass", "s3cr3t-word")
	p := newProject(t, "http://127.0.0.1:1", headingSpec)
	worker := p.start("run", "spec.yaml", "--role", "worker", "--redis", "redis://:s3cr3t-word@"+redis.Addr(), "--listen", "0")
	url := worker.dashboard()
	seen := worker.awaitServed(url+"/healthz", "200 OK") + worker.awaitServed(url, "never run")
	redis.Kill()
	seen += worker.awaitServed(url+"/healthz", "503") + worker.awaitServed(url, "The store cannot be read") +
		worker.awaitServed(url+"/metrics", `crawlrun_store_up{spec="spec"} 0`)
	lacks(t, seen, "s3cr3t")
	redis.Start()
	worker.awaitServed(url+"/healthz", "200 OK")
}

func TestBadListenStopsBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	p := newProject(t, site.base, headingSpec)
	p.run(1, "run", "spec.yaml", "--listen", taken.Addr().String()).says(taken.Addr().String() + " is in use")
	p.run(2, "run", "spec.yaml", "--listen", "localhost").says("give a port")
	p.run(2, "status", "spec.yaml", "--listen", "0", "--json").says("pass one of them")
	equal(t, "fetches", site.hits("/"), 0)
}
