package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPostsWithDifferentBodiesAreEachFetchedOnce(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		body, _ := io.ReadAll(r.Body)
		heading(w, "got "+string(body))
	})
	p := newProject(t, site.base, `
start: [BASE/form]
parsers:
  form:
    follow:
      - url: BASE/search
        for: {q: [a, b, a]}
        form:
          q: ${{ q }}
        parse: result
  result:
    items: {result: {fields: {text: h1}}}
`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv").says("duplicate request (1)")
	sameRows(t, p.firstColumn("out.csv"), []string{"got q=a", "got q=b"})
}

func TestItemDedupDropsOnlyEqualItems(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		fmt.Fprint(w, `[{"from":"A","to":"B"},{"from":"B","to":"A"},{"from":"A","to":"B"},{"from":"C","n":0},{"from":"C","n":null}]`)
	})
	crawl := newProject(t, site.base, `
start: [BASE/]
dedup: {items: run}
parsers:
  api:
    items:
      leg:
        each: $[*]
        fields: {from: $.from, to: $.to, n: $.n}
`).run(0, "run", "spec.yaml").says("duplicate item (1)")
	sameRows(t, lines(crawl.stdout.String()), []string{
		`{"from":"A","to":"B","n":null}`, `{"from":"B","to":"A","n":null}`, `{"from":"C","to":null,"n":0}`, `{"from":"C","to":null,"n":null}`,
	})
}

func TestJoinsSurviveDedup(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		heading(w, r.URL.Path)
		for i := range 100 {
			fmt.Fprintf(w, `<div><q>quote %d</q><a href="/author/%d">by</a></div>`, i, i%50)
		}
	})
	var want []string
	for i := range 100 {
		want = append(want, fmt.Sprintf(`{"quote":"quote %d","author":"/author/%d"}`, i, i%50))
	}
	for _, scope := range []string{"run", "forever"} {
		crawl := newProject(t, site.base, "dedup: {requests: "+scope+`}
start: [BASE/]
parsers:
  quotes:
    follow:
      - {each: div, select: a, with: {quote: q}, parse: author}
  author:
    items:
      quote:
        fields: {quote: {expr: parent.quote}, author: h1}
`).run(0, "run", "spec.yaml")
		sameRows(t, lines(crawl.stdout.String()), want)
	}
}

func TestPageThatSetsACookieAndRedirectsToItself(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if _, err := r.Cookie("seen"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
			return
		}
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
}

func TestPagingStopsAndSaysWhy(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		at := r.URL.Query().Get("at")
		if r.URL.Path == "/cursor" {
			fmt.Fprintf(w, `{"id":"row %s","next":%q}`, at, map[string]string{"": "c1", "c1": "c2", "c2": "c1"}[at])
			return
		}
		n, _ := strconv.Atoi(at)
		fmt.Fprintf(w, `{"id":"row %d","next":%d}`, min(n, 3), n+1)
	})
	const spec = `
parsers:
  api:
    page: {next: $.next}
    items: {row: {fields: {id: $.id}}}
    next:
      while: page.next != nil
      query:
        at: ${{ page.next }}
`
	for _, c := range []struct{ head, why, rows string }{
		{"start: [BASE/cursor]", "already seen", "row,row c1,row c2"},
		{"start: [BASE/cursor]\ndedup: {requests: none}", "already seen", "row,row c1,row c2"},
		{"start: ['BASE/numbered?at=1']", "repeat", "row 1,row 2,row 3"},
	} {
		p := newProject(t, site.base, c.head+spec)
		p.run(0, "run", "spec.yaml", "-o", "out.csv").says("paging", c.why)
		sameRows(t, lines(strings.ReplaceAll(strings.Join(p.firstColumn("out.csv"), "\n"), "row \n", "row\n")), strings.Split(c.rows, ","))
	}
}

func TestNoDedupFetchesEveryCopy(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
			fmt.Fprint(w, strings.Repeat(`<a href="/same">x</a>`, 10))
		})
		use(newProject(t, site.base, `
start: [BASE/]
parsers:
  list:
    follow: [{select: a, parse: same, dedup: none}]
  same:
    items: {link: {fields: {text: a}}}
`)).run(0, "run", "spec.yaml")
		equal(t, "fetches", site.hits("/same"), 10)
	})
}

func TestLastingDedupFetchesOnlyWhatWasNotStored(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var later atomic.Bool
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			switch {
			case r.URL.Path == "/" && later.Load():
				fmt.Fprint(w, `<a href="/old">x</a><a href="/broken">x</a><a href="/new">x</a>`)
			case r.URL.Path == "/":
				fmt.Fprint(w, `<a href="/old">x</a><a href="/broken">x</a>`)
			case r.URL.Path == "/broken" && !later.Load():
				w.WriteHeader(http.StatusForbidden)
			default:
				heading(w, r.URL.Path)
			}
		})
		p := use(newProject(t, site.base, `
start: [BASE/]
dedup: {requests: forever}
parsers:
  list:
    follow: [{select: a, parse: story}]
  story:
    items: {story: {fields: {heading: h1}}}
sinks: [{file: out.csv}]
`))
		p.run(3, "run", "spec.yaml")
		later.Store(true)
		p.run(0, "run", "spec.yaml")
		p.run(0, "run", "spec.yaml")
		sameRows(t, p.firstColumn("out.csv"), []string{"/old", "/broken", "/new"})
		equal(t, "fetches of the page that was stored first", site.hits("/old"), 1)
	})
}

func TestBigIntegerKeepsItsDigitsAllTheWay(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		fmt.Fprintf(w, `{"id":9007199254740993,"path":%q}`, r.URL.Path)
	})
	p := newProject(t, site.base, `
start: [BASE/]
parsers:
  list:
    page: {id: $.id}
    follow:
      - url: BASE/${{ page.id }}
        when: page.id == 9007199254740993 && page.id != 9007199254740992
        with: {id: $.id}
        parse: detail
  detail:
    items: {thing: {fields: {id: {expr: parent.id}, path: $.path}}}
`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	holds(t, p.read("out.csv"), "9007199254740993,/9007199254740993")
}
