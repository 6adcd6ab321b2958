package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

const shopSpec = `vars: {lang: de}
start: [{for: {n: 1..3}, url: "BASE/${{ vars.lang }}/${{ task.n }}"}]
parsers: {p: {items: {i: {fields: {path: h1}}}}}
sinks: [{file: out.csv}]
`

// heldShop answers with each page's path, but holds back those that end in 3 until release.
func heldShop(t *testing.T) (site *smallSite, release func()) {
	held := make(chan struct{})
	release = sync.OnceFunc(func() { close(held) })
	site = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if strings.HasSuffix(r.URL.Path, "3") {
			<-held
		}
		fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path)
	})
	t.Cleanup(release)
	return site, release
}

func TestAnotherSpecsStateIsRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, release := heldShop(t)
		p := use(newProject(t, site.base, shopSpec+"queue: {min_interval: 1h}\n"))
		de := p.read("spec.yaml")
		fr := strings.Replace(de, "lang: de", "lang: fr", 1)
		p.write("de/products.yaml", de)
		p.write("fr/products.yaml", fr)
		p.write("copy/products.yaml", de)
		refused := func(commands ...string) {
			for _, command := range commands {
				for _, spec := range []string{"fr/products.yaml", "copy/products.yaml"} {
					p.run(1, append(strings.Fields(command), spec, "--state-dir", "state")...).
						says("belongs to another spec", "de/products.yaml", "its own `name`", "--adopt")
				}
			}
		}
		first := p.start("run", "de/products.yaml", "--state-dir", "state")
		first.await("a request", func() bool { return site.hits("/de/3") > 0 })
		refused("run")
		release()
		first.exits(0)
		refused("run", "run --fresh", "retry", "status", "reset --yes")

		p.write("fr/products.yaml", fr+"name: fr\n")
		p.run(0, "run", "fr/products.yaml", "--state-dir", "state")
		sameRows(t, p.firstColumn("fr/out.csv"), []string{"/fr/1", "/fr/2", "/fr/3"})
		p.run(0, "run", "copy/products.yaml", "--state-dir", "state", "--adopt").says("nothing to do")
		p.run(1, "run", "de/products.yaml", "--state-dir", "state").says("copy/products.yaml")
	})
}

func TestASpecKeepsItsStateThroughEditsAndMoves(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, release := heldShop(t)
		release()
		p := use(newProject(t, site.base, shopSpec+"dedup: {items: forever}\n"))
		spec := p.read("spec.yaml")
		p.write("a/products.yaml", spec)
		p.run(0, "run", "a/products.yaml")
		p.run(0, "run", "a/products.yaml", "--var", "lang=fr")
		must(t, os.Rename(p.path("a"), p.path("b")))
		p.write("b/products.yaml", strings.Replace(spec, "1..3", "1..4", 1))
		p.run(0, "run", "b/products.yaml")
		sameRows(t, p.firstColumn("b/out.csv"), strings.Fields("/de/1 /de/2 /de/3 /fr/1 /fr/2 /fr/3 /de/4"))
	})
}

func TestANewVersionRollsOutFromAnotherCheckout(t *testing.T) {
	t.Parallel()
	site, release := heldShop(t)
	p := newProject(t, site.base, strings.Replace(shopSpec, "file: out.csv", "table: page", 1)+"queue: {lease: 1s}\n")
	db := p.sqlite("shop.db")
	p.setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL()).setenv("CRAWLRUN_DATABASE", db.url)
	p.write("v1/shop.yaml", p.read("spec.yaml"))
	p.write("v2/shop.yaml", strings.Replace(p.read("spec.yaml"), "path: h1", "path: body h1", 1))
	old := p.start("run", "v1/shop.yaml")
	old.await("a request", func() bool { return site.hits("/de/3") > 0 })
	worker := p.start("run", "v2/shop.yaml", "--role", "worker").awaitLog("gets no work")
	standby := p.start("run", "v2/shop.yaml", "--role", "coordinator").awaitLog("standing by")
	old.kill()
	release()
	standby.exits(0)
	worker.exits(0)
	sameRows(t, db.rows("select path from page"), []string{"/de/1", "/de/2", "/de/3"})
}

func TestAStandbyIsNotSatisfiedByAnotherRun(t *testing.T) {
	t.Parallel()
	site, release := heldShop(t)
	p := newProject(t, site.base, shopSpec).setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	first := p.start("run", "spec.yaml")
	first.await("a request", func() bool { return site.hits("/de/3") > 0 })
	otherVars := p.start("run", "spec.yaml", "--var", "lang=fr").awaitLog("standing by")
	otherOutput := p.start("run", "spec.yaml", "-o", "other.csv").awaitLog("standing by")
	same := p.start("run", "spec.yaml").awaitLog("standing by")
	release()
	first.exits(0)
	same.exits(0)
	otherVars.exits(1).says("nothing was crawled", "--var")
	otherOutput.exits(1).says("nothing was written to", "other.csv")
}

func TestABatchRecordTableHasOneOwner(t *testing.T) {
	t.Parallel()
	_, base := catalogue(t, testsite.Options{Books: 5})
	for name, url := range map[string]func(*testing.T) string{
		"sqlite": func(t *testing.T) string { return "sqlite:" + t.TempDir() + "/books.db" },
		"mysql":  func(t *testing.T) string { return testserver.MySQL(t).NewDatabase(t) },
	} {
		t.Run(name, func(t *testing.T) {
			db := openDatabase(t, url(t))
			db.addTasks(5)
			p := newProject(t, base, testsite.BatchSpec).setenv("CRAWLRUN_DATABASE", db.url)
			p.write("de/products.yaml", p.read("spec.yaml"))
			p.write("fr/products.yaml", strings.Replace(p.read("spec.yaml"), "/book/", "/fr/book/", 1))
			p.run(0, "run", "de/products.yaml")
			epochs := db.rows("select * from crawlrun_epoch")
			p.run(1, "run", "fr/products.yaml").says("the batch record table", "belongs to another spec", "de/products.yaml")
			sameRows(t, db.rows("select * from crawlrun_epoch"), epochs)
			p.run(0, "run", "de/products.yaml").says("nothing to do")
		})
	}
}

// The release recorded no owner.
func TestStateWithNoOwnerGoesToTheSpecThatMadeIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, release := heldShop(t)
		release()
		p := use(newProject(t, site.base, shopSpec+"name: shop\nqueue: {min_interval: 1h}\n"))
		p.write("fr.yaml", strings.Replace(p.read("spec.yaml"), "lang: de", "lang: fr", 1))
		p.run(0, "run", "spec.yaml")
		p.forgetOwner()
		p.run(1, "run", "fr.yaml").says("may be another spec's", "--adopt")
		p.run(0, "run", "spec.yaml").says("nothing to do")
		p.run(1, "run", "fr.yaml").says("belongs to another spec")
	})
}

func (p *project) forgetOwner() {
	var conns crawl.Connections
	for _, pair := range p.env {
		if url, ok := strings.CutPrefix(pair, "CRAWLRUN_REDIS="); ok {
			conns.Redis = url
		}
	}
	plan, _ := crawl.Load(p.path("spec.yaml"), schema.Options{}, conns)
	st, err := plan.OpenStore(p.t.Context(), "", false)
	must(p.t, err)
	defer st.Close()
	must(p.t, st.PutNote(p.t.Context(), "owner", nil, 0))
}

// The manual lets users revoke CREATE once the tables exist, and the release made none for owners.
func TestABatchRunsWhereItsOwnerCannotBeRecorded(t *testing.T) {
	t.Parallel()
	_, base := catalogue(t, testsite.Options{Books: 5})
	db := openDatabase(t, testserver.MySQL(t).NewDatabase(t))
	db.addTasks(5)
	p := newProject(t, base, testsite.BatchSpec)
	p.run(0, "run", "spec.yaml", "--database", db.url)
	name := path.Base(db.url)
	db.exec("drop table crawlrun_owners")
	for _, host := range []string{"localhost", "127.0.0.1"} {
		user := name + "@'" + host + "'"
		db.exec("create user "+user, "grant select, insert, update, delete on "+name+".* to "+user)
	}
	p.run(0, "run", "spec.yaml", "--database", strings.Replace(db.url, "root", name, 1)).says("crawlrun_owners", "nothing to do")
}
