package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// pathSite gives each page its path as its heading.
func pathSite(t *testing.T) *smallSite {
	return pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
}

const oneAtATime = "http: {concurrency: 1}\n"

func (p *project) lacks(name string) {
	p.t.Helper()
	if _, err := os.Stat(p.path(name)); err == nil {
		p.t.Errorf("%s exists", name)
	}
}

func TestBadRunsLeaveTheLastGoodOutput(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var edition atomic.Int64
		site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
			heading(w, fmt.Sprint("edition ", edition.Load()))
		})
		p := use(newProject(t, site.base, headingSpec+"checks: [items.page == 3]\n"))
		p.edit("for: {n: 1..3}", "file: rows.csv")
		run := func(code int, rows string, flags ...string) string {
			t.Helper()
			edition.Add(1)
			p.write("rows.csv", rows)
			p.run(code, append([]string{"run", "spec.yaml", "-o", "out.csv"}, flags...)...)
			return p.read("out.csv")
		}
		const all, few = "n\n1\n2\n3\n", "n\n1\n"
		run(0, all)
		good := run(0, all)
		for _, twice := range []func(){
			func() { run(3, "") },
			func() { run(0, all, "--limit", "1", "--fresh") },
			func() { run(3, few, "--fresh") },
		} {
			twice()
			twice()
			if p.read("out.csv") != good && p.read("out.csv.prev") != good {
				t.Fatalf("the good output is gone: %q and %q are left", p.read("out.csv"), p.read("out.csv.prev"))
			}
		}
		accepted := p.read("out.csv")
		p.run(0, "accept", "spec.yaml")
		run(0, all)
		equal(t, "out.csv.prev", p.read("out.csv.prev"), accepted)
		p.lacks("out.csv.kept")
	})
}

func TestRunThatRetryMakesGoodIsKept(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if r.URL.Path == "/2" && visit == 1 {
				w.WriteHeader(http.StatusForbidden)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+"checks: [items.page == 3]\nsinks: [{file: out.csv}]\n"))
		p.write("out.csv", "heading\nolder\n")
		p.run(3, "run", "spec.yaml")
		p.run(0, "retry", "spec.yaml")
		p.run(0, "run", "spec.yaml", "--limit", "1")
		sameRows(t, p.firstColumn("out.csv.prev"), []string{"/1", "/2", "/3"})
	})
}

func TestInputsAndURLsAreNoOutputs(t *testing.T) {
	t.Parallel()
	site := pathSite(t)
	p := newProject(t, site.base, headingSpec)
	p.edit("for: {n: 1..3}", "file: rows.csv")
	p.write("rows.csv", "n\n1\n")
	must(t, os.Symlink("spec.yaml", p.path("link.jsonl")))
	p.run(2, "run", "spec.yaml", "-o", "./rows.csv").says("a start file", "choose another file")
	p.run(2, "run", "spec.yaml", "-o", "link.jsonl").says("the spec", "choose another file")
	p.run(2, "run", "spec.yaml", "-o", "gs://bucket/a.csv").says("gs:// begins a URL")
	p.run(1, "run", "spec.yaml", "--state-dir", "s3://bucket/state").says("s3:// begins a URL")
	spec := p.read("spec.yaml")
	for keys, want := range map[string]string{
		"sinks: [{file: rows.csv}]":            "a start file",
		"sinks: [{file: 'gs://bucket/a.csv'}]": "gs:// begins a URL",
		"http: {cache: 's3://bucket/cache'}":   "s3:// begins a URL",
	} {
		p.write("spec.yaml", spec+keys)
		p.run(2, "validate", "spec.yaml").says(want)
	}
	p.write("spec.yaml", spec+`sinks: [{file: "${{ run.id == '' ? 'a' : 'rows' }}.csv"}]`)
	p.run(1, "run", "spec.yaml").says("a start file")
	equal(t, "the start file", p.read("rows.csv"), "n\n1\n")
	equal(t, "requests", site.hits("/"), 0)
	p.lacks("s3:")
}

func TestSaveDestroysNothing(t *testing.T) {
	t.Parallel()
	const pdf = "%PDF-1.7 the report"
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		switch {
		case r.URL.Path == "/":
			for _, name := range []string{"rows.csv", "out.csv", "empty.pdf", "gated.pdf", "late.pdf"} {
				fmt.Fprintf(w, `<h1>files</h1><a href="/%s">%[1]s</a>`, name)
			}
		case r.URL.Path == "/gated.pdf":
			fmt.Fprint(w, "<!doctype html><form>Sign in</form>")
		case r.URL.Path == "/empty.pdf", r.URL.Path == "/late.pdf" && visit == 1:
		default:
			fmt.Fprint(w, pdf)
		}
	})
	p := newProject(t, site.base, `
start: [{file: data/rows.csv}]
retry: {retries: 1, backoff: 10ms}
parsers:
  index:
    items: {page: {fields: {heading: h1}}}
    follow: [{select: a, parse: file}]
  file:
    save: data/${{ last(split(url, '/')) }}
sinks: [{file: data/out.csv}]
`)
	rows := "url\n" + site.base + "/\n"
	p.write("data/rows.csv", rows)
	p.write("data/gated.pdf", pdf)
	p.run(3, "run", "spec.yaml").says("a start file", "a sink's file", "the response is empty", "sign-in")
	equal(t, "the start file", p.read("data/rows.csv"), rows)
	equal(t, "the sink", p.read("data/out.csv"), "heading\nfiles\n")
	equal(t, "the old report", p.read("data/gated.pdf"), pdf)
	equal(t, "the report that came at the second try", p.read("data/late.pdf"), pdf)
	p.lacks("data/empty.pdf")
}

func TestTrialChangesNoTaskOrBatch(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		const tasks = 30
		site, base := catalogue(t, testsite.Options{Books: tasks})
		hook, alerts := webhook(t)
		p := use(newProject(t, base, testsite.BatchSpec+"hooks: {begin: [{run: [touch, began]}], end: [{run: [touch, ended]}]}\n"+
			"alerts: {on_finish: true, to: [{webhook: '"+hook+"'}]}\n"))
		db.addTasks(tasks)
		before := db.rows("select * from book_task")
		p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "5").says("trial")
		equal(t, "rows of the trial", len(p.firstColumn("sample.csv")), 5)
		p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "99").says("trial")
		sameRows(t, p.firstColumn("sample.csv"), answerIDs(site))
		p.run(2, "run", "spec.yaml", "-o", "sample.csv").says("marked as done", "--limit")
		sameRows(t, db.rows("select * from book_task"), before)
		equal(t, "alerts", alerts.String(), "")
		p.lacks("began")
		p.lacks("ended")

		p.run(0, "run", "spec.yaml", "--limit", "10")
		p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "20", "--fresh")
		p.run(0, "run", "spec.yaml").says("resuming")
		p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "3")
		equal(t, "rows of a trial when no batch is due", len(p.firstColumn("sample.csv")), 3)
		sameRows(t, db.rows("select id from book"), answerIDs(site))
		sameRows(t, db.rows("select id, done_count from stocktake_batch_record"), []string{"1|30"})
	})
}

func TestTrialChangesNoSeenSetOrOutput(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		p := use(newProject(t, pathSite(t).base, headingSpec+"dedup: {items: forever}\nsinks: [{file: out.csv}]\n"))
		p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "2")
		p.run(2, "run", "spec.yaml", "-o", "sample.csv").says("lasting dedup", "--limit")
		p.run(0, "run", "spec.yaml")
		p.run(2, "run", "spec.yaml", "-o", "out.csv", "--limit", "2").says("a sink's file", "choose another file")
		equal(t, "items of a trial after a run", len(lines(p.run(0, "run", "spec.yaml", "-o", "-", "--limit", "9").stdout.String())), 3)
		sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
	})
}

func TestTrialTakesNoRowFromRedis(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t)
	client := goredis.NewClient(&goredis.Options{Addr: redis.Addr()})
	defer client.Close()
	must(t, client.RPush(t.Context(), "rows", `{"n":1}`, `{"n":2}`, `{"n":3}`).Err())
	p := newProject(t, pathSite(t).base, headingSpec+"sinks: [{file: out.csv}]\nqueue: {refill: 2}\n").setenv("CRAWLRUN_REDIS", redis.URL())
	p.edit("for: {n: 1..3}", "redis: rows")
	p.run(0, "run", "spec.yaml", "-o", "sample.csv", "--limit", "9")
	sameRows(t, p.firstColumn("sample.csv"), []string{"/1", "/2", "/3"})
	sameRows(t, client.Keys(t.Context(), "*").Val(), []string{"rows"})
	equal(t, "rows left", client.LLen(t.Context(), "rows").Val(), 3)
}

// Each list page has an item and leads to two products, and each product to its reviews.
func TestFreshOnAnAppendedFile(t *testing.T) {
	const spec = oneAtATime + `
start: [{url: "BASE/${{ task.id }}", for: {id: 1..3}}]
parsers:
  list:
    items: {page: {fields: {heading: h1}}}
    follow: [{select: a, parse: product}]
  product:
    items: {page: {fields: {heading: h1}}}
    follow: [{select: a, parse: reviews}]
  reviews:
    items: {page: {fields: {heading: h1}}}
sinks: [{file: out.csv, append: true}]
`
	want := []string{"older"}
	for n := 1; n <= 3; n++ {
		for _, path := range []string{"", "/a", "/b", "/a/a", "/a/b", "/b/a", "/b/b"} {
			want = append(want, fmt.Sprint("/", n, path))
		}
	}
	for name, edit := range map[string]*strings.Replacer{
		"plain":         strings.NewReplacer(),
		"lasting pages": strings.NewReplacer("parse: product", "parse: product, dedup: forever"),
		"lasting items": strings.NewReplacer("sinks:", "dedup: {items: forever}\nsinks:"),
		"tasks":         strings.NewReplacer(", for: {id: 1..3}", "", "sinks:", "database: sqlite:in.db\ntasks: {table: job}\nsinks:"),
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
					fmt.Fprintf(w, `<h1>%s</h1><a href="%[1]s/a">a</a><a href="%[1]s/b">b</a>`, r.URL.Path)
				})
				p := use(newProject(t, site.base, edit.Replace(spec)))
				p.sqlite("in.db").exec("create table job (id int primary key, state int default 0)", "insert into job (id) values (1), (2), (3)")
				p.write("out.csv", "heading\nolder\n")
				p.run(0, "run", "spec.yaml", "--limit", "5")
				p.run(0, "run", "spec.yaml", "--fresh", "--limit", "14")
				p.run(0, "run", "spec.yaml", "--fresh")
				sameRows(t, p.firstColumn("out.csv"), want)
			})
		})
	}
}

func TestResumeUnderChangedFields(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if r.URL.Path == "/3" && visit == 1 {
				w.WriteHeader(http.StatusPaymentRequired)
			}
			fmt.Fprintf(w, "<h1>first</h1><h2>second</h2>")
		})
		p := use(newProject(t, site.base, headingSpec+oneAtATime+"rules: [{when: status == 402, then: stop}]\nsinks: [{file: out.csv}]\n"))
		p.run(0, "run", "spec.yaml", "--limit", "1")
		p.edit("heading: h1", "heading: h2")
		p.run(1, "run", "spec.yaml").says("--limit", "fields", "--fresh")
		p.edit("heading: h2", "heading: {select: 'h1'} # the same, spelt another way")
		p.run(1, "run", "spec.yaml", "--limit", "5").says("resuming", "stopped")
		p.edit("'h1'", "h2")
		p.run(0, "run", "spec.yaml").says("2 rows", "earlier")
		if got := p.firstColumn("out.csv"); !slices.Equal(got, []string{"first", "first", "second"}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestItemsOnATerminalAreEscaped(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) { heading(w, "a\x1b\u009b\u202eb\x7fc") })
	p := newProject(t, site.base, headingSpec)
	p.run(0, "run", "spec.yaml").prints("\u009b\u202e")
	p.wrapper = []string{"sh", "-c", `exec "$0" -qec "$*" /dev/null`, testserver.Program(t, "script")}
	p.run(0, "run", "spec.yaml").prints(`\u001b\u009b\u202eb\u007fc`)
}
