package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

const namedSpec = `
tasks:
  table: job
  where: id <> 6
  on_failed: {note: "${{ error }}"}
queue: {lease: 1s}
retry: {retries: 0}
start:
  - url: BASE/page/${{ task.id }}
parsers:
  page:
    items:
      page:
        key: [id]
        fields:
          id: {expr: task.id, type: int}
          visit: h1
sinks: [{table: page}, {file: changes.csv, changes: true}]
checks: [items.page <= 5]
hooks:
  end: [{sql: insert into ended values (1)}]
`

// jobs makes a project with six tasks, of which `where` takes five. Each page shows which visit this is.
func jobs(t *testing.T, db *database, tasks string, answers func(r *http.Request, visit int) bool) (*project, *smallSite) {
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		if !answers(r, visit) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		heading(w, fmt.Sprint(visit))
	})
	db.exec("create table job (id int primary key, state int default 0, note varchar(200))", "insert into job (id) values (1), (2), (3), (4), (5), (6)", "create table ended (n int)")
	return newProject(t, site.base, strings.NewReplacer("BASE", site.base, "  table: job\n", "  table: job\n"+tasks).Replace(namedSpec)), site
}

func TestNamedTasksReopenTheLastRun(t *testing.T) {
	for name, tasks := range map[string]string{"batch": "  batch: {every: 7d}\n", "no batch": ""} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
				p, site := jobs(t, db, tasks, func(r *http.Request, visit int) bool {
					return visit > 1 || r.URL.Path != "/page/2" && r.URL.Path != "/page/4"
				})
				use(p).run(3, "run", "spec.yaml")
				p.run(1, "run", "spec.yaml", "--tasks", "1,6,77").says(`no row with the id "77"`, "tasks.where leaves out 6", "no task was changed")
				p.run(2, "run", "spec.yaml", "--tasks", "").says("needs the ids")

				db.exec("insert into job (id) values (7)")
				p.run(3, "run", "spec.yaml", "--tasks", "1, 2,1")
				sameRows(t, db.rows("select id, state from job where id in (2, 4, 7)"), []string{"2|1", "4|-1", "7|0"})
				sameRows(t, db.rows("select n from ended"), nil)

				p.run(0, "run", "spec.yaml", "--tasks", "3,4")
				equal(t, "pages", site.hits("/page/"), 9)
				sameRows(t, db.rows("select id, visit from page"), []string{"1|2", "2|2", "3|2", "4|2", "5|1"})
				sameRows(t, db.rows("select n from ended"), []string{"1"})
				sameRows(t, db.rows("select id from job where note is not null"), nil)
				if strings.Contains(p.read("changes.csv"), "gone") {
					t.Errorf("tasks that were not named count as gone:\n%s", p.read("changes.csv"))
				}
				status := p.run(0, "status", "spec.yaml").prints("5 pages, 5 items, 0 failed")
				equal(t, "runs in the history", strings.Count(status.stdout.String(), " failed, in "), 1)
			})
		})
	}
}

func TestNamedTasksAreCrawledOnceMoreThroughAKill(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		p, site := jobs(t, db, "", func(r *http.Request, visit int) bool {
			if r.URL.Path == "/page/2" && visit == 2 {
				<-r.Context().Done()
			}
			return true
		})
		use(p).run(0, "run", "spec.yaml")
		redo := p.start("run", "spec.yaml", "--tasks", "1,2")
		redo.await("one task to end", func() bool {
			return site.hits("/page/2") == 2 && len(db.rows("select id from job where id = 1 and state = 1")) == 1
		})
		redo.kill()
		p.run(0, "run", "spec.yaml", "--tasks", "1,2")
		sameRows(t, db.rows("select id, visit from page"), []string{"1|2", "2|3", "3|1", "4|1", "5|1"})
		p.run(0, "status", "spec.yaml").prints("5 pages, 5 items, 0 failed")
	})
}

func TestNamedTasksGoToALiveCrawl(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		var released atomic.Bool
		p, site := jobs(t, db, "  batch: {every: 7d}\n", func(r *http.Request, _ int) bool {
			eventually(t, "the last page to be released", func() bool { return r.URL.Path != "/page/5" || released.Load() })
			return true
		})
		crawl := use(p).start("run", "spec.yaml", "--keep-alive")
		crawl.await("four tasks to end", func() bool { return len(db.rows("select id from job where state = 1")) == 4 })
		p.run(1, "run", "spec.yaml", "--tasks", "77").says("no row with the id")
		p.run(0, "run", "spec.yaml", "--tasks", "1,5").says("the running crawl has taken the tasks")
		released.Store(true)
		crawl.awaitLog("the next is due")

		p.run(1, "run", "spec.yaml", "--tasks", "6").says("leaves out 6")
		p.run(0, "run", "spec.yaml", "--tasks", "2")
		crawl.await("the run to end again", func() bool { return strings.Count(crawl.stderr.String(), "the run is over") == 2 })
		sameRows(t, db.rows("select id, visit from page"), []string{"1|2", "2|2", "3|1", "4|1", "5|1"})
		equal(t, "pages", site.hits("/page/"), 7)
		p.run(0, "status", "spec.yaml").prints("5 pages, 5 items, 0 failed")
	})
}

func TestATaskIsNotCrawledAgainIfThatWouldDoubleItsRows(t *testing.T) {
	for name, tasks := range map[string]string{"batch": "  batch: {every: 7d}\n", "no batch": ""} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
				p, _ := jobs(t, db, tasks, func(r *http.Request, visit int) bool {
					return visit > 1 || r.URL.Path != "/page/2" && r.URL.Path != "/page/4"
				})
				p.edit("{table: page}", "{table: page}, {table: visit, items: visit}")
				p.edit("    items:\n", "    items:\n      visit: {fields: {id: {expr: task.id, type: int}}}\n")
				p.edit("{table: page}", "{table: page, items: page}")
				p.edit("changes: true", "changes: true, items: page")
				p.edit("<= 5", "<= 6")
				use(p).run(3, "run", "spec.yaml")
				p.run(1, "run", "spec.yaml", "--tasks", "1,2,3").says("2 tasks again (1, 3): the old rows cannot be replaced in table:visit, since its item has no `key`")
				p.run(3, "run", "spec.yaml", "--tasks", "2")
				if tasks != "" {
					db.exec("update job set state = 0 where id = 1")
					p.run(1, "retry", "spec.yaml").says("cannot be replaced")
					db.exec("update job set state = 1 where id = 1")
				}
				db.exec("update job set state = 0 where id = 4", "insert into job (id) values (7)")
				p.run(0, "run", "spec.yaml")
				p.run(1, "run", "spec.yaml", "--tasks", "5").says("cannot be replaced") // with no batch, an earlier run stored it
				if tasks != "" {
					db.exec("update job set state = 0 where id = 2")
					p.run(1, "run", "spec.yaml").says("1 task again (2)", "--fresh")
				}
				sameRows(t, db.rows("select id from visit"), []string{"1", "2", "3", "4", "5", "7"})
				p.run(0, "run", "spec.yaml", "--fresh")
				sameRows(t, db.rows("select id from job where state <> 1"), []string{"6"})
			})
		})
	}
}
