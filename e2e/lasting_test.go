package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// A linkedSite has pages that a test can change. A page's text is its heading, and then its links:
// those that begin /p are products, /n the next page, and others reviews. "403" is a failure, and
// "> /to" a redirect.
type linkedSite struct {
	*smallSite
	texts sync.Map
}

func linkedPages(t *testing.T, texts map[string]string) *linkedSite {
	s := new(linkedSite)
	for path, text := range texts {
		s.set(path, text)
	}
	s.smallSite = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		text, _ := s.texts.LoadOrStore(r.URL.Path, r.URL.Path)
		if hold, isHeld := text.(func()); isHeld {
			hold()
			return
		}
		switch words := strings.Fields(text.(string)); words[0] {
		case "403":
			w.WriteHeader(http.StatusForbidden)
		case ">":
			http.Redirect(w, r, words[1], http.StatusMovedPermanently)
		default:
			heading(w, words[0])
			for _, link := range words[1:] {
				fmt.Fprintf(w, `<a class=%c href=%q>x</a>`, link[1], link)
			}
		}
	})
	return s
}

func (s *linkedSite) set(path string, text any) { s.texts.Store(path, text) }

const reviewsSpec = `
start: [BASE/]
http: {concurrency: 1}
queue: {lease: 1s}
parsers:
  index:
    follow: [{select: a.p, parse: product, dedup: forever}]
  product:
    items: {row: {fields: {name: h1}}}
    follow: [{select: a.p, dedup: forever}, {select: a.r, parse: review}]
  review:
    items: {row: {fields: {name: h1}}}
    next: a.n
sinks: [{file: out.csv}]
`

// Products 1 and 2 link to each other and share a review, and product 3 stands alone.
func reviewsSite(t *testing.T) (site *linkedSite, rows []string) {
	return linkedPages(t, map[string]string{
		"/": "index /p1 /p3", "/p1": "/p1 /r1 /p2 /r2", "/p2": "/p2 /p1 /r2", "/p3": "/p3 /r3", "/r2": "/r2 /n1", "/n1": "/n1 /n2",
	}), strings.Fields("/p1 /p2 /p3 /r1 /r2 /r3 /n1 /n2")
}

// endsComplete runs twice more: once to store what is missing, and once to find nothing to do.
func endsComplete(p *project, site *linkedSite, rows []string, args ...string) {
	p.t.Helper()
	p.run(0, append([]string{"run", "spec.yaml"}, args...)...)
	before := site.hits("/")
	p.run(0, "run", "spec.yaml")
	equal(p.t, "requests of a run with nothing new", site.hits("/")-before, 1)
	sameRows(p.t, p.firstColumn("out.csv"), rows)
}

func TestPageIsRememberedOnlyOnceAllItLedToIsStored(t *testing.T) {
	for name, upset := range map[string]func(*project, *linkedSite){
		"a failure that outlasts a run": func(p *project, site *linkedSite) {
			site.set("/n2", "403")
			p.run(3, "run", "spec.yaml")
			p.run(3, "run", "spec.yaml")
			equal(p.t, "requests for the finished product", site.hits("/p3"), 1)
			site.set("/n2", "/n2")
		},
		"a failure that retry mends": func(p *project, site *linkedSite) {
			site.set("/r1", "403")
			p.run(3, "run", "spec.yaml")
			site.set("/r1", "/r1")
			p.run(0, "retry", "spec.yaml")
			p.run(0, "run", "spec.yaml")
			equal(p.t, "requests for products", site.hits("/p"), 3)
		},
		"a failure that reset deletes": func(p *project, site *linkedSite) {
			site.set("/r1", "403")
			p.run(3, "run", "spec.yaml")
			site.set("/r1", "/r1")
			p.run(0, "reset", "spec.yaml", "--queue", "--failed", "--yes")
		},
		"limit then fresh": func(p *project, _ *linkedSite) {
			p.run(0, "run", "spec.yaml", "--limit", "3")
			p.run(0, "run", "spec.yaml", "--fresh", "--limit", "6")
			p.run(0, "run", "spec.yaml", "--fresh")
		},
		"a kill, and a failure after it": func(p *project, site *linkedSite) {
			killed := make(chan struct{})
			site.set("/n1", func() { <-killed })
			crawl := p.start("run", "spec.yaml")
			crawl.await("the held page", func() bool { return site.hits("/n1") > 0 })
			crawl.kill()
			site.set("/n1", "403")
			close(killed)
			p.run(3, "run", "spec.yaml")
			site.set("/n1", "/n1 /n2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site, rows := reviewsSite(t)
				p := use(newProject(t, site.base, reviewsSpec))
				upset(p, site)
				endsComplete(p, site, rows)
			})
		})
	}
}

func TestRejectedItemKeepsItsAncestorsUnfinished(t *testing.T) {
	for _, command := range []string{"run", "retry"} {
		t.Run(command, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site, rows := reviewsSite(t)
				p := use(newProject(t, site.base, reviewsSpec+"database: sqlite:out.db\n"))
				p.edit("file: out.csv", "table: row")
				db := p.sqlite("out.db")
				db.exec("create table row (name text)",
					"create trigger picky before insert on row when new.name in ('/n2', '/p3') begin select raise(abort, 'no'); end")
				p.run(3, "run", "spec.yaml")
				db.exec("drop trigger picky")
				p.run(0, command, "spec.yaml")
				before := site.hits("/")
				p.run(0, "run", "spec.yaml")
				equal(t, "requests of a run with nothing new", site.hits("/")-before, 1)
				sameRows(t, db.rows("select name from row"), rows)
			})
		})
	}
}

func TestTaskEndsDoneOnlyWithAllItsRows(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, rows := reviewsSite(t)
		p := use(newProject(t, site.base, reviewsSpec+"database: sqlite:tasks.db\ntasks: {table: job}\n"))
		db := p.sqlite("tasks.db")
		db.exec("create table job (id integer primary key, state int default 0, note text)", "insert into job (id) values (1)")
		site.set("/n2", "403")
		p.run(3, "run", "spec.yaml")
		site.set("/n2", "/n2")
		db.exec("update job set state = 0, note = 'again'")
		p.run(0, "run", "spec.yaml")
		sameRows(t, db.rows("select state from job"), []string{"1"})
		sameRows(t, p.firstColumn("out.csv"), rows)
	})
}

func TestJoinIsFinishedOnlyWithEachOfItsRows(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if r.URL.Path == "/author" && visit == 2 {
				w.WriteHeader(http.StatusForbidden)
			}
			fmt.Fprint(w, `<h1>Ann</h1><a href=/author>one</a><a href=/author>two</a><a href=/author>three</a>`)
		})
		p := use(newProject(t, site.base, `
start: [BASE/]
dedup: {requests: forever}
parsers:
  quotes: {follow: [{each: a, select: "@href", with: {quote: .}, parse: author}]}
  author: {items: {quote: {fields: {quote: {expr: parent.quote}, author: h1}}}}
sinks: [{file: out.csv}]
`))
		p.run(3, "run", "spec.yaml")
		p.run(0, "run", "spec.yaml")
		p.run(0, "run", "spec.yaml")
		sameRows(t, p.firstColumn("out.csv"), []string{"one", "two", "three"})
		equal(t, "requests for the author", site.hits("/author"), 6)
	})
}

func TestKeyedItemIsComparedWithTheLastUnderItsKey(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		prices := []string{"20.50", "25.50", "25.50", "20.50"}
		site := pages(t, func(w http.ResponseWriter, _ *http.Request, visit int) {
			fmt.Fprintf(w, `[{"id":1,"price":%[1]q}, {"id":2,"price":"9"}, {"id":1,"price":%[1]q}]`, prices[visit-1])
		})
		p := use(newProject(t, site.base, `
start: [BASE/]
dedup: {items: forever}
database: sqlite:out.db
parsers:
  api: {items: {offer: {each: "$[*]", key: id, fields: {price: $.price, id: {select: $.id, type: int}}}}}
sinks: [{file: out.csv}, {table: offer}]
`))
		for _, price := range prices {
			p.run(0, "run", "spec.yaml").says("duplicate item")
			sameRows(t, p.sqlite("out.db").rows("select price from offer"), []string{price, "9"})
		}
		equal(t, "the file's prices", strings.Join(p.firstColumn("out.csv"), " "), "20.50 9 25.50 20.50")
	})
}

func TestPageIsStoredOnceByAnyRoute(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := linkedPages(t, map[string]string{
			"/": "index /p1/ /p1 /p2/ /p2-old", "/p1/": "> /p1", "/p2/": "> /p2", "/p2-old": "> /p2/", "/p2": "/p2 /r1 /p2", "/r1": "403",
		})
		p := use(newProject(t, site.base, reviewsSpec))
		p.run(3, "run", "spec.yaml").says("duplicate request (3)")
		site.set("/r1", "/r1")
		site.set("/p1-new", "> /p1")
		site.set("/", "index /p1/ /p1-new /p2/ /p2-old")
		endsComplete(p, site, []string{"/p1", "/p2", "/r1"})
	})
}

func TestRedirectsThatChangeTheirTargetAreNoDuplicates(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		switch r.URL.Path {
		case "/shop":
			http.SetCookie(w, &http.Cookie{Name: "shop", Value: r.FormValue("n")})
			fallthrough
		case "/search", "/random":
			http.Redirect(w, r, "/result", http.StatusSeeOther)
		default:
			heading(w, fmt.Sprint(visit))
		}
	})
	p := newProject(t, site.base, `
start: [BASE/]
parsers:
  home:
    follow:
      - {url: /shop, for: {n: 1..2}, query: {n: "${{ n }}"}, parse: result}
      - {url: /search, for: {n: 1..2}, form: {n: "${{ n }}"}, parse: result}
      - {url: /random, for: {n: 1..2}, dedup: none, parse: result}
  result: {items: {row: {fields: {visit: h1}}}}
`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), strings.Fields("1 2 3 4 5 6"))
}
