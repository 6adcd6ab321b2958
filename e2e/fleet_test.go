package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

var (
	chaosTasks = flag.Int("chaos.tasks", 3000, "the size of the batch in TestBatchSurvivesChaos; 20000 is the long form")
	chaosSeed  = flag.Uint64("chaos.seed", 1, "the seed of its faults")
)

// addTasks creates the test site's task table with the ids 1 to n.
func (d *database) addTasks(n int) {
	d.t.Helper()
	d.exec(testsite.TaskTable)
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("(%d)", i+1)
	}
	d.exec("insert into book_task (id) values " + strings.Join(ids, ","))
}

// endedRight checks a finished batch of the test site against its answers.
func (d *database) endedRight(site *testsite.Site, tasks int) {
	d.t.Helper()
	var want []string
	missing := 0
	for id := 1; id <= tasks; id++ {
		switch {
		case site.Missing(id):
			want, missing = append(want, fmt.Sprintf("%d|-1|discarded", id)), missing+1
		case testsite.BookOf(id).Copies == 0:
			want = append(want, fmt.Sprintf("%d|1|all on loan", id))
		default:
			want = append(want, fmt.Sprintf("%d|1|", id))
		}
	}
	sameRows(d.t, d.rows("select id, state, note from book_task"), want)
	sameRows(d.t, d.rows("select total_count, done_count, fail_count, is_done from stocktake_batch_record"), []string{fmt.Sprintf("%d|%[1]d|%d|1", tasks, missing)})
}

// A fleet is a coordinator and three workers. Only the coordinator is told of the database.
type fleet struct {
	*project
	database string
	procs    [4]*proc
}

func (p *project) startFleet(database string) *fleet {
	f := &fleet{project: p, database: database}
	for i := len(f.procs) - 1; i >= 0; i-- {
		f.restart(i)
	}
	return f
}

func (f *fleet) restart(i int) {
	if f.procs[i] != nil {
		f.procs[i].kill()
	}
	if i == 0 {
		f.procs[i] = f.start("run", "spec.yaml", "--role", "coordinator", "--database", f.database)
	} else {
		f.procs[i] = f.start("run", "spec.yaml", "--role", "worker")
	}
}

func (f *fleet) ends(code int) {
	f.t.Helper()
	f.procs[0].exits(code)
	for _, worker := range f.procs[1:] {
		worker.exits(0)
	}
}

// gated holds back the last book until it is opened, so that a crawl cannot end
// before a test has done its worst.
func gated(site http.Handler, last int) (handler http.Handler, open func()) {
	gate := make(chan struct{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == fmt.Sprintf("/book/%d", last) {
			select {
			case <-gate:
			case <-r.Context().Done():
				return
			}
		}
		site.ServeHTTP(w, r)
	}), func() { close(gate) }
}

func TestBatchSurvivesChaos(t *testing.T) {
	t.Parallel()
	testserver.EachSQLServer(t, surviveChaos)
}

func surviveChaos(t *testing.T, kind testserver.SQLKind) {
	t.Parallel()
	const lease = time.Second
	tasks := *chaosTasks
	redis, server := testserver.Redis(t, "--appendonly", "yes", "--appendfsync", "always"), kind.Own(t)
	db := openDatabase(t, server.NewDatabase(t))
	db.addTasks(tasks)
	site := testsite.New(testsite.Options{Books: tasks, Faults: true, MissingEvery: 97, Latency: 100 * time.Millisecond})
	handler, open := gated(site, tasks)
	p := newProject(t, serve(t, handler), testsite.BatchSpec).setenv("CRAWLRUN_REDIS", redis.URL())
	p.edit("lease: 30s", "lease: "+lease.String())
	p.edit("queue:\n", "queue:\n  refill: 500\n  refill_below: 300\n")
	f := p.startFleet(db.url)
	f.procs[0].await("the first pages", func() bool { return site.Requests() > 50 })

	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	pause := func(c *proc) {
		c.signal(syscall.SIGSTOP)
		time.Sleep(2 * lease)
		c.signal(syscall.SIGCONT)
	}
	// A process refuses to start while a server is down, so servers restart only under settled ones.
	settled := func() {
		for _, c := range f.procs {
			c.await("its sign of life", func() bool { return isAtWork(p.status(), c) })
		}
	}
	faults := []func(){
		func() { f.restart(0) },
		func() { f.restart(1 + random.IntN(3)) },
		func() { f.restart(1 + random.IntN(3)) },
		func() { pause(f.procs[1+random.IntN(3)]) },
		func() {
			settled()
			standby := p.start("run", "spec.yaml", "--role", "coordinator", "--database", db.url)
			// It may find the lease run out, and lead at once.
			standby.await("its sign of life", func() bool {
				return slices.ContainsFunc(p.status().Processes, func(s runstate.Process) bool { return s.PID == standby.cmd.Process.Pid })
			})
			pause(f.procs[0])
			time.Sleep(lease / 2)
			standby.kill()
		},
		func() { settled(); redis.Kill(); redis.Start() },
		func() { settled(); server.Kill(); server.Start() },
	}
	for round := 0; round == 0 || site.Stats().URLs < tasks*9/10; round++ {
		for _, i := range random.Perm(len(faults)) {
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			faults[i]()
			sameRows(t, db.rows("select id from book_task where state = 1 and id not in (select id from book)"), nil)
		}
	}
	settled()
	open()
	f.ends(3)
	sameRows(t, db.rows("select id from book"), answerIDs(site))
	db.endedRight(site, tasks)
}

func TestBatchEndsThoughRedisIsWiped(t *testing.T) {
	t.Parallel()
	const tasks = 1500
	redis := testserver.Redis(t)
	db := openDatabase(t, testserver.MySQL(t).NewDatabase(t))
	db.addTasks(tasks)
	site := testsite.New(testsite.Options{Books: tasks, MissingEvery: 97, Latency: 20 * time.Millisecond})
	handler, open := gated(site, tasks)
	p := newProject(t, serve(t, handler), testsite.BatchSpec+"hooks: {begin: [{sql: 'insert into begun values (1)'}]}\n").setenv("CRAWLRUN_REDIS", redis.URL())
	db.exec("create table begun (n int)")
	f := p.startFleet(db.url)
	f.procs[0].await("some tasks to end", func() bool { return len(db.rows("select id from book_task where state = 1 limit 1")) > 0 })

	client, err := redisstore.Dial(t.Context(), redis.URL())
	must(t, err)
	defer client.Close()
	must(t, client.FlushAll(t.Context()).Err())
	open()
	f.ends(3)
	sameRows(t, db.rows("select distinct id from book"), answerIDs(site))
	db.endedRight(site, tasks)
	equal(t, "runs of the begin hook", len(db.rows("select n from begun")), 1)
}

func TestLeasesAreRenewedWhilePagesWait(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		time.Sleep(time.Second)
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec+"queue: {lease: 2s, prefetch: 10}\nhttp: {concurrency: 1}\n").setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	p.edit("1..3", "1..7")
	worker := p.start("run", "spec.yaml", "--role", "worker").awaitLog("waiting for a coordinator")
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	worker.exits(0)
	equal(t, "fetches", site.hits("/"), 7)
	equal(t, "rows", len(p.firstColumn("out.csv")), 7)
}

func TestKillCostsNoRetry(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if visit == 1 && r.URL.Path == "/2" {
				<-r.Context().Done()
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+"retry: {retries: 0}\nqueue: {lease: 1s}\n"))
		first := p.start("run", "spec.yaml", "-o", "out.csv")
		first.await("the page that hangs", func() bool { return site.hits("/2") == 1 })
		first.kill()
		p.run(0, "run", "spec.yaml", "-o", "out.csv")
		sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
	})
}

func TestWorkersStayThroughQuietSpells(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		switch {
		case r.URL.Path == "/":
			time.Sleep(2 * time.Second)
			fmt.Fprint(w, `<a href="/late">x</a>`)
		case visit == 1:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			heading(w, "late")
		}
	})
	p := newProject(t, site.base, `
start: [BASE/]
retry: {backoff: 2s}
parsers:
  list: {follow: [{select: a, parse: page}]}
  page: {items: {page: {fields: {heading: h1}}}}
`).setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	var workers []*proc
	for range 2 {
		workers = append(workers, p.start("run", "spec.yaml", "--role", "worker").awaitLog("waiting for a coordinator"))
	}
	coordinator := p.start("run", "spec.yaml", "--role", "coordinator")
	for _, worker := range workers {
		worker.await("the late page", func() bool { return site.hits("/late") == 2 })
	}
	coordinator.exits(0).prints("late")
	for _, worker := range workers {
		worker.exits(0)
	}
}

func TestWorkerWithAnotherSpecGetsNoWork(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 20})
	p := newProject(t, base, testsite.ShelvesSpec).setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	coordinator := p.start("run", "spec.yaml", "--role", "coordinator")
	p.start("run", "spec.yaml", "--role", "worker", "--var", "concurrency=2").awaitLog("differ from the coordinator's")
	equal(t, "requests", site.Requests(), 0)
	p.run(0, "run", "spec.yaml", "--role", "worker")
	sameRows(t, lines(coordinator.exits(0).stdout.String()), answers(t, site))
}

func TestRowsPushedToRedisUnderKeepAlive(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t)
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	p := newProject(t, site.base, headingSpec).setenv("CRAWLRUN_REDIS", redis.URL())
	p.edit("for: {n: 1..3}", "redis: wanted")
	client, err := redisstore.Dial(t.Context(), redis.URL())
	must(t, err)
	defer client.Close()

	crawl := p.start("run", "spec.yaml", "--keep-alive").awaitLog("waiting for start rows")
	for n := 1; n <= 2; n++ {
		must(t, client.RPush(t.Context(), "wanted", fmt.Sprintf(`{"n":%d}`, n)).Err())
		crawl.await("the row's item", func() bool { return len(lines(crawl.stdout.String())) == n })
	}
	crawl.signal(syscall.SIGTERM)
	crawl.exits(130)
	must(t, client.RPush(t.Context(), "wanted", `{"n":3}`).Err())
	equal(t, "the output of a run that does not stay", p.run(0, "run", "spec.yaml").stdout.String(), `{"heading":"/3"}`+"\n")
}

func TestStartUpFaultsGiveOneMessageWithNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2secret"
	redis, mysql := testserver.Redis(t, "--requirepass", "right"), testserver.MySQL(t)
	empty, narrow := openDatabase(t, mysql.NewDatabase(t)), openDatabase(t, mysql.NewDatabase(t))
	narrow.exec("create table book_task (id int primary key, state int)")
	closed := fmt.Sprintf("127.0.0.1:%d", testserver.FreePort(t))
	p := newProject(t, "http://"+closed, testsite.BatchSpec)
	for _, c := range []struct{ flag, url, want string }{
		{"--redis", "redis://:" + secret + "@" + redis.Addr(), "password"},
		{"--redis", "redis://:" + secret + "@" + closed, "refused"},
		{"--database", "mysql://root:" + secret + "@" + mysql.Addr() + "/x", "password"},
		{"--database", "mysql://root:" + secret + "@" + closed + "/x", "refused"},
		{"--database", empty.url, "book_task"},
		{"--database", narrow.url, "note"},
	} {
		said := p.run(1, "run", "spec.yaml", c.flag, c.url).says(c.want).stderr.String()
		if strings.Contains(said, secret) || len(lines(said)) != 1 {
			t.Errorf("want one line with no secret, got:\n%s", said)
		}
	}
}
