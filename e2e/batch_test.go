package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// onBothDatabases runs a test with its task table in SQLite on the embedded
// store, and in MySQL on Redis.
func onBothDatabases(t *testing.T, test func(t *testing.T, db *database, use func(*project) *project)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		db := openDatabase(t, "sqlite:"+t.TempDir()+"/tasks.db")
		test(t, db, func(p *project) *project { return p.setenv("CRAWLRUN_DATABASE", db.url) })
	})
	t.Run("mysql", func(t *testing.T) {
		t.Parallel()
		db, redis := openDatabase(t, testserver.MySQL(t).NewDatabase(t)), testserver.Redis(t)
		test(t, db, func(p *project) *project {
			return p.setenv("CRAWLRUN_DATABASE", db.url).setenv("CRAWLRUN_REDIS", redis.URL())
		})
	})
}

func daysAgo(n int) string { return time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly) }

// makeDue moves the batches back in time.
func (d *database) makeDue() {
	d.exec("update stocktake_batch_record set batch_date = '" + daysAgo(9) + " 00:00:00'")
}

func TestBatchThatFeapderLeftHalfDone(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 4})
		p := use(newProject(t, base, testsite.BatchSpec))
		id := "id integer primary key"
		if strings.HasPrefix(db.url, "mysql") {
			id += " auto_increment"
		}
		db.exec(testsite.TaskTable, "insert into book_task (id, state) values (1, 0), (2, 1), (3, 2), (4, -1)",
			"create table stocktake_batch_record ("+id+", batch_date datetime, total_count int, done_count int, fail_count int, `interval` float, interval_unit varchar(20), create_time datetime, update_time datetime, is_done int)",
			"insert into stocktake_batch_record (batch_date, total_count, done_count, fail_count, `interval`, interval_unit, is_done) values ('"+daysAgo(3)+" 00:00:00', 4, 2, 1, 7, 'day', 0)")

		p.run(0, "run", "spec.yaml")
		sameRows(t, db.rows("select id, counted_on from book"), []string{"1|" + daysAgo(3), "3|" + daysAgo(3)})
		sameRows(t, db.rows("select total_count, done_count, fail_count, is_done from stocktake_batch_record"), []string{"4|4|1|1"})

		requests := site.Requests()
		p.run(0, "run", "spec.yaml").says("the next is due at")
		equal(t, "requests before the next batch is due", site.Requests(), requests)

		db.makeDue()
		db.exec("delete from book")
		p.run(0, "run", "spec.yaml")
		sameRows(t, db.rows("select id from book"), []string{"1", "2", "3"})
		sameRows(t, db.rows("select id, state from book_task"), []string{"1|1", "2|1", "3|1", "4|-1"})
		sameRows(t, db.rows("select is_done from stocktake_batch_record"), []string{"1", "1"})
	})
}

// flakyBook answers 500 for book 2 until it is mended.
func flakyBook(t *testing.T, site *testsite.Site) (base string, mend func()) {
	var mended atomic.Bool
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/book/2" && !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		site.ServeHTTP(w, r)
	})), func() { mended.Store(true) }
}

func TestOnlyPermanentFailuresStayOutOfTheNextBatch(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		site := testsite.New(testsite.Options{Books: 3, MissingEvery: 3})
		base, mend := flakyBook(t, site)
		p := use(newProject(t, base, testsite.BatchSpec+"retry: {retries: 0}\n"))
		db.addTasks(3)
		p.run(3, "run", "spec.yaml")
		sameRows(t, db.rows("select id, state from book_task"), []string{"1|1", "2|-1", "3|-1"})

		mend()
		db.makeDue()
		p.run(0, "run", "spec.yaml")
		sameRows(t, db.rows("select id, state from book_task"), []string{"1|1", "2|1", "3|-1"})
		equal(t, "fetches of the discarded book", site.Stats().Hits["/book/3"], 1)
	})
}

func TestRetryFailedSetting(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		base, mend := flakyBook(t, testsite.New(testsite.Options{Books: 3}))
		p := use(newProject(t, base, testsite.BatchSpec+"retry: {retries: 0}\n"))
		p.edit("queue:\n", "queue:\n  retry_failed: true\n")
		db.addTasks(3)
		p.run(3, "run", "spec.yaml")
		mend()
		p.run(0, "run", "spec.yaml")
		sameRows(t, db.rows("select id from book"), []string{"1", "2", "3"})
	})
}

func TestDetailBatchClosesAfterTheListBatch(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		site := testsite.New(testsite.Options{Books: 60})
		release := make(chan struct{})
		base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/shelf/3" {
				select {
				case <-release:
				case <-r.Context().Done():
				}
			}
			site.ServeHTTP(w, r)
		}))
		db.exec(testsite.TaskTable, "create table shelf_task (id integer primary key, state integer default 0)", "insert into shelf_task (id) values (1), (2), (3)")
		details := use(newProject(t, base, testsite.BatchSpec))
		details.edit("every: 7d", "every: 7d\n    finish_after: [{batch_table: list_batch_record}]")
		detail := details.start("run", "spec.yaml").awaitLog("list_batch_record")
		list := use(newProject(t, base, `
name: list
tasks: {table: shelf_task, batch: {every: 7d}}
start:
  - url: BASE/shelf/${{ task.id }}
parsers:
  shelf:
    items:
      found:
        each: .spine a
        key: id
        fields:
          id: {select: "@href", regex: '\d+$', type: int}
sinks: [{table: book_task, overwrite: []}]
`)).start("run", "spec.yaml")

		detail.await("the first two shelves' books", func() bool { return len(db.rows("select id from book_task where state = 1")) == 40 })
		sameRows(t, db.rows("select is_done from stocktake_batch_record"), []string{"0"})
		close(release)
		list.exits(0)
		detail.exits(0)
		sameRows(t, db.rows("select id from book"), answerIDs(site))
	})
}

func TestEveryTaskIsFetchedAndEnded(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				fmt.Fprint(w, "User-agent: *\nDisallow: /private\n")
				return
			}
			heading(w, r.URL.Path)
		}))
		db.exec("create table job (id integer primary key, kind varchar(9), path varchar(20), state integer default 0, note varchar(200), seen varchar(20))",
			"insert into job (id, kind, path, state) values (1, 'a', 'same', 2), (2, 'a', 'same', 0), (3, 'b', 'other', 0), (4, 'c', 'none', 0), (5, 'a', 'private', 0), (6, 'a', 'toolong', 0), (7, 'z', 'elsewhere', 0)",
			"create table page (task integer, heading varchar(20) check (length(heading) < 8))")
		use(newProject(t, base, `
tasks:
  table: job
  where: kind <> 'z'
  on_failed:
    note: ${{ error }}
start:
  - when: task.kind == "a"
    url: BASE/${{ task.path }}
  - when: task.kind == "b"
    url: BASE/b
parsers:
  page:
    page: {heading: h1}
    items:
      page:
        fields: {task: {expr: task.id}, heading: h1}
    update:
      - when: page.heading == "/b"
        set:
          seen: ${{ page.heading }}
sinks: [{table: page}]
`)).run(3, "run", "spec.yaml")
		sameRows(t, db.rows("select task, heading from page"), []string{"1|/same", "2|/same", "3|/b"})
		sameRows(t, db.rows("select id, state, seen from job"), []string{"1|1|", "2|1|", "3|1|/b", "4|-1|", "5|-1|", "6|-1|", "7|0|"})
		holds(t, strings.Join(db.rows("select id, note from job where id in (4, 5) order by id"), "\n"), "every `when` is false", "robots.txt")
	})
}

func TestHooksRunOnceForARun(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	p := newProject(t, site.base, headingSpec+`
database: sqlite:out.db
vars: {label: "it's; $(odd)"}
sinks: [{table: page}]
queue: {min_interval: 1h}
hooks:
  begin:
    - sql: create table log (what text)
    - sql: insert into log values (${{ vars.label }})
  end:
    - run: [sh, finish.sh, "${{ vars.label }}"]
    - sql: insert into log select count(*) from page
`)
	p.run(0, "run", "spec.yaml", "--limit", "1")
	p.run(1, "run", "spec.yaml").says("spec.yaml:", "the hook failed", "finish.sh")
	p.write("finish.sh", `printf '%s\n' "$1" >> finished`)
	p.run(0, "run", "spec.yaml")
	p.run(0, "run", "spec.yaml").says("queue.min_interval")
	sameRows(t, p.sqlite("out.db").rows("select what from log"), []string{"it's; $(odd)", "3"})
	equal(t, "the program's argument", p.read("finished"), "it's; $(odd)\n")
}

func TestKeepAliveTakesNewRowsAndBatches(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		_, base := catalogue(t, testsite.Options{Books: 3})
		db.addTasks(2)
		crawl := use(newProject(t, base, testsite.BatchSpec)).start("run", "spec.yaml", "--keep-alive").awaitLog("the next is due")
		done := func(records ...string) {
			crawl.await("the batch to close", func() bool {
				return fmt.Sprint(db.rows("select done_count, is_done from stocktake_batch_record order by id")) == fmt.Sprint(records)
			})
		}
		db.exec("insert into book_task (id) values (3)")
		done("3|1")
		db.makeDue()
		done("3|1", "3|1")
		sameRows(t, db.rows("select id from book"), []string{"1", "2", "3", "1", "2", "3"})
	})
}
