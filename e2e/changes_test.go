package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testserver"
)

// A changingShop has an index, and a page for each product. A negative price is that status instead.
type changingShop struct {
	base   string
	mu     sync.Mutex
	prices map[int]int
	served atomic.Int64
}

func newChangingShop(t *testing.T, products int) *changingShop {
	s := &changingShop{prices: map[int]int{}}
	s.set(1, products, 10)
	s.base = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		id, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/p/"))
		switch price := s.prices[id]; {
		case id == 0:
			for _, id := range slices.Sorted(maps.Keys(s.prices)) {
				fmt.Fprintf(w, `<a href="/p/%d">x</a>`, id)
			}
		case price < 0:
			w.WriteHeader(-price)
		default:
			fmt.Fprintf(w, "<h1>%d</h1><b>%d</b>", id, price)
		}
		s.served.Add(1)
	}).base
	return s
}

// set gives products a price, or removes them if that is 0.
func (s *changingShop) set(first, last, price int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := first; id <= last; id++ {
		if s.prices[id] = price; price == 0 {
			delete(s.prices, id)
		}
	}
}

const changesSpec = `
start: BASE/
queue: {lease: 1s}
http: {concurrency: 2}
parsers:
  index:
    follow: [{select: a, parse: product}]
  product:
    items:
      product:
        key: id
        fields: {id: {select: h1, type: int}, price: {select: b, type: int}}
sinks:
  - {file: latest.jsonl, changes: true}
  - {file: log.csv, changes: [price], append: true}
  - {table: log, database: "sqlite:log.db", changes: [price]}
  - {file: all.csv}
`

// A changed is a row that products from first to last all give. before is 0 for none.
type changed struct {
	change                     string
	first, last, price, before int
}

// hasChanges checks the file that is replaced, and the file and table that hold every change so far.
func (p *project) hasChanges(latest, log []changed) {
	p.t.Helper()
	write := func(all []changed, format, none, before string) (rows []string) {
		for _, c := range all {
			was := none
			if c.before != 0 {
				was = fmt.Sprintf(before, c.before)
			}
			for id := c.first; id <= c.last; id++ {
				rows = append(rows, fmt.Sprintf(format, c.change, id, c.price, was))
			}
		}
		return rows
	}
	sameRows(p.t, lines(p.read("latest.jsonl")), write(latest, `{"_change":%q,"id":%d,"price":%d,"_before":%s}`, "null", `{"price":%d}`))
	sameRows(p.t, lines(p.read("log.csv")), append(write(log, "%s,%d,%d,%s", "", `"{""price"":%d}"`), "_change,id,price,_before"))
	sameRows(p.t, p.sqlite("log.db").rows("SELECT * FROM log"), write(log, "%s|%d|%d|%s", "", `{"price":%d}`))
}

func TestFourRunsWithKillsGiveExactlyTheChanges(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newChangingShop(t, 60)
		hook, alerts := webhook(t)
		// The hook waits while the file "hold" exists, so that a run can be killed after its report.
		p := use(newProject(t, shop.base, changesSpec+`
alerts: {on_finish: true, to: [{webhook: '`+hook+`'}]}
hooks: {end: [{when: true, run: [sh, -c, 'echo >> ends; while [ -e hold ]; do sleep 0.05; done']}]}
`))
		p.write("ends", "")
		run := func(code int) *proc {
			p.write("hold", "")
			for i, pages := range []int64{15, 25, 1000} {
				from, ends := shop.served.Load(), p.read("ends")
				crawl := p.start("run", "spec.yaml")
				crawl.await("some pages, or the end", func() bool { return shop.served.Load() >= from+pages || p.read("ends") != ends })
				time.Sleep(time.Duration(i) * 15 * time.Millisecond) // to kill at another step of the work
				crawl.kill()
			}
			must(t, os.Remove(p.path("hold")))
			return p.run(code, "run", "spec.yaml")
		}

		log := []changed{{"new", 1, 60, 10, 0}}
		run(0).says("product: 60 new, 0 changed, 0 gone")
		p.hasChanges(log, log)

		shop.set(1, 5, 11)
		shop.set(6, 8, 0)
		shop.set(61, 62, 20)
		second := []changed{{"changed", 1, 5, 11, 10}, {"gone", 6, 8, 10, 0}, {"new", 61, 62, 20, 0}}
		run(0).says("product: 2 new, 5 changed, 3 gone")
		log = append(log, second...)
		p.hasChanges(second, log)
		holds(t, alerts.String(), "product: 2 new, 5 changed, 3 gone")

		shop.set(10, 12, 12)
		shop.set(13, 14, 0)
		shop.set(30, 50, -http.StatusForbidden)
		shop.set(63, 63, 30)
		third := []changed{{"changed", 10, 12, 12, 10}, {"new", 63, 63, 30, 0}}
		run(3).says("product: 1 new, 3 changed; none counts as gone, since 21 failures may hide some", "the report of 4 changes")
		log = append(log, third...)
		p.hasChanges(nil, log)

		shop.set(30, 50, 10)
		shop.set(40, 40, 13)
		shop.set(6, 6, 10)
		fourth := []changed{{"gone", 13, 14, 10, 0}, {"changed", 40, 40, 13, 10}, {"new", 6, 6, 10, 0}}
		run(0).says("product: 2 new, 4 changed, 2 gone")
		p.hasChanges(append(third, fourth...), append(log, fourth...))
		equal(t, "rows of the sink with no changes", len(p.firstColumn("all.csv")), 59)
	})
}

func TestGoneWaitsForARunThatPassedAndSawEverything(t *testing.T) {
	first, gone := changed{"new", 1, 10, 10, 0}, changed{"gone", 1, 3, 10, 0}
	for name, test := range map[string]func(*project, *changingShop){
		"a check, then accept": func(p *project, _ *changingShop) {
			p.edit("sinks:", "checks: [changes.product.gone < 3]\nsinks:")
			p.run(3, "run", "spec.yaml").says("changes.product.gone is 3")
			p.hasChanges(nil, []changed{first})
			p.run(0, "accept", "spec.yaml")
		},
		"a failure, then retry": func(p *project, shop *changingShop) {
			shop.set(4, 4, -http.StatusForbidden)
			p.run(3, "run", "spec.yaml")
			shop.set(4, 4, 10)
			p.run(0, "retry", "spec.yaml").says("3 gone")
		},
		"a failure that is accepted": func(p *project, shop *changingShop) {
			shop.set(4, 4, -http.StatusForbidden)
			p.run(3, "run", "spec.yaml")
			p.run(0, "accept", "spec.yaml")
			p.hasChanges(nil, []changed{first})
			shop.set(4, 4, 10)
			p.run(0, "run", "spec.yaml")
		},
		"dead links to the products themselves": func(p *project, shop *changingShop) {
			shop.set(1, 3, -http.StatusNotFound)
			p.edit("sinks:", "checks: [failed < 5]\nsinks:")
			p.run(3, "run", "spec.yaml")
		},
		"a trial, a pause and lasting dedup": func(p *project, _ *changingShop) {
			p.run(0, "run", "spec.yaml", "--limit", "100", "-o", "trial.jsonl")
			p.run(0, "run", "spec.yaml", "--limit", "3")
			p.edit("sinks:", "dedup: {items: 1d}\nsinks:")
			p.run(0, "run", "spec.yaml", "--fresh").says("none counts as gone, since lasting dedup")
			p.edit("dedup: {items: 1d}\n", "")
			p.run(0, "run", "spec.yaml")
		},
		"a run that is abandoned after its report": func(p *project, _ *changingShop) {
			p.edit("sinks:", "hooks: {end: [{run: ['false']}]}\nsinks:")
			p.run(1, "run", "spec.yaml")
			p.edit("'false'", "'true'")
			p.run(0, "run", "spec.yaml", "--fresh")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := newChangingShop(t, 10)
			p := newProject(t, shop.base, changesSpec)
			p.run(0, "run", "spec.yaml")
			shop.set(1, 3, 0)
			test(p, shop)
			p.hasChanges([]changed{gone}, []changed{first, gone})
		})
	}
}

func TestStoppedOrAbandonedRunLosesNoChanges(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newChangingShop(t, 20)
		p := use(newProject(t, shop.base, changesSpec+"rules: [{when: status == 418, then: stop}]\n"))
		p.run(0, "run", "spec.yaml")
		shop.set(1, 20, 11)
		p.run(0, "run", "spec.yaml", "--limit", "6")
		shop.set(15, 15, -http.StatusTeapot)
		p.run(1, "run", "spec.yaml", "--fresh")
		if rows := len(lines(p.read("log.csv"))); rows < 30 {
			t.Errorf("the appended file has only %d lines", rows)
		}
		shop.set(15, 15, 11)
		p.run(0, "run", "spec.yaml", "--fresh")
		dearer := changed{"changed", 1, 20, 11, 10}
		p.hasChanges([]changed{dearer}, []changed{{"new", 1, 20, 10, 0}, dearer})
	})
}

func TestMistakesInChanges(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"changes: true", "changes: [prise]", `"prise" is not a stored field of product; did you mean "price"?`},
		{"changes: true", "changes: []", `"changes" is empty; give it an entry, as in changes: [price, stock]`},
		{"changes: true", "changes: {price: true}", `"changes" takes true, or a list of fields, but this is a map`},
		{"key: id", "", `changes compares each item with the last of the same key, but the item "product" has no key; give it one, or remove changes`},
		{"{id:", "{_before: b, id:", `changes adds the field "_before", which the item "product" has already; rename that field`},
		{"table: log,", "table: log, overwrite: [price],", "with changes, each change is a new row, so nothing is overwritten; remove overwrite"},
		{"sinks:", "checks: [changes.product.gnoe < 1]\nsinks:", `did you mean "gone"?`},
	} {
		p := newProject(t, "http://127.0.0.1:1", changesSpec)
		p.edit(c[0], c[1])
		p.run(2, "validate", "spec.yaml").says(c[2])
	}
}

// inTwoRuns makes product 1 cheaper and takes product 2 away between two runs of a spec with these sinks.
func inTwoRuns(t *testing.T, sinks string, prepare func(*project)) *project {
	shop := newChangingShop(t, 3)
	head, _, _ := strings.Cut(changesSpec, "sinks:")
	p := newProject(t, shop.base, head+sinks)
	prepare(p)
	p.run(0, "run", "spec.yaml")
	shop.set(1, 1, 9)
	shop.set(2, 2, 0)
	p.run(0, "run", "spec.yaml")
	return p
}

func TestChangesInEveryFormat(t *testing.T) {
	t.Parallel()
	duckdb, python := testserver.Program(t, "duckdb"), testserver.Python(t, "openpyxl")
	var server *testserver.S3Server
	var bucket string
	p := inTwoRuns(t, `sinks:
  - {file: c.parquet, changes: true}
  - {file: c.xlsx, changes: true}
  - {file: c.json, changes: true}
  - {file: c.tsv.gz, changes: true}
  - {file: c.jsonl.zst, changes: true}
  - {file: 's3://${{ env.BUCKET }}/c.parquet', changes: true}
  - {run: [sh, -c, 'cat >> got.jsonl'], changes: true}
`, func(p *project) { server, bucket = p.withBucket() })
	object, _ := server.Read(t, bucket, "c.parquet")
	p.write("object.parquet", object)
	want := []string{"changed|1|9|10", "gone|2|10|-"}
	for _, from := range []string{"'c.parquet'", "'object.parquet'", "'c.json'", "'c.tsv.gz'", "'c.jsonl.zst'", "'got.jsonl' where _change <> 'new'"} {
		sameRows(t, p.linesOf(duckdb, "-list", "-noheader", "-c",
			"select _change, id, price, coalesce(regexp_extract(_before::text, '[0-9]+'), '-') from "+from), want)
	}
	sameRows(t, p.linesOf(duckdb, "-list", "-noheader", "-c", "select _before from 'c.parquet' where id = '1'"), []string{`{"price":10}`})
	sameRows(t, p.linesOf(python, "-c", "import openpyxl\nfor r in openpyxl.load_workbook('c.xlsx')['product'].values: print(*r)"),
		[]string{"_change id price _before", `changed 1 9 {"price":10}`, "gone 2 10 None"})
}

func TestChangesInEveryDatabase(t *testing.T) {
	t.Parallel()
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		inTwoRuns(t, "sinks: [{table: log, changes: true}]", func(p *project) { p.setenv("CRAWLRUN_DATABASE", url) })
		db := openDatabase(t, url)
		sameRows(t, db.rows("SELECT _change, id, price FROM log"), []string{"new|1|10", "new|2|10", "new|3|10", "changed|1|9", "gone|2|10"})
		before := strings.Join(db.rows("SELECT _before FROM log"), "")
		equal(t, "_before", strings.ReplaceAll(before, " ", ""), `{"price":10}`)
	})
}

func TestOnlyAWholeBatchFindsKeysGone(t *testing.T) {
	t.Parallel()
	for batch, want := range map[string]string{"{every: 1d}": "0 changed, 1 gone", "{every: 1d, reset: false}": "none counts as gone"} {
		shop := newChangingShop(t, 4)
		p := newProject(t, shop.base, changesSpec+"name: stocktake\ndatabase: sqlite:tasks.db\ntasks: {table: task, batch: "+batch+"}\n")
		p.edit("start: "+shop.base+"/", "start: {url: '"+shop.base+"/p/${{ task.id }}', parse: product}")
		p.edit("  index:\n    follow: [{select: a, parse: product}]\n", "")
		db := p.sqlite("tasks.db")
		db.exec("CREATE TABLE task (id INTEGER PRIMARY KEY, state INTEGER DEFAULT 0)", "INSERT INTO task (id) VALUES (1), (2), (3)")
		p.run(0, "run", "spec.yaml")
		db.exec("DELETE FROM task WHERE id = 3", "INSERT INTO task (id) VALUES (4)")
		db.makeDue()
		p.run(0, "run", "spec.yaml").says("product: 1 new", want)
	}
}
