package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// A priceShop lists its products on /, and has a page for each. Tests change it between runs.
type priceShop struct {
	*smallSite
	// Products up to unpriced have no price, and those from refusedFrom on answer 403.
	unpriced, refusedFrom atomic.Int64
	// gone is the product that answers 404.
	gone atomic.Int64
	// renamed calls the price .cost, and adds one to it.
	renamed atomic.Bool
}

func newPriceShop(t *testing.T, products int) *priceShop {
	s := &priceShop{}
	s.refusedFrom.Store(1 << 30)
	s.smallSite = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		id, _ := strconv.ParseInt(strings.TrimPrefix(r.URL.Path, "/p/"), 10, 64)
		switch {
		case r.URL.Path == "/":
			for id := 1; id <= products; id++ {
				fmt.Fprintf(w, `<a href="/p/%d">more</a>`, id)
			}
		case id == s.gone.Load():
			http.NotFound(w, r)
		case id >= s.refusedFrom.Load():
			w.WriteHeader(http.StatusForbidden)
		case id <= s.unpriced.Load():
			fmt.Fprintf(w, "<h1>%d</h1>", id)
		case s.renamed.Load():
			fmt.Fprintf(w, "<h1>%d</h1><b class=cost>%d</b>", id, id+1)
		default:
			fmt.Fprintf(w, "<h1>%d</h1><b class=price>%d</b>", id, id)
		}
	})
	return s
}

const productParser = `
  product:
    items:
      product:
        key: id
        fields:
          id: {select: h1, type: int}
          price: {select: .price, type: int}
sinks: [{table: product}]
`

const (
	priceSpec      = "database: sqlite:out.db\nstart: BASE/\nparsers:\n  list: {follow: {select: a, parse: product}}" + productParser
	priceBatchSpec = "name: shop\ntasks: {table: book_task, batch: {every: 7d}}\nstart: BASE/p/${{ task.id }}\nparsers:" + productParser
	// loggingHooks each leave a row in the table log.
	loggingHooks = `
hooks:
  end:
    - sql: insert into log select count(*) from product
    - {when: true, sql: insert into log values ('always')}
    - {when: not run.passed and failed > 0, sql: insert into log values ('alarm')}
`
)

// hasPrices checks that n products cost their id and raise.
func (d *database) hasPrices(n, raise int) {
	d.t.Helper()
	equal(d.t, "right prices", len(d.rows(fmt.Sprintf("select id from product where price = id + %d", raise))), n)
}

func (d *database) logged(want ...string) {
	d.t.Helper()
	sameRows(d.t, d.rows("select what from log"), want)
}

// nextBatchIsDue moves the batches of the spec named shop into the past.
func (d *database) nextBatchIsDue() {
	d.exec("update shop_batch_record set batch_date = '2020-01-01 00:00:00'")
}

func TestEndHookIsOwedUntilTheRunPasses(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 5)
		p := use(newProject(t, shop.base, priceSpec+loggingHooks))
		db := p.sqlite("out.db")
		db.exec("create table log (what text)")
		shop.refusedFrom.Store(1)
		p.run(3, "run", "spec.yaml").says("no item was stored", "the end hook at spec.yaml:16:7 is held back")
		p.run(0, "status", "spec.yaml").prints("not passed", "owed")
		shop.refusedFrom.Store(5)
		p.run(3, "retry", "spec.yaml").says("is held back")
		db.logged("always", "alarm")
		shop.refusedFrom.Store(9)
		p.run(0, "retry", "spec.yaml")
		db.logged("always", "alarm", "5")
		equal(t, "passed", p.status().Passed, true)

		db.exec("delete from log")
		shop.refusedFrom.Store(5)
		p.run(3, "run", "spec.yaml")
		p.run(3, "run", "spec.yaml").says("what it was owed lapses")
		db.exec("alter table log rename to away")
		p.run(1, "accept", "spec.yaml").says("the hook failed")
		db.exec("alter table away rename to log")
		p.run(0, "accept", "spec.yaml")
		p.run(0, "accept", "spec.yaml").says("Nothing to accept")
		p.run(3, "retry", "spec.yaml").says("with 1 failure, and passed")
		db.logged("always", "alarm", "always", "alarm", "5")
	})
}

func TestAcceptReachesALiveCoordinator(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 5)
		shop.refusedFrom.Store(5)
		p := use(newProject(t, shop.base, priceSpec+loggingHooks))
		db := p.sqlite("out.db")
		db.exec("create table log (what text)")
		crawl := p.start("run", "spec.yaml", "--keep-alive").awaitLog("owed: ")
		p.run(0, "accept", "spec.yaml")
		db.logged("always", "alarm", "4")
		crawl.signal(syscall.SIGTERM)
		crawl.exits(130)
	})
}

func TestOneDeadLinkInAHundredPasses(t *testing.T) {
	t.Parallel()
	shop := newPriceShop(t, 100)
	shop.gone.Store(7)
	p := newProject(t, shop.base, priceSpec+loggingHooks)
	db := p.sqlite("out.db")
	db.exec("create table log (what text)")
	p.run(3, "run", "spec.yaml").says("with 1 failure, and passed")
	db.logged("always", "99")
}

func TestBuiltInChecks(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 20)
		for i, c := range []struct {
			old, with string
			code      int
			says      string
		}{
			{"select: .price", "select: .prize", 3, "product.price matched in none of 20 rows"},
			{"select: .price", "select: .prize, default: null", 0, "product: 20"},
			{"key: id", "each: article", 3, "no item was stored"},
			{"key: id", "when: item.price > 99", 0, "product: 0"},
			{"select: a,", "select: a, when: 'false',", 0, "product: 0"},
			{"parsers:", "rules: [{when: depth > 0, then: skip}]\nparsers:", 0, "product: 0"},
			{"start: " + shop.base + "/", "start: [{file: none.txt}]", 3, "none.txt gave no rows"},
		} {
			p := use(newProject(t, shop.base, fmt.Sprintf("name: shop%d\nretry: {retries: 0}\n%s", i, priceSpec)))
			p.write("none.txt", "")
			p.edit(c.old, c.with)
			p.run(c.code, "run", "spec.yaml").says(c.says)
		}
		for _, what := range []string{"items", "requests"} {
			p := use(newProject(t, shop.base, fmt.Sprintf("name: %s\ndedup: {%[1]s: forever}\n%s", what, priceSpec)))
			p.run(0, "run", "spec.yaml")
			p.run(0, "run", "spec.yaml").says("product: 0")
		}
	})
}

func TestRenamedFieldLeavesStoredValues(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 50)
		p := use(newProject(t, shop.base, priceSpec))
		db := p.sqlite("out.db")
		p.run(0, "run", "spec.yaml")
		shop.renamed.Store(true)
		for range 2 {
			p.run(3, "run", "spec.yaml").says("stopped", "product.price has no value in the last 50 rows", "crawlrun accept")
			db.hasPrices(50, 0)
		}
		p.run(0, "status", "spec.yaml").prints("stopped", "product.price")
		p.edit(".price", ".cost")
		p.run(0, "run", "spec.yaml")
		db.hasPrices(50, 1)

		// A first category that lacks the field is stored as it is.
		shop.unpriced.Store(40)
		p.run(0, "run", "spec.yaml")
		db.hasPrices(10, 1)

		shop.unpriced.Store(50)
		p.run(3, "run", "spec.yaml")
		db.hasPrices(10, 1)
		p.run(0, "accept", "spec.yaml").says("product.price")
		before := shop.hits("/")
		p.run(0, "run", "spec.yaml")
		equal(t, "pages fetched after accept", shop.hits("/")-before, 0)
		db.hasPrices(0, 1)
		p.run(0, "run", "spec.yaml")
	})
}

func TestRenamedFieldLeavesNoLastingMarks(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 0)
		p := use(newProject(t, shop.base, "dedup: {requests: forever, items: forever}\n"+priceSpec))
		p.edit("start: "+shop.base+"/", "start: [{url: '"+shop.base+"/p/1'}]")
		p.edit("select: a,", "url: '/p/${{ n }}', for: {n: 1..30},")
		p.run(0, "run", "spec.yaml")
		shop.renamed.Store(true)
		p.edit("1..30", "1..60")
		p.run(3, "run", "spec.yaml").says("stopped")
		p.edit(".price", ".cost")
		p.run(0, "run", "spec.yaml")
		db := p.sqlite("out.db")
		db.hasPrices(30, 0)
		db.hasPrices(30, 1)
	})
}

func TestFieldMendedWhileTheRunIsInterrupted(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		shop := newPriceShop(t, 50)
		p := use(newProject(t, shop.base, priceSpec))
		db := p.sqlite("out.db")
		p.run(0, "run", "spec.yaml")
		shop.renamed.Store(true)
		p.edit("parsers:", "http: {rate: 20/s}\nparsers:")
		crawl := p.start("run", "spec.yaml")
		crawl.await("some pages", func() bool { return shop.hits("/p/") > 53 })
		crawl.signal(os.Interrupt)
		crawl.exits(130).says("they are not stored")
		db.hasPrices(50, 0)
		p.edit("http: {rate: 20/s}\n", "")
		p.edit(".price", ".cost")
		p.run(0, "run", "spec.yaml").says("fetched again")
		db.hasPrices(50, 1)
	})
}

func TestBrokenBatchStopsEarlyAndIsRedone(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		const tasks = 1500
		shop := newPriceShop(t, tasks)
		db.addTasks(tasks)
		p := use(newProject(t, shop.base, priceBatchSpec+"checks: [items.product == 1500]\nqueue: {refill: 600, refill_below: 1}\n"))
		p.run(0, "run", "spec.yaml")
		db.nextBatchIsDue()
		shop.renamed.Store(true)
		p.run(3, "run", "spec.yaml").says("stopped", "product.price")
		if fetched := shop.hits("/p/") - tasks; fetched == tasks {
			t.Errorf("all %d pages were fetched before the stop", fetched)
		}
		db.hasPrices(tasks, 0)
		equal(t, "tasks that ended", len(db.rows("select id from book_task where state = 1")), 0)
		p.edit(".price", ".cost")
		p.run(0, "run", "spec.yaml")
		db.hasPrices(tasks, 1)
	})
}

func TestChecksAfterARepairCountEachTaskOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		shop := newPriceShop(t, 200)
		db.addTasks(200)
		db.exec("create table log (what text)")
		p := use(newProject(t, shop.base, priceBatchSpec+loggingHooks+
			"checks: [items.product >= previous.items.product * 0.9, fill.product.price > 0.95, pages == 200]\n"))
		shop.unpriced.Store(100)
		p.run(3, "run", "spec.yaml").says("fill.product.price is 0.5")
		db.exec("update book_task set state = 0 where id > 100")
		p.run(3, "run", "spec.yaml").says("fill.product.price is 0.5", "product: 200")
		db.logged("always")

		shop.unpriced.Store(0)
		db.exec("update book_task set state = 0 where id in (select id from product where price is null)")
		p.run(0, "run", "spec.yaml").says("product: 200", "price 100%")
		db.logged("always", "200")
		db.nextBatchIsDue()
		p.run(0, "run", "spec.yaml")

		db.exec("update book_task set state = 0 where id <= 10")
		p.run(0, "run", "spec.yaml", "--fresh").says("product: 200")

		// A repair with a broken selector stops as any run does.
		shop.renamed.Store(true)
		db.exec("update book_task set state = 0 where id <= 30")
		p.run(3, "run", "spec.yaml").says("stopped")
		db.hasPrices(200, 0)
	})
}
