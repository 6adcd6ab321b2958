package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/testserver"
)

var boardPicture = flag.String("board-picture", "", "save a picture of the page of 60 specs to this `file`")

// pastRuns gives a spec a history of daily runs that have passed, the last of which ended at last.
func pastRuns(t *testing.T, url, name string, random *rand.Rand, last time.Time) {
	ctx := t.Context()
	var clients redisstore.Clients
	defer clients.Close()
	st, err := clients.Open(ctx, url, "crawlrun:"+name)
	must(t, err)
	size, swing := float64(int(100)<<random.IntN(9))*(1+random.Float64()), []float64{0.02, 0.1, 0.5}[random.IntN(3)]
	var run runstate.FinishedRun
	for day := min(5+random.IntN(50), 19); day >= 0; day-- {
		ended := last.AddDate(0, 0, -day)
		items := int64(size * (1 - swing*random.Float64()) * (1 - swing*float64(day)/40))
		run = runstate.FinishedRun{ID: fmt.Sprint("run", day), Started: ended.Add(-time.Minute), Ended: ended, Verdict: runstate.Passed}
		if day > 1 && random.IntN(40) == 0 {
			items, run.Verdict, run.FailedChecks = items/3, runstate.NotPassed, []string{"too few"}
		}
		run.Counts = map[string]int64{runstate.Items.Counter("page"): items}
		must(t, run.Save(ctx, st))
	}
	leader, err := st.Lead(ctx, time.Minute)
	must(t, err)
	must(t, leader.SetRun(ctx, runstate.Record{ID: run.ID, Started: run.Started, Ended: run.Ended, FirstEnded: run.Ended, Verdict: run.Verdict}.Run("")))
	must(t, leader.Resign(ctx))
}

// sixtySpecs fills the folder specs with daily crawls that are well, but for one that has not run for two days.
func sixtySpecs(p *project, url, base string) {
	p.write("specs/base.yaml", "parsers: {page: {items: {page: {fields: {heading: h1}}}}}\nretry: {retries: 0}\n")
	random := rand.New(rand.NewPCG(3, 4))
	for _, topic := range strings.Fields("auctions books events fares flats grants jobs news recalls tenders") {
		for _, country := range strings.Fields("at de es fr nl uk") {
			name := topic + "-" + country
			last := time.Now().UTC().Add(-time.Duration(30+random.IntN(1300)) * time.Minute).Truncate(time.Minute)
			p.write("specs/"+name+".yaml", fmt.Sprintf("extends: base.yaml\nschedule: '%s * * *'\nsinks: [{file: out/%s.jsonl}]\n"+
				"start: [{url: '%s/%[2]s/${{ task.n }}', for: {n: 1..240}}]\n", last.Add(-time.Minute).Format("4 15"), name, base))
			if name == "grants-fr" || name == "jobs-de" || name == "news-uk" {
				last = last.AddDate(0, 0, -1)
			}
			if name != "books-es" {
				pastRuns(p.t, url, name, random, last)
			}
		}
	}
}

func TestBoardOfSixtySpecs(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/jobs-de/") && len(path) > len("/jobs-de/99"):
			http.Error(w, "no", http.StatusForbidden)
		case path == "/news-uk/7":
			<-r.Context().Done()
		default:
			heading(w, path)
		}
	})
	redis := testserver.Redis(t)
	p := newProject(t, site.base, "").setenv("CRAWLRUN_REDIS", redis.URL())
	sixtySpecs(p, redis.URL(), site.base)
	mended := p.read("specs/flats-nl.yaml")
	p.write("specs/flats-nl.yaml", mended+"http: {rtae: 2/s}\n")
	p.write("specs/news-uk.yaml", p.read("specs/news-uk.yaml")+"http: {timeout: 10m}\n")
	p.run(3, "run", "specs/jobs-de.yaml")
	p.start("run", "specs/news-uk.yaml")

	server := p.start("status", "specs", "--listen", "0")
	url := server.dashboard()
	server.awaitServed(url, "239 pages done")
	page := openTab(t, url)
	count := func(selector string) string {
		return page.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
	}
	equal(t, "rows", count("tr.spec"), "60")
	equal(t, "plots", count("tr.spec svg"), "58")
	equal(t, "the title", page.eval("document.title"), "3 need attention · crawlrun")
	holds(t, page.shows("#troubled", "flats-nl"), "broken", `did you mean "rate"`, "grants-fr", "overdue", "jobs-de", "not passed", "141 requests: status 403")
	holds(t, page.shows("#running", "news-uk"), "239 pages done")
	holds(t, page.shows("#rest", "books-es"), "never run")
	for _, width := range []int64{360, 960, 1100} {
		_, err := chromedp.Run(page.ctx, chromedp.EmulateViewport(width, 720))
		must(t, err)
		equal(t, fmt.Sprint("cells cut off at width ", width), page.eval(
			`[...document.querySelectorAll("td")].filter(td => td.getBoundingClientRect().right > document.querySelector("#board").getBoundingClientRect().right).length`), "0")
	}
	equal(t, "what needs attention is on the first screen", page.eval(`document.querySelector("#troubled").getBoundingClientRect().bottom < innerHeight`), "true")
	if *boardPicture != "" {
		picture, err := chromedp.Run(page.ctx, chromedp.CaptureScreenshot())
		must(t, err)
		must(t, os.WriteFile(filepath.Clean(*boardPicture), picture, 0o644))
	}

	metrics := server.awaitServed(url+"/metrics", "200 OK")
	equal(t, "specs in the metrics", strings.Count(metrics, "\ncrawlrun_needs_attention{"), 60)
	holds(t, metrics, `crawlrun_spec_broken{spec="flats-nl"} 1`, `crawlrun_overdue{spec="grants-fr"} 1`, `crawlrun_overdue{spec="grants-de"} 0`,
		`crawlrun_last_run_passed{spec="jobs-de"} 0`, `crawlrun_last_run_items{spec="jobs-de"} 99`, `crawlrun_pages_total{spec="news-uk"} 239`)
	server.awaitServed(url+"/healthz", "200 OK")
	server.awaitServed(url+"/specs/flats-nl/", "404")
	p.run(2, "status", "specs").prints("! jobs-de", "Attention, 3 of 60 specs")

	page.eval(`document.querySelector("#troubled a[href*=jobs-de]").click()`)
	server.awaitServed(url+"/specs/jobs-de/", site.base+"/jobs-de/")
	page.arrives("/specs/jobs-de/")
	page.shows("#problems", "did not pass")
	equal(t, "the style sheet applies", page.eval(`getComputedStyle(document.querySelector("main")).display`), "grid")
	page.eval(`document.querySelector("#all").click()`)
	page.arrives("/")

	p.write("specs/flats-nl.yaml", mended)
	p.write("specs/<i>a #1?.yaml", mended+"extra: <script>")
	must(t, os.Remove(p.path("specs/grants-fr.yaml")))
	server.signal(syscall.SIGHUP)
	lacks(t, page.shows("#troubled", "<i>a #1?"), "flats-nl", "grants-fr")
	equal(t, "elements made of a spec's text", count("main :is(i, script)"), "0")
	server.signal(os.Interrupt)
	server.exits(0)
}

// arrives waits until the tab has loaded a path. A script that is run meanwhile may fail.
func (b tab) arrives(path string) {
	b.t.Helper()
	eventually(b.t, "the page "+path, func() bool {
		at, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState + location.pathname`))
		return at == "complete"+path
	})
}

func TestBoardOutlivesAStore(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	redis := testserver.Redis(t, "--requirepass", "s3cr3t-word")
	p := newProject(t, site.base, headingSpec)
	p.write("de/spec.yaml", p.read("spec.yaml")+"\nqueue: {redis: 'redis://:s3cr3t-word@"+redis.Addr()+"'}\n")
	redis.Kill()
	server := p.start("status", ".", "de", "--listen", "0")
	url := server.dashboard()
	seen := server.awaitServed(url+"/healthz", "503 Service Unavailable\nde/spec.yaml: the store cannot be read")
	seen += server.awaitServed(url+"/specs/spec/healthz", "200 OK") + server.awaitServed(url+"/specs/spec/", "never run")
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	seen += server.awaitServed(url+"/metrics", `crawlrun_last_run_passed{spec="spec"} 1`)
	seen += server.awaitServed(url, `href="specs/de%2Fspec.yaml/"`) + server.awaitServed(url+"/specs/de%2Fspec.yaml/", "store down")
	holds(t, seen, `crawlrun_store_up{spec="de/spec.yaml"} 0`, "1 needs attention")
	lacks(t, seen, "s3cr3t")
	redis.Start()
	server.awaitServed(url+"/healthz", "200 OK")
}
