package e2e

import (
	"strings"
	"testing"

	"crawlrun/internal/testserver"
)

func TestBatchWaitsForAnUpstreamThatHasNotPassed(t *testing.T) {
	t.Parallel()
	for upstream, remedy := range map[string]string{"batch_table: shop_batch_record": "retry", "redis_key: 'crawlrun:shop'": "accept"} {
		t.Run(remedy, func(t *testing.T) {
			t.Parallel()
			shop := newPriceShop(t, 5)
			shop.refusedFrom.Store(3)
			p := newProject(t, shop.base, "database: sqlite:out.db\n"+priceBatchSpec)
			if strings.HasPrefix(upstream, "redis_key") {
				p.setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
			}
			p.write("detail.yaml", "database: sqlite:out.db\ntasks: {table: job, batch: {every: 7d, finish_after: [{"+upstream+"}]}}\n"+
				"start: "+shop.base+"/p/1\nparsers: {page: {items: {page: {fields: {id: h1}}}}}\n")
			db := p.sqlite("out.db")
			db.addTasks(5)
			db.exec("create table job (id int primary key, state int default 0)", "insert into job (id) values (1)")
			p.run(3, "run", "spec.yaml")
			detail := p.start("run", "detail.yaml").awaitLog("which has not passed")
			detail.await("status to say so", func() bool {
				return strings.Contains(p.run(0, "status", "detail.yaml").stdout.String(), "which has not passed")
			})
			shop.refusedFrom.Store(9)
			p.run(0, remedy, "spec.yaml")
			detail.exits(0)
		})
	}
}

func TestBatchHooksOutlastRedisLosingItsData(t *testing.T) {
	t.Parallel()
	redis, shop := testserver.Redis(t), newPriceShop(t, 5)
	p := newProject(t, shop.base, "database: sqlite:out.db\n"+priceBatchSpec+`
checks: [items.product >= previous.items.product]
hooks:
  begin: [{sql: insert into begun values (1)}]
  end: [{sql: insert into log select count(*) from product}]
`).setenv("CRAWLRUN_REDIS", redis.URL())
	db := p.sqlite("out.db")
	db.addTasks(5)
	afterLoss := func(code int) *proc {
		t.Helper()
		command(t, redis, "flushall")
		return p.run(code, "run", "spec.yaml")
	}
	p.run(1, "run", "spec.yaml").says("the hook failed", "begun")
	db.exec("create table begun (n int)")
	afterLoss(1).says("the hook failed", "log")
	db.exec("create table log (what text)")
	afterLoss(0).says("product: 5")
	afterLoss(0).says("nothing to do")
	db.logged("5")
	equal(t, "runs of the begin hook", len(db.rows("select n from begun")), 1)

	// Neither failures nor failed checks are forgotten with the store.
	db.nextBatchIsDue()
	shop.refusedFrom.Store(5)
	p.run(3, "run", "spec.yaml")
	afterLoss(3).says("1 failure", "is held back")
	shop.refusedFrom.Store(9)
	p.run(0, "retry", "spec.yaml")
	db.nextBatchIsDue()
	db.exec("delete from book_task where id = 5")
	p.run(3, "run", "spec.yaml").says("items.product is 4")
	afterLoss(3).says("items.product is 4", "is held back")
	db.logged("5", "5")
	p.run(0, "accept", "spec.yaml")
	db.logged("5", "5", "5")
}

func TestLostRowsFromStandardInputAreAnError(t *testing.T) {
	t.Parallel()
	redis, site := testserver.Redis(t), holdSecondPage(t)
	p := newProject(t, site.base, "start: [{file: '-'}]\nparsers: {page: {items: {page: {fields: {heading: h1}}}}}\n").setenv("CRAWLRUN_REDIS", redis.URL())
	rows := site.base + "/1\n" + site.base + "/2\n" + site.base + "/3\n"
	p.stdin = strings.NewReader(rows)
	crawl := p.start("run", "spec.yaml", "-o", "out.csv")
	crawl.await("the held page", func() bool { return site.hits("/2") > 0 })
	command(t, redis, "flushall")
	site.held.Store(false)
	crawl.exits(1).says("standard input", "the same rows")
	p.stdin = strings.NewReader(rows)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
}
