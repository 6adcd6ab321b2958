package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testsite"
)

// A taggedSite gives each page of another an ETag, and counts its requests and the bodies that it sends.
type taggedSite struct {
	site             http.Handler
	requests, bodies atomic.Int32
}

func (s *taggedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	page := httptest.NewRecorder()
	s.site.ServeHTTP(page, r)
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(page.Body.Bytes()))
	if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	s.bodies.Add(1)
	w.Header().Set("Content-Type", page.Header().Get("Content-Type"))
	w.WriteHeader(page.Code)
	_, _ = page.Body.WriteTo(w)
}

func TestAnUnchangedSiteSendsNoBody(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := testsite.New(testsite.Options{Books: 40})
		tagged := &taggedSite{site: site}
		p := use(newProject(t, serve(t, tagged), testsite.ShelvesSpec))
		p.edit("http:\n", "http:\n  cache: {dir: pages, max_age: 0s}\n")
		p.run(0, "run", "spec.yaml")
		first := tagged.requests.Swap(0)
		tagged.bodies.Store(0)

		unused := "pages/00/" + strings.Repeat("0", 30)
		must(t, os.MkdirAll(filepath.Dir(p.path(unused)), 0o755))
		p.write(unused, "")
		must(t, os.Chtimes(p.path(unused), time.Time{}, time.Now().AddDate(0, 0, -31)))

		again := p.run(0, "run", "spec.yaml")
		again.says("unchanged, by a 304")
		sameRows(t, lines(again.stdout.String()), answers(t, site))
		equal(t, "requests", tagged.requests.Swap(0), first)
		equal(t, "bodies", tagged.bodies.Load(), 0)
		if _, err := os.Stat(p.path(unused)); err == nil {
			t.Error("an entry that no run has used for a month is still there")
		}

		p.edit("max_age: 0s", "max_age: 1h")
		sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), answers(t, site))
		equal(t, "requests within max_age", tagged.requests.Load(), 0)
	})
}

func TestAReplayFillsANewFieldWithNoRequest(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/login" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "session-seven"})
		}
		fmt.Fprintf(w, `<h1>%s</h1><p>depth of %s</p><input name=token value=token-seven>`, r.URL.Path, r.URL.Path)
	})
	p := newProject(t, site.base, `
start: [{url: "BASE/${{ task.n }}", for: {n: 1..3}, headers: {X-Token: "${{ session.token }}"}}]
login: {steps: [{url: BASE/login, page: {token: "input::attr(value)"}}]}
parsers: {page: {items: {row: {fields: {name: h1}}}}}
http: {cache: {dir: .cache, max_age: 0s}}
sinks: [{file: real.csv}]
`)
	p.run(2, "run", "spec.yaml", "--replay", "-o", "new.csv").says("a run must fill first")
	p.run(0, "run", "spec.yaml")
	asked, own := site.hits("/"), p.read("real.csv")

	p.edit("name: h1", "depth: p, name: h1")
	p.run(2, "run", "spec.yaml", "--replay").says("-o FILE")
	p.run(0, "run", "spec.yaml", "--replay", "-o", "new.csv")
	want := []string{"depth of /1", "depth of /2", "depth of /3"}
	sameRows(t, p.firstColumn("new.csv"), want)

	p.edit("1..3", "1..4")
	p.run(3, "run", "spec.yaml", "--replay", "-o", "new.csv").says("not in the cache")
	sameRows(t, p.firstColumn("new.csv"), want)
	equal(t, "requests", site.hits("/"), asked)
	equal(t, "the spec's own file", p.read("real.csv"), own)
}

func TestAReplayHasTheStoriesThatRolledOffTheirList(t *testing.T) {
	const cached = "\nhttp: {cache: {dir: .cache, max_age: 0s}}\nsinks:"
	links := strings.Replace(newsSpec, "\nsinks:", cached, 1)
	for name, spec := range map[string]string{
		"links":  links,
		"a feed": strings.Replace(links, "next: {select: a.older, until_seen: true}", "", 1),
		"links with values that change": strings.NewReplacer(
			"dedup: forever", `dedup: forever, with: {page: {expr: pageno}}`, "title: h1", "title: h1, page: {expr: parent.page}").Replace(links),
		"items": `
start: [BASE/latest]
dedup: {items: forever}
parsers: {list: {items: {story: {each: .teaser, fields: {title: a}}}, next: {select: a.older, until_seen: true}}}` + cached + " [{file: out.csv}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := newNewsSite(t, 9, 3)
			p := newProject(t, site.base, spec)
			for _, n := range []int{0, 3, 1, 3, 2, 3, 0} {
				site.publish(n)
				p.run(0, "run", "spec.yaml")
			}
			asked := site.hits("/")
			p.run(0, "run", "spec.yaml", "--replay", "-o", "again.csv").says("earlier copies of lists")
			sameRows(t, p.firstColumn("again.csv"), p.firstColumn("out.csv"))
			equal(t, "requests", site.hits("/"), asked)
		})
	}
}

func TestUntilSeenTakesNoNextPageFromTheCacheUnasked(t *testing.T) {
	t.Parallel()
	news := newNewsSite(t, 9, 3)
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.RequestURI == "/latest" { // its cookie has it fetched in every run
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
		}
		news.change(func() { news.answer(w, r) })
	})
	p := newProject(t, site.base, newsSpec+"http: {cache: .cache}")
	p.run(2, "validate", "spec.yaml").says("would find nothing new")
	p.edit("cache: .cache", "cache: {dir: .cache, max_age: 1d}")
	p.run(0, "run", "spec.yaml")
	news.publish(7)
	p.run(0, "run", "spec.yaml")
	sameRows(t, p.firstColumn("out.csv"), news.titles())
}
