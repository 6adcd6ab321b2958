package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const retakeSpec = `
tasks:
  table: job
queue: {lease: 1s}
retry: {retries: 0}
start:
  - url: BASE/${{ task.id }}/a
parsers:
  page:
    items:
      page:
        fields: {row: h1}
    next: a::attr(href)
sinks: [{file: pages.csv}, {file: "pages-${{ run.id }}.json"}]
`

// A twoPageCrawl has three tasks of two pages each. A row such as 2b0 names its task, its page and the site's edition.
type twoPageCrawl struct {
	*project
	edition atomic.Int32
	// broken is the path of a page that fails.
	broken atomic.Value
}

func twoPageTasks(t *testing.T, db *database, tasks string, use func(*project) *project) *twoPageCrawl {
	c := new(twoPageCrawl)
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if c.broken.Load() == r.URL.Path {
			w.WriteHeader(http.StatusInternalServerError)
		}
		heading(w, fmt.Sprint(strings.ReplaceAll(r.URL.Path, "/", ""), c.edition.Load()))
		if strings.HasSuffix(r.URL.Path, "a") {
			fmt.Fprint(w, `<a href="b">next</a>`)
		}
	})
	db.exec("create table job (id int primary key, state int default 0)", "insert into job (id) values (1), (2), (3)")
	c.project = use(newProject(t, site.base, strings.NewReplacer("BASE", site.base, "  table: job\n", "  table: job\n"+tasks).Replace(retakeSpec)))
	return c
}

// has checks the rows of the file, and moves the site on to its next edition.
func (c *twoPageCrawl) has(rows string) {
	c.t.Helper()
	sameRows(c.t, c.firstColumn("pages.csv"), strings.Fields(rows))
	c.edition.Add(1)
}

func withAndWithoutBatches(t *testing.T, test func(t *testing.T, c *twoPageCrawl, db *database, batched bool)) {
	for name, tasks := range map[string]string{"batch": "  batch: {every: 7d}\n", "no batch": ""} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
				test(t, twoPageTasks(t, db, tasks, use), db, tasks != "")
			})
		})
	}
}

func TestATaskThatIsCrawledAgainReplacesItsRowsInAFile(t *testing.T) {
	withAndWithoutBatches(t, func(t *testing.T, c *twoPageCrawl, db *database, batched bool) {
		c.broken.Store("/3/b")
		c.run(3, "run", "spec.yaml")
		c.has("1a0 1b0 2a0 2b0 3a0")
		c.broken.Store("/1/a")
		c.run(0, "retry", "spec.yaml")
		c.has("1a0 1b0 2a0 2b0 3a0 3b1")
		c.run(3, "run", "spec.yaml", "--tasks", "1,2").says("took out the earlier rows")
		c.has("1a0 1b0 2a2 2b2 3a0 3b1")
		c.broken.Store("/2/b")
		c.run(3, "run", "spec.yaml", "--tasks", "2")
		c.has("1a0 1b0 2a3 3a0 3b1")
		sameRows(t, c.firstColumn("pages.csv.abandoned"), []string{"2a2", "2b2"})
		c.broken.Store("")
		c.run(0, "retry", "spec.yaml")
		c.has("1a4 1b4 2a3 2b4 3a0 3b1")
		c.run(0, "status", "spec.yaml").prints("6 pages, 6 items, 0 failed")

		db.exec("update job set state = 0 where id = 3")
		c.run(0, "run", "spec.yaml")
		if batched {
			c.has("1a4 1b4 2a3 2b4 3a5 3b5")
		} else {
			c.run(0, "run", "spec.yaml", "--tasks", "3")
			c.run(1, "run", "spec.yaml", "--tasks", "1").says("cannot be replaced in file:pages.csv", "an earlier run")
			c.has("1a4 1b4 2a3 2b4 3a0 3b1 3a5 3b5")
		}

		c.write("pages.csv", c.read("pages.csv")+"mine\n")
		c.run(1, "run", "spec.yaml", "--tasks", "3").says("file:pages.csv, since it has been edited")
		c.edit("retry:", "dedup: {items: run}\nretry:")
		c.run(1, "run", "spec.yaml", "--tasks", "3").says("dedup may leave out")
		sameRows(t, db.rows("select id from job where state <> 1"), nil)
	})
}

func TestALiveCrawlReplacesATasksRowsInAFile(t *testing.T) {
	withAndWithoutBatches(t, func(_ *testing.T, c *twoPageCrawl, _ *database, _ bool) {
		crawl := c.start("run", "spec.yaml", "--keep-alive").awaitLog("the run is over")
		c.has("1a0 1b0 2a0 2b0 3a0 3b0")
		c.run(0, "run", "spec.yaml", "--tasks", "2")
		crawl.await("the run to end again", func() bool { return strings.Count(crawl.stderr.String(), "the run is over") == 2 })
		c.has("1a0 1b0 2a1 2b1 3a0 3b0")
	})
}

func TestRowsInAFileAreReplacedOnceThroughKills(t *testing.T) {
	withAndWithoutBatches(t, func(_ *testing.T, c *twoPageCrawl, db *database, _ bool) {
		c.run(0, "run", "spec.yaml")
		c.has("1a0 1b0 2a0 2b0 3a0 3b0")
		random := rand.New(rand.NewPCG(1, 2))
		for edition := 1; edition <= 3; edition++ {
			redo := c.start("run", "spec.yaml", "--tasks", "1,3")
			redo.await("a new row", func() bool { return strings.Contains(c.read("pages.csv"), fmt.Sprint("a", edition)) })
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			if redo.kill(); edition == 2 {
				c.run(0, "run", "spec.yaml", "--tasks", "1,3")
			} else {
				c.run(0, "run", "spec.yaml")
			}
			c.has(strings.ReplaceAll("1aN 1bN 2a0 2b0 3aN 3bN", "N", fmt.Sprint(edition)))
		}
		sameRows(c.t, db.rows("select id from job where state <> 1"), nil)
	})
}
