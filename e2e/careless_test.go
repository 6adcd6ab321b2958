package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// The tests in this file do what an operator in a hurry does, and ask whether a good row is gone or an exit 0 is false.

func TestMostlyFailedRunsLeaveTheCompleteFile(t *testing.T) {
	t.Parallel()
	shop := newPriceShop(t, 20)
	p := newProject(t, shop.base, strings.Replace(priceSpec, "table: product", "file: out.csv", 1))
	p.run(0, "run", "spec.yaml")
	for _, c := range []struct{ refusedFrom, rowsInPrev int }{{4, 20}, {16, 20}, {20, 20}, {4, 19}, {4, 19}} {
		shop.refusedFrom.Store(int64(c.refusedFrom))
		p.run(3, "run", "spec.yaml")
		equal(t, "rows in out.csv.prev", len(lines(p.read("out.csv.prev")))-1, c.rowsInPrev)
	}
}

func TestTableIsGuardedWithoutAHistory(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		shop := newPriceShop(t, 30)
		p := use(newProject(t, shop.base, strings.TrimPrefix(priceSpec, "database: sqlite:out.db\n")))
		p.run(0, "run", "spec.yaml")
		shop.renamed.Store(true)
		p.run(0, "reset", "spec.yaml", "--yes")
		p.run(3, "run", "spec.yaml").says("stopped", "100% of those in its table had one")
		p.run(3, "retry", "spec.yaml").says("has not passed")
		db.hasPrices(30, 0)
		p.edit(".price", ".cost")
		p.run(0, "run", "spec.yaml")
		db.hasPrices(30, 1)
	})
}

func TestDeletingFailuresPassesNoRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		shop := newPriceShop(t, 0)
		shop.refusedFrom.Store(3)
		p := use(newProject(t, shop.base, priceBatchSpec+"hooks: {end: [{sql: insert into log select count(*) from product}]}"))
		db.addTasks(5)
		db.exec("create table log (what text)")
		p.run(3, "run", "spec.yaml")
		p.run(0, "reset", "spec.yaml", "--failed", "--yes")
		p.run(3, "retry", "spec.yaml").says("has not passed")
		db.exec("update book_task set state = 0 where id = 1")
		p.run(3, "run", "spec.yaml").says("deleted 3 failures")
		db.logged()
		shop.refusedFrom.Store(9)
		p.run(0, "run", "spec.yaml", "--fresh")
		db.logged("5")
	})
}

func TestStoppedRunDoublesNoRowUnasked(t *testing.T) {
	t.Parallel()
	shop := newPriceShop(t, 20)
	p := newProject(t, shop.base, priceSpec)
	p.edit("list: {", "list: {items: {link: {each: a, fields: {to: '@href'}}}, ")
	p.edit("[{table: product}]", "[{table: product, items: product}, {table: link, items: link}]")
	db := p.sqlite("out.db")
	p.run(0, "run", "spec.yaml")
	shop.renamed.Store(true)
	p.run(3, "run", "spec.yaml").says("stopped")
	p.edit(".price", ".cost")
	p.run(1, "run", "spec.yaml").says("repeat the 20 rows", "--fresh")
	equal(t, "links of two runs", len(db.rows("select * from link")), 40)
	p.run(0, "run", "spec.yaml", "--fresh")
	db.hasPrices(20, 1)
}

func TestDeadLinkIsWeighedAgainstSkippedPagesToo(t *testing.T) {
	t.Parallel()
	shop := newPriceShop(t, 100)
	shop.gone.Store(7)
	p := newProject(t, shop.base, "dedup: {requests: forever}\n"+priceSpec)
	for range 2 {
		p.run(3, "run", "spec.yaml").says("with 1 failure, and passed")
	}
}

func TestLinkBackToAStartPageWithHeadersIsADuplicate(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		fmt.Fprintf(w, `<h1>%s</h1><a href="/">home</a>`, r.Header.Get("X-Shop"))
	})
	p := newProject(t, site.base, `
start: [{url: BASE/, headers: {X-Shop: north}}]
parsers: {home: {follow: a, items: {home: {fields: {shop: h1}}}}}
sinks: [{file: out.csv}]`)
	p.run(0, "run", "spec.yaml")
	sameRows(t, lines(p.read("out.csv")), []string{"shop", "north"})
}

func TestStartingOverPassesNoBatchThatFailedItsCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, newPriceShop(t, 0).base, "database: sqlite:out.db\nchecks: [items.product >= previous.items.product]\n"+priceBatchSpec)
	db := p.sqlite("out.db")
	db.addTasks(5)
	p.run(0, "run", "spec.yaml")
	db.exec("delete from book_task where id > 2")
	db.nextBatchIsDue()
	p.run(3, "run", "spec.yaml")
	p.run(0, "reset", "spec.yaml", "--yes")
	for range 2 {
		p.run(3, "run", "spec.yaml", "--fresh").says("does not hold")
	}
}
