package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestRejectedItemGoesAgainOnlyToTheSinksThatLackIt(t *testing.T) {
	for name, c := range map[string]struct{ dedup, key string }{
		"pages": {dedup: "requests"}, "items": {dedup: "items"}, "keyed items": {"items", "key: name, "},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site := linkedPages(t, map[string]string{"/": "index /p1 /p2"})
				p := use(newProject(t, site.base, `
database: sqlite:out.db
start: BASE/
dedup: {`+c.dedup+`: forever}
parsers:
  index: {follow: {select: a, parse: product}}
  product: {items: {row: {`+c.key+`fields: {name: h1}}}}
sinks: [{file: out.csv}, {table: a}, {table: b}]
`))
				db := p.sqlite("out.db")
				for _, table := range []string{"a", "b"} {
					db.exec("create table "+table+" (name text primary key)",
						"create trigger picky_"+table+" before insert on "+table+" when new.name = '/p2' begin select raise(abort, 'no'); end")
				}
				p.run(3, "run", "spec.yaml")
				p.run(3, "run", "spec.yaml")
				db.exec("drop trigger picky_a")
				p.run(3, "retry", "spec.yaml")
				db.exec("drop trigger picky_b")
				p.run(0, "run", "spec.yaml")
				p.run(0, "run", "spec.yaml")
				want := []string{"/p1", "/p2"}
				sameRows(t, p.firstColumn("out.csv"), want)
				sameRows(t, db.rows("select name from a"), want)
				sameRows(t, db.rows("select name from b"), want)
			})
		})
	}
}

func TestEchoedSignatureIsSentButNeverShown(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var signature atomic.Value
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			switch sig := r.FormValue("sig"); r.URL.Path {
			case "/":
				signature.Store(sig)
				fmt.Fprintf(w, `<a href="/a?sig=%s">x</a>`, sig)
			case "/a":
				fmt.Fprintf(w, `<a href="/b?sig=%s">x</a>`, sig)
			default:
				http.Error(w, "refused "+r.RequestURI+" from "+r.Referer(), http.StatusForbidden)
			}
		})
		p := use(newProject(t, site.base, `
start: [{url: BASE/, query: {sig: '${{ hmac_sha256(env.KEY, string(now())) }}'}}]
parsers:
  page: {follow: a, items: {row: {fields: {at: {expr: url}}}}}
sinks: [{file: out.csv}]
`)).setenv("KEY", "a-long-key")
		procs := []*proc{p.run(3, "run", "spec.yaml"), p.run(3, "retry", "spec.yaml")}
		procs = append(procs, p.run(0, "failed", "spec.yaml").prints("/b?sig=[secret]"), p.run(0, "failed", "spec.yaml", "--json"), p.run(0, "status", "spec.yaml"))
		sig := signature.Load().(string)
		equal(t, "requests with the signature", site.hits("/b?sig="+sig), 2)
		shown := p.read("out.csv")
		for _, c := range procs {
			shown += c.stdout.String() + c.stderr.String()
		}
		if strings.Contains(shown, sig) {
			t.Errorf("the signature is shown:\n%s", shown)
		}
	})
}

func TestPagerWhoseNumberIsInTheSession(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]string{
		"a form":          "{submit: button}",
		"a fixed body":    "{url: /turn, form: {go: next}, while: exists('button')}",
		"a body, as read": "{url: /turn, form: {go: \"${{ text('button') }}\"}, while: exists('button')}",
	} {
		for _, settings := range []string{"", "http: {cache: .cache}"} {
			t.Run(name+" "+settings, func(t *testing.T) {
				var mu sync.Mutex
				at := map[string]int{}
				site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
					mu.Lock()
					defer mu.Unlock()
					list := r.URL.Path[1:]
					if cookie, err := r.Cookie("list"); err == nil {
						list = cookie.Value
					}
					http.SetCookie(w, &http.Cookie{Name: "list", Value: list})
					at[list]++
					fmt.Fprintf(w, "<li>%s%d</li>", list, at[list])
					if at[list] < 5 {
						fmt.Fprint(w, "<form method=post action=/turn><button name=go value=next>next</button></form>")
					}
				})
				p := newProject(t, site.base, settings+`
start: [BASE/a, BASE/b]
parsers: {list: {items: {row: {each: li, fields: {name: .}}}, next: `+next+`}}
sinks: [{file: out.csv}]
`)
				var want []string
				for i := range 10 {
					want = append(want, []string{"a", "b"}[i/5]+strconv.Itoa(i%5+1))
				}
				p.run(0, "run", "spec.yaml")
				sameRows(t, p.firstColumn("out.csv"), want)
				if settings != "" {
					p.run(0, "run", "spec.yaml")
					sameRows(t, p.firstColumn("out.csv"), want)
					equal(t, "requests, with a replay", site.hits("/"), len(want))
				}
			})
		}
	}
}

func TestRedoNeverDoublesRowsUnasked(t *testing.T) {
	const tasks = "name: shop\ntasks: {table: book_task}\n"
	for name, c := range map[string]struct {
		top, start string
		refused    bool
	}{
		"a begin hook":      {"hooks: {begin: [{sql: select 1}]}\n", "BASE/1", true},
		"a task under way":  {tasks, "BASE/${{ task.id }}", true},
		"tasks that ended":  {tasks + "queue: {refill: 1, refill_below: 1}\n", "BASE/${{ task.id }}", false},
		"rows on the lists": {"dedup: {requests: forever}\n", "BASE/1", true},
		"remembered rows":   {"dedup: {items: forever}\n", "BASE/1", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Page 1 has 30 rows. Page 2, which is its next page or another task, has 600.
			ownTask := name == "tasks that ended"
			var run atomic.Int64
			site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
				rows, class := 30, "price"
				if r.URL.Path == "/2" {
					if rows = 600; run.Load() == 1 {
						class = "cost"
					}
				} else if !ownTask {
					fmt.Fprint(w, `<a href=/2>next</a>`)
				}
				for i := range rows {
					fmt.Fprintf(w, "<li><i>%d%s/%d</i><b class=%s>1</b>", min(run.Load(), 1), r.URL.Path, i, class)
				}
			})
			p := newProject(t, site.base, c.top+"database: sqlite:out.db\nstart: "+c.start+`
parsers: {list: {items: {row: {each: li, fields: {name: i, price: .price}}}, next: a}}
sinks: [{table: row}]
`)
			db := p.sqlite("out.db")
			if ownTask {
				db.addTasks(2)
			} else {
				db.addTasks(1)
			}
			p.run(0, "run", "spec.yaml")
			db.exec("update book_task set state = 0", "delete from row")
			run.Store(1)
			p.edit("parsers:", "http: {delay: 1500ms}\nparsers:") // so that page 1 is stored before page 2 comes
			p.run(3, "run", "spec.yaml").says("stopped")
			equal(t, "rows stored before the stop", len(db.rows("select name from row")), 30)
			run.Store(2)
			p.edit("http: {delay: 1500ms}\n", "")
			if c.refused {
				p.run(1, "run", "spec.yaml").says("30 rows", "--fresh")
				db.exec("delete from row")
				p.run(0, "run", "spec.yaml", "--fresh")
			} else {
				p.run(0, "run", "spec.yaml")
			}
			equal(t, "rows", len(db.rows("select name from row")), 630)
		})
	}
}

func TestLongChainThatWrapsIntoItsMiddle(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		const last, again = 560, 280
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			n, _ := strconv.Atoi(r.URL.Path[1:])
			if n > last {
				n = again + (n-again)%(last+1-again)
			}
			fmt.Fprintf(w, "<li>%d", n)
		})
		p := use(newProject(t, site.base, `
start: BASE/1
parsers: {list: {items: {row: {each: li, fields: {n: .}}}, next: {url: '/${{ pageno + 1 }}', max: 600}}}
sinks: [{file: out.csv}]
`))
		p.run(0, "run", "spec.yaml").says("page repeats an earlier one")
		equal(t, "rows", len(p.firstColumn("out.csv")), last)
	})
}
