package e2e

import (
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testsite"
)

const threeSinks = `
database: sqlite:books.db
retry: {backoff: 20ms}
sinks:
  - file: books.jsonl
  - file: books.csv
  - table: book
`

func (p *project) holdsEveryBookOnce(site *testsite.Site) {
	p.t.Helper()
	sameRows(p.t, lines(p.read("books.jsonl")), answers(p.t, site))
	sameRows(p.t, p.firstColumn("books.csv"), answerIDs(site))
	sameRows(p.t, p.sqlite("books.db").rows("select id from book"), answerIDs(site))
}

// The kills fall at three kinds of moment: in start-up and recovery, at some
// point of the crawl, and just as a file grows, which is between two sinks.
func TestEveryRowOnceAfterTwentyKills(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 9000, Faults: true, MissingEvery: 97, Latency: 50 * time.Millisecond})
	p := newProject(t, base, testsite.ShelvesSpec+threeSinks)
	size := func() int64 {
		if info, err := os.Stat(p.path("books.jsonl")); err == nil {
			return info.Size()
		}
		return 0
	}
	random := rand.New(rand.NewPCG(20, 9))
	for kill := range 20 {
		crawl := p.start("run", "spec.yaml")
		switch requests, written := site.Requests()+random.IntN(450), size(); kill % 3 {
		case 0:
			time.Sleep(time.Duration(random.IntN(120_000)) * time.Microsecond)
		case 1:
			crawl.await("more requests", func() bool { return site.Requests() > requests })
		case 2:
			crawl.await("a write", func() bool { return size() > written })
		}
		if crawl.exited() {
			t.Fatalf("the crawl ended before kill %d:\n%s", kill+1, &crawl.stderr)
		}
		crawl.kill()
	}
	p.run(0, "run", "spec.yaml", "--concurrency", "32").says("resuming")
	p.holdsEveryBookOnce(site)
}

func TestInterruptStopsCleanlyAndResumes(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 600, Latency: 30 * time.Millisecond})
		p := use(newProject(t, base, testsite.ShelvesSpec+threeSinks))
		crawl := p.start("run", "spec.yaml")
		crawl.await("some requests", func() bool { return site.Requests() > 100 })
		crawl.signal(os.Interrupt)
		crawl.exits(130).says("interrupted", "queued")
		if len(lines(p.read("books.jsonl"))) == 0 {
			t.Error("the pages that were done were not stored before the exit")
		}
		p.run(0, "run", "spec.yaml")
		p.holdsEveryBookOnce(site)
	})
}

func TestLimitStopsResumably(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 100})
	p := newProject(t, base, testsite.ShelvesSpec+threeSinks)
	p.run(0, "run", "spec.yaml", "--limit", "30").says("--limit")
	equal(t, "pages fetched, robots.txt aside", site.Requests()-site.Stats().Hits["/robots.txt"], 30)
	p.run(0, "run", "spec.yaml")
	p.holdsEveryBookOnce(site)
}

func TestResumeRefusesAnotherRun(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 100})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.run(0, "run", "spec.yaml", "-o", "a.jsonl", "--limit", "30")
	requests := site.Requests()

	p.run(1, "run", "spec.yaml", "-o", "a.jsonl", "--var", "concurrency=3").says("`vars`", "--fresh")
	p.run(1, "run", "spec.yaml", "-o", "b.jsonl").says("a.jsonl", "--fresh")
	p.run(1, "run", "spec.yaml").says("a.jsonl", "--fresh")
	spec := p.read("spec.yaml")
	p.write("spec.yaml", strings.NewReplacer("parse: book", "parse: volume", "\n  book:", "\n  volume:").Replace(spec))
	p.run(1, "run", "spec.yaml", "-o", "a.jsonl").says(`parser "book"`, "--fresh")
	equal(t, "requests made by refused runs", site.Requests(), requests)

	before := p.read("a.jsonl")
	p.run(0, "run", "spec.yaml", "-o", "a.jsonl", "--fresh")
	sameRows(t, lines(p.read("a.jsonl")), answers(t, site))
	equal(t, "the file moved aside", p.read("a.jsonl.prev"), before)
}

func TestSecondProcessOnOneEmbeddedStoreIsRefused(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 2000, Latency: time.Second})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.start("run", "spec.yaml").await("a request", func() bool { return site.Requests() > 0 })
	p.run(1, "run", "spec.yaml").says("already running")
}

func TestStandardOutputNeverResumes(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 60})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.run(0, "run", "spec.yaml", "--limit", "20").says("starts again")
	sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), answers(t, site))
}

func TestPageThatKillsEveryWorkerCannotStopTheCrawl(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/2" {
			<-r.Context().Done()
		}
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec)
	for kills := range 12 {
		crawl := p.start("run", "spec.yaml", "-o", "out.csv")
		crawl.await("the deadly page", func() bool { return site.hits("/2") > kills })
		crawl.kill()
	}
	p.run(3, "run", "spec.yaml", "-o", "out.csv").says("1 request: kills workers")
	sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/3"})
}

func TestSecondInterruptStopsAtOnce(t *testing.T) {
	t.Parallel()
	site := pages(t, func(_ http.ResponseWriter, r *http.Request, _ int) { <-r.Context().Done() })
	crawl := newProject(t, site.base, headingSpec).start("run", "spec.yaml")
	crawl.await("a request", func() bool { return site.hits("/") > 0 })
	crawl.signal(os.Interrupt)
	crawl.awaitLog("stopping").signal(os.Interrupt)
	if said := crawl.exits(130).stderr.String(); strings.Contains(said, "queued") {
		t.Errorf("it went on to its summary:\n%s", said)
	}
}
