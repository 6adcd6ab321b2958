package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"crawlrun/internal/testserver"
)

// A folderSite answers /SPEC/N with that path as its heading. From when held is set until release, it answers only each spec's first page.
type folderSite struct {
	*smallSite
	held    atomic.Bool
	release func()
	// refused is a path that gets a 403.
	refused atomic.Value
}

func newFolderSite(t *testing.T) *folderSite {
	released := make(chan struct{})
	s := &folderSite{release: func() { close(released) }}
	s.smallSite = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if s.held.Load() && !strings.HasSuffix(r.URL.Path, "/1") {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		if s.refused.Load() == r.URL.Path {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path)
	})
	return s
}

const folderBase = `http: {per_host: 200, concurrency: 200}
queue: {lease: 2s}
parsers:
  page:
    items:
      page:
        fields: {path: h1}
`

// yearly is a schedule that runs a spec once, when it has never run.
const yearly = "schedule: {cron: '7 5 29 2 *', zone: UTC}\n"

// newFolder is a project whose folder specs has a base, and no spec yet.
func newFolder(t *testing.T) *project {
	p := &project{t: t, dir: t.TempDir()}
	p.write("specs/base.yaml", folderBase)
	return p
}

// addSpec writes a spec that fetches three pages into specs/NAME.csv, unless more has its sinks.
func (p *project) addSpec(site *folderSite, name, more string) {
	if !strings.Contains(more, "sinks:") {
		more += "sinks: [{file: " + name + ".csv}]\n"
	}
	p.write("specs/"+name+".yaml", fmt.Sprintf("extends: base.yaml\nstart: [%[1]s/%[2]s/1, %[1]s/%[2]s/2, %[1]s/%[2]s/3]\n%s", site.base, name, more))
}

func (p *project) hasItsRows(name string) {
	p.t.Helper()
	sameRows(p.t, p.firstColumn("specs/"+name+".csv"), []string{"/" + name + "/1", "/" + name + "/2", "/" + name + "/3"})
}

// said counts the log lines of a spec, or of any for "", that hold the text.
func (c *proc) said(spec, text string) (n int) {
	for _, line := range lines(c.stderr.String()) {
		if strings.Contains(line, text) && (spec == "" || strings.Contains(line+" ", " spec="+spec+" ")) {
			n++
		}
	}
	return n
}

func (c *proc) awaitSaid(n int, spec, text string) {
	c.t.Helper()
	c.await(fmt.Sprintf("%d of %q from %q", n, text, spec), func() bool { return c.said(spec, text) >= n })
}

func TestSixtySpecsResumeExactlyAfterAKill(t *testing.T) {
	t.Parallel()
	const specs = 60
	site, db := newFolderSite(t), openDatabase(t, testserver.MySQL(t).NewDatabase(t))
	p := newFolder(t).setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL()).setenv("CRAWLRUN_DATABASE", db.url)
	var want []string
	for i := range specs {
		name := fmt.Sprint("s", i)
		p.addSpec(site, name, yearly+"sinks: [{table: page}]\n")
		want = append(want, "/"+name+"/1", "/"+name+"/2", "/"+name+"/3")
	}
	// It has no key, so a row that was stored again would show.
	db.exec("create table page (path varchar(20))")
	site.held.Store(true)
	crawl := p.start("run", "specs", "--keep-alive")
	crawl.await("a row from each spec", func() bool { return len(db.rows("select path from page")) == specs })
	crawl.kill()
	site.release()

	crawl = p.start("run", "specs", "--keep-alive")
	crawl.awaitSaid(specs, "", "nothing to do")
	equal(t, "runs resumed", crawl.said("", "resuming the run"), specs)
	equal(t, "runs finished", crawl.said("", "finished in"), specs)
	sameRows(t, db.rows("select path from page"), want)
	crawl.signal(syscall.SIGTERM)
	crawl.exits(130)

	fetched := site.hits("/")
	p.run(0, "run", "specs").says("60 had nothing to do")
	equal(t, "fetches before the scheduled time", site.hits("/"), fetched)
}

func TestASpecThatFailsStopsNoOther(t *testing.T) {
	t.Parallel()
	site, p := newFolderSite(t), newFolder(t).setenv("KEY_A", "first-secret").setenv("KEY_B", "second-secret")
	site.refused.Store("/faulty/2")
	p.addSpec(site, "good", "")
	p.addSpec(site, "faulty", "retry: {retries: 0}\n")
	p.run(3, "run", "specs").says("2 specs in", "1 finished, 1 had failures or a failed check", "faulty: finished in")

	// A file is no folder, so these databases cannot be made.
	for _, name := range []string{"A", "B"} {
		p.addSpec(site, "down"+name, "sinks: [{table: page, database: 'sqlite:good.csv/${{ env.KEY_"+name+" }}/x.db'}]\n")
	}
	crawl := p.run(1, "run", "specs").says("2 failed", "downA: ", "spec=downB")
	if log := crawl.stderr.String(); strings.Contains(log, "-secret") {
		t.Errorf("a secret is in:\n%s", log)
	}

	p.addSpec(site, "broken", "colour: red\n")
	p.addSpec(site, "twin", "sinks: [{file: good.csv}]\n")
	p.addSpec(site, "printer", "sinks: [{file: '-'}]\n")
	p.write("specs/reader.yaml", "extends: base.yaml\nstart: [{file: '-', url: '${{ task.url }}'}]\nsinks: [{file: reader.csv}]\n")
	crawl = p.run(2, "run", "specs", "--log-format", "json").says("4 could not be loaded", "colour", "would share", "standard output", "standard input")
	unnamed := 0
	for _, line := range lines(crawl.stderr.String()) {
		var record struct{ Spec string }
		if must(t, json.Unmarshal([]byte(line), &record)); record.Spec == "" {
			unnamed++
		}
	}
	equal(t, "records of the whole process: the base, the start and the summary", unnamed, 3)
	equal(t, "runs of the good spec", site.hits("/good/1"), 3)
	p.hasItsRows("good")
}

func TestFlagsWithSeveralSpecs(t *testing.T) {
	t.Parallel()
	site, p := newFolderSite(t), newFolder(t)
	p.addSpec(site, "a", "vars: {tag: x}\nsinks: [{file: 'a${{ vars.tag }}.csv'}]\n")
	p.addSpec(site, "b", yearly)
	p.run(2, "run", "specs", "-o", "out.csv").says("-o takes the items of one spec")
	p.run(2, "run", "specs", "--limit", "1", "--keep-alive").says("--limit")
	p.run(2, "run", "specs", "--var", "other=1").says("other")
	p.run(2, "run", "specs", "--role", "worker").says("none of the specs can be run")
	equal(t, "fetches by commands that were refused", site.hits("/"), 0)

	p.run(0, "run", "specs/a.yaml", "specs/b.yaml", "--var", "tag=", "--limit", "2").says("2 reached --limit")
	equal(t, "fetches up to each spec's limit", site.hits("/"), 4)
	p.run(0, "run", "specs", "--var", "tag=", "--fresh").says("2 finished")
	equal(t, "fetches after --fresh", site.hits("/"), 10)
	p.hasItsRows("a")
	p.hasItsRows("b")
}
