package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

func TestFaultySiteGivesExactlyItsBooks(t *testing.T) {
	for name, spec := range map[string]string{"shelves": testsite.ShelvesSpec, "api": testsite.APISpec} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site, base := catalogue(t, testsite.Options{Books: 300, Faults: true, MissingEvery: 97})
				crawl := use(newProject(t, base, spec)).run(0, "run", "spec.yaml")
				sameRows(t, lines(crawl.stdout.String()), answers(t, site))
				crawl.says("book: 297", "price 100%")
				equal(t, "requests that robots.txt forbids", site.Stats().Forbidden, 0)
			})
		})
	}
}

func TestBadSpecMakesNoRequest(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 10})
	p := newProject(t, base, testsite.ShelvesSpec)
	p.edit("parse: book", "parse: bok")
	p.run(2, "run", "spec.yaml").says("spec.yaml:18:16: ", `"book"`)
	equal(t, "requests", site.Requests(), 0)
}

func TestUnsetVariableMakesNoRequest(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 10})
	p := newProject(t, base, "start: BASE/\nparsers: {p: {follow: [{select: a, query: {key: '${{ env.SHELF_KEY }}'}}]}}")
	p.run(1, "run", "spec.yaml").says("SHELF_KEY is not set")
	equal(t, "requests", site.Requests(), 0)
}

func TestWrongSelectorFailsByNameAndCanBeMended(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 30})
	p := newProject(t, base, testsite.ShelvesSpec+"retry: {retries: 1, backoff: 10ms}\nsinks: [{file: out.jsonl}]\n")
	p.edit("each: article.book", "each: article.boook")
	p.run(3, "run", "spec.yaml").says("30 requests", "article.boook", "spec.yaml:")
	p.edit("article.boook", "article.book")
	p.run(0, "retry", "spec.yaml")
	sameRows(t, lines(p.read("out.jsonl")), answers(t, site))
}

func TestSiteThatIsDownKeepsTheLastOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, fmt.Sprintf("http://127.0.0.1:%d", testserver.FreePort(t)), testsite.ShelvesSpec)
	p.write("out.jsonl", "{\"from\":\"yesterday\"}\n")
	p.run(3, "run", "spec.yaml", "-o", "out.jsonl").says("connection refused")
	holds(t, p.read("out.jsonl"), "yesterday")
}

// A limit on the size of files stands in for a full disk, which needs root to make.
func TestFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 4000})
	p := newProject(t, base, testsite.ShelvesSpec+threeSinks)
	p.wrapper = []string{testserver.Program(t, "prlimit"), "--fsize=400000"}
	p.run(1, "run", "spec.yaml").says("disk", "full")
	p.wrapper = nil
	p.run(0, "run", "spec.yaml")
	p.holdsEveryBookOnce(site)
}

const headingSpec = `
start:
  - url: BASE/${{ task.n }}
    for: {n: 1..3}
parsers:
  page:
    items:
      page:
        fields:
          heading: h1
`

func heading(w http.ResponseWriter, text string) { fmt.Fprintf(w, "<h1>%s</h1>", text) }

func TestRetriesAreCountedExactly(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/2" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		heading(w, r.URL.Path)
	})
	crawl := newProject(t, site.base, headingSpec+"retry: {retries: 2, backoff: 10ms}").run(3, "run", "spec.yaml")
	crawl.says("status 500 (2)", "1 request: status 500")
	equal(t, "fetches of the broken page", site.hits("/2"), 3)
	equal(t, "items", len(lines(crawl.stdout.String())), 2)
}

func TestStopRuleLeavesTheRestPending(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if r.URL.Path == "/2" && visit == 1 {
				w.WriteHeader(http.StatusPaymentRequired)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+"rules: [{when: status == 402, then: stop, reason: credit is spent}]"))
		p.run(1, "run", "spec.yaml", "-o", "out.csv").says("credit is spent")
		p.run(0, "run", "spec.yaml", "-o", "out.csv")
		sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
	})
}

func TestStartSources(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 3})
	const parser = "parsers: {book: {items: {book: {fields: {id: {type: int, select: 'article::attr(data-id)'}}}}}}\n"
	const byID = "\n    url: BASE/book/${{ task.id }}\n"
	for name, start := range map[string]string{
		"urls":    "url: [BASE/book/1, BASE/book/2, BASE/book/3]\n",
		"for":     "for: {id: 1..3}" + byID,
		"csv":     "file: ids.csv" + byID,
		"stdin":   "file: '-'\n",
		"sitemap": "sitemap: BASE/sitemap.xml\n",
		"sql":     "sql: select id from wanted" + byID,
		"repeat":  "sql: select id from wanted\n    repeat: true" + byID,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, base, "database: sqlite:in.db\n"+parser+"start:\n  - "+start)
			p.write("ids.csv", "ID;Note\r\n1;a\r\n\r\n2;b\r\n3;c\r\n")
			p.stdin = strings.NewReader(fmt.Sprintf("%[1]s/book/1\n%[1]s/book/2\n%[1]s/book/3\n", base))
			p.sqlite("in.db").exec("create table wanted (id int)", "insert into wanted values (1), (2), (3)")
			p.run(0, "run", "spec.yaml", "-o", "out.csv")
			sameRows(t, p.firstColumn("out.csv"), answerIDs(site))
		})
	}
}

func TestUnusableStartRowIsReportedAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	p := newProject(t, site.base, "database: sqlite:in.db"+headingSpec)
	p.edit("for: {n: 1..3}", "sql: select n from wanted")
	p.sqlite("in.db").exec("create table wanted (n int)", "insert into wanted values (1), (null), (3)")
	p.run(3, "run", "spec.yaml", "-o", "out.csv").says("1 row: unusable row", "task.n")
	sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/3"})
}

func TestUsageMistakes(t *testing.T) {
	t.Parallel()
	p := newProject(t, "http://127.0.0.1:1", headingSpec)
	for args, want := range map[string]string{
		"run":                           "takes one or more specs",
		"rnu spec.yaml":                 "run",
		"run missing.yaml":              "missing.yaml",
		"run spec.yaml --var nope=1":    "nope",
		"run spec.yaml -o out.xls":      ".csv",
		"run spec.yaml --role worker":   "--redis",
		"run spec.yaml --log-format xm": "text or json",
	} {
		p.run(2, strings.Fields(args)...).says(want)
	}
}

func TestStartFileWithNoRowsIsSaidToBeEmpty(t *testing.T) {
	t.Parallel()
	p := newProject(t, "http://127.0.0.1:1", headingSpec)
	p.edit("for: {n: 1..3}", "file: rows.csv")
	p.write("rows.csv", "n\n")
	p.run(3, "run", "spec.yaml").says("rows.csv gave no rows")
}

func TestRaisedCentsAreNotReadAsALargerPrice(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) { heading(w, "$12<sup>99</sup>") })
	p := newProject(t, site.base, headingSpec+"retry: {retries: 0}")
	p.edit("heading: h1", "price: {select: h1, type: decimal}")
	p.run(3, "run", "spec.yaml").says(`"$12 99"`)
}
