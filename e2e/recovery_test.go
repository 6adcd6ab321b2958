package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/testserver"
)

// command sends one command to a Redis.
func command(t *testing.T, redis *testserver.RedisServer, args ...any) string {
	t.Helper()
	client, err := redisstore.Dial(t.Context(), redis.URL())
	must(t, err)
	defer client.Close()
	reply, err := client.Do(t.Context(), args...).Result()
	must(t, err)
	return fmt.Sprint(reply)
}

// A heldSite gives every page a heading, but holds back /2 while held is set.
type heldSite struct {
	*smallSite
	held atomic.Bool
}

func holdSecondPage(t *testing.T) *heldSite {
	s := &heldSite{}
	s.held.Store(true)
	s.smallSite = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		for r.URL.Path == "/2" && s.held.Load() && r.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		heading(w, r.URL.Path)
	})
	return s
}

// headingTasks is headingSpec with its rows in a task table.
func headingTasks(t *testing.T, base, tasks, more string) (*project, *database) {
	p := newProject(t, base, headingSpec+"name: stocktake\ndatabase: sqlite:out.db\nsinks: [{table: page}]\ntasks: "+tasks+"\n"+more)
	p.edit("task.n }}\n    for: {n: 1..3}", "task.id }}")
	db := p.sqlite("out.db")
	db.addTasks(3)
	return p, db
}

func TestBatchEndsThoughRedisGoesBackToTheLastOne(t *testing.T) {
	t.Parallel()
	redis, site := testserver.Redis(t), holdSecondPage(t)
	p, db := headingTasks(t, site.base, "{table: book_task, batch: {every: 7d}}", "")
	p.setenv("CRAWLRUN_REDIS", redis.URL())
	site.held.Store(false)
	p.run(0, "run", "spec.yaml")
	command(t, redis, "save")

	site.held.Store(true)
	db.makeDue()
	worker := p.start("run", "spec.yaml", "--role", "worker").awaitLog("waiting for a coordinator")
	coordinator := p.start("run", "spec.yaml", "--role", "coordinator")
	worker.await("the held page", func() bool { return site.hits("/2") == 2 })
	redis.Kill()
	redis.Start()
	site.held.Store(false)
	coordinator.exits(0)
	worker.exits(0)
	sameRows(t, db.rows("select done_count, is_done from stocktake_batch_record"), []string{"3|1", "3|1"})
}

func TestStartRowsThatRedisForgetsAreQueuedAgain(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"for":    "for: {n: 1..3}",
		"repeat": "sql: select 1 as n union select 2 union select 3\n    repeat: true",
	} {
		t.Run(name, func(t *testing.T) { rollBackSeeding(t, source) })
	}
}

func rollBackSeeding(t *testing.T, source string) {
	t.Parallel()
	redis, site := testserver.Redis(t), refusesSecondPage(t, 0)
	p := newProject(t, site.base, headingSpec+"database: sqlite:in.db\nqueue: {refill: 1, refill_below: 1, lease: 2s}\n").setenv("CRAWLRUN_REDIS", redis.URL())
	p.edit("for: {n: 1..3}", source)
	coordinator := p.start("run", "spec.yaml", "--role", "coordinator")
	p.run(0, "run", "spec.yaml", "--role", "worker", "--limit", "1")
	coordinator.await("the second row", func() bool {
		return coordinator.stdout.String() != "" && command(t, redis, "zcard", "crawlrun:spec:z_requests") == "1"
	})
	command(t, redis, "save")

	p.run(0, "run", "spec.yaml", "--role", "worker", "--limit", "1")
	coordinator.await("the last row", func() bool { return command(t, redis, "zcard", "crawlrun:spec:z_requests") == "1" })
	redis.Kill()
	redis.Start()
	p.run(0, "run", "spec.yaml", "--role", "worker")
	coordinator.exits(0).prints("/1", "/2", "/3")
}

func TestWipeRepeatsNoBeginHookWithoutBatches(t *testing.T) {
	t.Parallel()
	redis, site := testserver.Redis(t), holdSecondPage(t)
	p, db := headingTasks(t, site.base, "{table: book_task}", "hooks: {begin: [{sql: delete from page}]}\n")
	db.exec("create table page (heading text)")
	crawl := p.start("run", "spec.yaml", "--redis", redis.URL())
	crawl.await("two tasks to end", func() bool { return len(db.rows("select id from book_task where state = 1")) == 2 })
	command(t, redis, "flushall")
	site.held.Store(false)
	crawl.exits(0)
	sameRows(t, db.rows("select distinct heading from page"), []string{"/1", "/2", "/3"})
}

// refusesSecondPage answers 403 to the first visits to /2.
func refusesSecondPage(t *testing.T, times int) *smallSite {
	return pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		if r.URL.Path == "/2" && visit <= times {
			w.WriteHeader(http.StatusForbidden)
		}
		heading(w, r.URL.Path)
	})
}

func TestRetryRunsNoHookOfABatchThatFailedToOpen(t *testing.T) {
	t.Parallel()
	p, db := headingTasks(t, refusesSecondPage(t, 1).base, "{table: book_task, add: delete from spare, batch: {every: 7d}}", "hooks: {begin: [{sql: delete from page}]}\n")
	db.exec("create table page (heading text)", "create table spare (n int)")
	p.run(3, "run", "spec.yaml")
	db.makeDue()
	db.exec("drop table spare")
	p.run(1, "run", "spec.yaml").says("tasks.add failed")
	db.exec("create table spare (n int)")
	p.run(0, "retry", "spec.yaml")
	sameRows(t, db.rows("select heading from page"), []string{"/1", "/2", "/3"})
	p.run(0, "run", "spec.yaml")
	sameRows(t, db.rows("select heading from page"), []string{"/1", "/2", "/3"})
}

func TestRetriesDoNotPutOffTheNextRun(t *testing.T) {
	t.Parallel()
	site := refusesSecondPage(t, 1<<30)
	p := newProject(t, site.base, headingSpec+"queue: {min_interval: 2s, retry_failed: true}\n")
	eventually(t, "a second run", func() bool {
		p.run(3, "run", "spec.yaml", "-o", "out.csv")
		return site.hits("/1") == 2
	})
}

func TestLastingFailureKeepsNoLaterRowsFromTheirHooks(t *testing.T) {
	t.Parallel()
	p, db := headingTasks(t, refusesSecondPage(t, 1<<30).base, "{table: book_task}", `
queue: {retry_failed: true}
hooks:
  begin: [{sql: insert into log values ('begin')}]
  end: [{when: true, sql: insert into log select count(*) from page}]
`)
	db.exec("create table log (what text)")
	p.run(3, "run", "spec.yaml")
	p.run(3, "run", "spec.yaml").says("trying failures again")
	db.exec("insert into book_task (id) values (4)")
	p.run(3, "run", "spec.yaml").says("trying failures again")
	sameRows(t, db.rows("select what from log"), []string{"begin", "2", "begin", "3"})
}

func TestWaitingForASinkLeavesTheTaskTableAlone(t *testing.T) {
	t.Parallel()
	mysql, site := testserver.OwnMySQL(t, "--innodb-flush-log-at-trx-commit=1"), holdSecondPage(t)
	out := openDatabase(t, mysql.NewDatabase(t))
	p, db := headingTasks(t, site.base, "{table: book_task, add: insert into added values (1)}", "")
	p.edit("{table: page}", "{table: page, database: '"+out.url+"'}")
	db.exec("create table added (n int)")
	crawl := p.start("run", "spec.yaml")
	crawl.await("the held page", func() bool { return site.hits("/2") == 1 })
	mysql.Kill()
	site.held.Store(false)
	crawl.awaitLog("waiting out an outage")
	mysql.Start()
	crawl.exits(0)
	sameRows(t, out.rows("select heading from page"), []string{"/1", "/2", "/3"})
	equal(t, "runs of tasks.add", len(db.rows("select n from added")), 1)
}

func TestStandbyThatInheritsARetryFinishesTheRun(t *testing.T) {
	t.Parallel()
	site := holdSecondPage(t)
	p := newProject(t, site.base, headingSpec+"queue: {lease: 3s}\n").setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	leader := p.start("run", "spec.yaml", "-o", "out.csv")
	leader.await("the held page", func() bool { return site.hits("/2") > 0 })
	p.run(0, "retry", "spec.yaml").says("nothing to retry")

	leader.kill()
	asker := p.start("retry", "spec.yaml")
	eventually(t, "the asker", func() bool {
		return asker.exited() || strings.Contains(fmt.Sprint(p.status().Processes), fmt.Sprint(" ", asker.cmd.Process.Pid, " "))
	})
	asker.kill()
	site.held.Store(false)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
}

func TestRetryReopensARunUnderKeepAlive(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		p := use(newProject(t, refusesSecondPage(t, 1).base, headingSpec))
		crawl := p.start("run", "spec.yaml", "-o", "out.csv", "--keep-alive").awaitLog("the run is over")
		p.run(0, "retry", "spec.yaml").says("the running crawl")
		crawl.await("the retried page", func() bool { return strings.Contains(p.read("out.csv"), "/2") })
		p.run(0, "retry", "spec.yaml").says("nothing to retry")
		crawl.signal(syscall.SIGTERM)
		crawl.exits(130)
		sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
	})
}

func TestStandbyUnderKeepAliveHonoursAStop(t *testing.T) {
	t.Parallel()
	site := refusesSecondPage(t, 1)
	p := newProject(t, site.base, headingSpec+"rules: [{when: status == 403, then: stop, reason: banned}]\n").setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	leader := p.start("run", "spec.yaml", "--role", "coordinator", "--keep-alive")
	leader.await("the lead", func() bool { return p.status().Pending == 3 })
	standby := p.start("run", "spec.yaml", "--keep-alive")
	leader.exits(1).says("banned")
	standby.exits(1).says("banned")
	equal(t, "fetches of the page that stopped the run", site.hits("/2"), 1)
}

func TestValidateNeedsNoRedisCertificate(t *testing.T) {
	t.Parallel()
	newProject(t, "http://127.0.0.1:1", headingSpec+"queue: {redis: 'rediss://127.0.0.1:1?ca_file=elsewhere.pem'}\n").run(0, "validate", "spec.yaml")
}
