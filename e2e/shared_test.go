package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/testserver"
)

func TestSpecsTogetherKeepToOneRate(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		const gap, requests = 200 * time.Millisecond, 9
		var mu sync.Mutex
		var last time.Time
		site := &folderSite{smallSite: pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			mu.Lock()
			defer mu.Unlock()
			last = time.Now()
			fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path)
		})}
		p := use(newFolder(t))
		for _, name := range []string{"a", "b", "c"} {
			p.addSpec(site, name, "http: {rate: 5/s}\n")
		}
		// A busy machine can only make the last request later.
		began := time.Now()
		if len(p.env) == 0 {
			p.run(0, "run", "specs")
		} else {
			for range 2 {
				p.start("run", "specs", "--role", "worker", "--keep-alive")
			}
			p.run(0, "run", "specs", "--role", "coordinator")
		}
		mu.Lock()
		defer mu.Unlock()
		if took := last.Sub(began); took < (requests-1)*gap {
			t.Errorf("%d requests took %s", requests, took)
		}
		p.hasItsRows("a")
	})
}

func TestAHostThatOthersHoldUpLeavesASpecItsOtherHosts(t *testing.T) {
	t.Parallel()
	slow, free, p := newFolderSite(t), newFolderSite(t), newFolder(t)
	p.addSpec(slow, "strict", "http: {delay: 1h}\n")
	// The spec's first page is answered only once the strict spec is at work.
	list := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		eventually(t, "the strict spec's first page", func() bool { return slow.hits("/strict") > 0 })
		for _, site := range []*folderSite{slow, free} {
			for i := range 20 {
				fmt.Fprintf(w, `<a href="%s/broad/%d">a</a>`, site.base, i)
			}
		}
	})
	p.write("specs/broad.yaml", `start: {url: "`+list.base+`/", parse: list}
http: {concurrency: 1}
queue: {lease: 2s}
parsers:
  list: {follow: [{select: a, parse: page}]}
  page: {items: {page: {fields: {path: h1}}}}
sinks: [{file: broad.csv}]
`)
	run := p.start("run", "specs")
	run.await("the pages of the free host", func() bool { return free.hits("/broad") == 20 })
	equal(t, "requests to the host that is held up", slow.hits("/"), 1)
}

func TestManySpecsShareFewDatabaseConnections(t *testing.T) {
	t.Parallel()
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		const specs = 18 // more than the connections to a server
		site, p, db := newFolderSite(t), newFolder(t), openDatabase(t, url)
		var counts []string
		for i := range specs {
			name := fmt.Sprint("s", i)
			db.exec("CREATE TABLE "+name+"_task (id int PRIMARY KEY, state int NOT NULL DEFAULT 0)", "INSERT INTO "+name+"_task (id) VALUES (1), (2)")
			// Each hook would fail in a session that another spec's had run in.
			p.write("specs/"+name+".yaml", strings.NewReplacer("NAME", name, "BASE", site.base).Replace(`extends: base.yaml
queue: {lease: 30s}
tasks: {table: NAME_task, batch: {every: 1d}}
start: [{url: "BASE/NAME/${{ task.id }}"}]
hooks: {begin: [{sql: CREATE TEMPORARY TABLE scratch (id int)}]}
sinks: [{table: NAME_rows}]
`))
			counts = append(counts, "SELECT count(*) FROM "+name+"_rows")
		}
		p.run(0, "run", "specs", "--database", url)
		for _, count := range counts {
			sameRows(t, db.rows(count), []string{"2"})
		}
	})
}
