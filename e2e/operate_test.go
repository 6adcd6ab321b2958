package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

func (p *project) status() (status report.Status) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.run(0, "status", "spec.yaml", "--json").stdout.String()), &status))
	return status
}

// isAtWork reports whether a process is a live worker, or a coordinator that has reached its task table.
func isAtWork(status report.Status, c *proc) bool {
	return slices.ContainsFunc(status.Processes, func(p runstate.Process) bool {
		return p.PID == c.cmd.Process.Pid && (p.Coordinator == nil || p.Coordinator.Tasks != nil)
	})
}

// webhook is a loopback receiver of alerts, which it keeps a line each.
func webhook(t *testing.T) (url string, received *output) {
	received = &output{}
	return serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(received, strings.TrimSpace(string(body)))
	})), received
}

func TestRetryCompletesTheSameFile(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 200, Faults: true, MissingEvery: 97})
		p := use(newProject(t, base, testsite.ShelvesSpec+"retry: {retries: 0}\n"))
		p.run(3, "run", "spec.yaml", "-o", "out.jsonl")
		p.run(0, "failed", "spec.yaml").prints("4 requests: status 503", "4 requests: cut-off body", base+"/book/", "attempts")
		p.run(0, "failed", "spec.yaml", "--json").prints(`"status":503`)
		p.run(0, "retry", "spec.yaml")
		sameRows(t, lines(p.read("out.jsonl")), answers(t, site))
		p.run(0, "failed", "spec.yaml").says("No failures")
		p.run(0, "status", "spec.yaml").prints("finished", "last runs", "198 items, 0 failed")
	})
}

func TestRetryMendsTaskRows(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 200, Faults: true, MissingEvery: 97})
		p := use(newProject(t, base, testsite.BatchSpec+"retry: {retries: 0}\n"))
		db.addTasks(200)
		p.run(3, "run", "spec.yaml")
		if failed := len(db.rows("select id from book_task where state = -1")); failed < 14 {
			t.Fatalf("only %d tasks failed", failed)
		}
		p.run(3, "retry", "spec.yaml").says("2 requests: discarded")
		sameRows(t, db.rows("select id from book"), answerIDs(site))
		db.endedRight(site, 200)

		db.exec("insert into stocktake_batch_record (batch_date, is_done) select batch_date, 0 from stocktake_batch_record")
		p.run(1, "retry", "spec.yaml").says("a later batch")
	})
}

func TestRejectedItemIsShownAndRetried(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
		p := use(newProject(t, site.base, headingSpec+"database: sqlite:out.db\nsinks: [{table: page}, {file: out.csv}]\n"))
		db := p.sqlite("out.db")
		db.exec("create table page (heading text unique)", "insert into page values ('/2')")
		p.run(3, "run", "spec.yaml")
		p.run(0, "failed", "spec.yaml").prints("1 item", `{"heading":"/2"}`)
		db.exec("delete from page where heading = '/2'")
		p.run(0, "retry", "spec.yaml")
		sameRows(t, db.rows("select heading from page"), []string{"/1", "/2", "/3"})
		sameRows(t, p.firstColumn("out.csv"), []string{"/1", "/2", "/3"})
		equal(t, "fetches", site.hits("/"), 3)
	})
}

func TestLookingAtAndMendingALiveCrawl(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			switch {
			case r.URL.Path == "/2" && visit == 1:
				w.WriteHeader(http.StatusForbidden)
				fmt.Fprint(w, "\x1b[2Jgo away")
			case r.URL.Path == "/3":
				w.WriteHeader(http.StatusInternalServerError)
			default:
				heading(w, r.URL.Path)
			}
		})
		hook, alerts := webhook(t)
		p := use(newProject(t, site.base, headingSpec+"retry: {backoff: 1h, max_backoff: 1h}\nalerts: {failed_above: 0, stalled_for: 1s, to: [{webhook: '"+hook+"'}]}\n"))
		crawl := p.start("run", "spec.yaml", "-o", "out.csv")
		crawl.await("two alerts", func() bool { return len(lines(alerts.String())) == 2 })
		holds(t, alerts.String(), "stalled", "backoff", "status 403")
		p.run(0, "status", "spec.yaml").prints("running", "1 request in backoff", "coordinator")
		if shown := p.run(0, "failed", "spec.yaml").prints("go away").stdout.String(); strings.Contains(shown, "\x1b") {
			t.Errorf("an escape reached the terminal: %q", shown)
		}
		p.run(1, "reset", "spec.yaml", "--yes").says("running")

		p.run(0, "retry", "spec.yaml").says("the running crawl")
		crawl.await("the retried page", func() bool { return strings.Contains(p.read("out.csv"), "/2") })
		crawl.signal(os.Interrupt)
		crawl.exits(130)
		p.run(0, "status", "spec.yaml").prints("paused", "no coordinator")

		p.run(1, "reset", "spec.yaml").says("nothing was deleted")
		p.run(0, "reset", "spec.yaml", "--yes").says("1 pending request")
		p.run(0, "status", "spec.yaml").prints("never run")
	})
}

func TestRedesignFailsItsCheckAndSendsOneAlert(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, base := catalogue(t, testsite.Options{Books: 40})
		hook, alerts := webhook(t)
		broken := fmt.Sprintf("http://127.0.0.1:%d/", testserver.FreePort(t))
		p := use(newProject(t, base, testsite.ShelvesSpec+`
checks:
  - items.book >= 40
  - fill.book.price >= previous.fill.book.price * 0.9
alerts:
  to: [{webhook: '`+hook+`'}, {slack: '`+broken+`'}]
`))
		p.run(0, "run", "spec.yaml")
		site.Redesign(true)
		p.run(3, "run", "spec.yaml").says("fill.book.price is 0, previous.fill.book.price is 1", "an alert could not be sent")
		equal(t, "alerts", len(lines(alerts.String())), 1)
		holds(t, alerts.String(), "fill.book.price")
	})
}

func TestCheckFailsUntilTheChangeIsAccepted(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			if r.URL.Path == "/3" && visit > 1 {
				w.WriteHeader(http.StatusForbidden)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+`checks: ['items.page >= previous["items"].page']`))
		p.run(0, "run", "spec.yaml")
		p.run(0, "accept", "spec.yaml").says("Nothing to accept")
		p.run(3, "run", "spec.yaml").says("1 failed check", "crawlrun accept")
		p.run(3, "run", "spec.yaml").says("1 failed check")
		equal(t, "failed checks", len(p.status().FailedChecks), 1)

		p.run(0, "accept", "spec.yaml").says("2 items")
		equal(t, "failed checks once accepted", len(p.status().FailedChecks), 0)
		p.run(3, "retry", "spec.yaml").says("with 1 failure")
		p.run(0, "status", "spec.yaml").prints("; accepted")
		p.run(3, "run", "spec.yaml").says("with 1 failure")
	})
}

func TestAlertIsHeldBackAcrossRestarts(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		site := testsite.New(testsite.Options{Books: 2})
		handler, open := gated(site, 2)
		hook, alerts := webhook(t)
		p := use(newProject(t, serve(t, handler), testsite.BatchSpec+"alerts: {on_finish: true, to: [{webhook: '"+hook+"'}]}\n"))
		db.addTasks(2)
		p.run(0, "run", "spec.yaml", "--limit", "1")
		db.makeDue()
		first := p.start("run", "spec.yaml", "--fresh")
		first.await("the alert", func() bool { return strings.Contains(alerts.String(), "overdue") })
		p.run(0, "status", "spec.yaml").prints("overdue by")
		first.signal(os.Interrupt)
		first.exits(130)

		again := p.start("run", "spec.yaml")
		again.await("the monitor's first look", func() bool {
			status := p.status()
			return status.State == report.Running && len(status.Processes) > 0
		})
		time.Sleep(1500 * time.Millisecond)
		open()
		again.exits(0)
		equal(t, "overdue alerts", strings.Count(alerts.String(), "the batch is overdue"), 1)
		holds(t, alerts.String(), "the run has finished")
	})
}

func TestSinkThatIsDownIsWaitedForAndReported(t *testing.T) {
	t.Parallel()
	mysql := testserver.OwnMySQL(t, "--innodb-flush-log-at-trx-commit=1")
	db := openDatabase(t, mysql.NewDatabase(t))
	var killed atomic.Bool
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if !killed.Swap(true) {
			mysql.Kill()
		}
		heading(w, r.URL.Path)
	})
	hook, alerts := webhook(t)
	p := newProject(t, site.base, headingSpec+"http: {per_host: 1}\nsinks: [{table: page}]\nalerts: {stalled_for: 1s, to: [{webhook: '"+hook+"'}]}\n")
	crawl := p.start("run", "spec.yaml", "--database", db.url)
	crawl.await("the alert", func() bool { return strings.Contains(alerts.String(), "is down") })
	crawl.await("the status", func() bool { return strings.Contains(fmt.Sprint(p.status().Waiting), "is down") })
	mysql.Start()
	crawl.exits(0)
	sameRows(t, db.rows("select heading from page"), []string{"/1", "/2", "/3"})
	equal(t, "fetches", site.hits("/"), 3)
}

// The site echoes the secret in a link, in an error page and in text that does not convert.
func TestSecretsAreNeitherShownNorStored(t *testing.T) {
	const secret = "s3cr3t/t0ken"
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			key := r.URL.Query().Get("key")
			switch r.URL.Path {
			case "/1":
				fmt.Fprintf(w, `<h1>1</h1><a href="/waits?%s">x</a>`, r.URL.RawQuery)
			case "/2":
				http.Error(w, "bad key "+key+" in "+r.RequestURI+" with "+r.Header.Get("Authorization"), http.StatusForbidden)
			case "/3":
				heading(w, key)
			default:
				w.WriteHeader(http.StatusPaymentRequired)
			}
		})
		hook, alerts := webhook(t)
		p := use(newProject(t, site.base, `
http:
  per_host: 1
  headers:
    Authorization: Bearer ${{ env.TOKEN }}
start:
  - url: BASE/${{ task.n }}?key=${{ env.TOKEN }}
    for: {n: 1..3}
retry: {retries: 0}
rules:
  - when: status == 402
    then: stop
    reason: no credit at ${{ url }}
parsers:
  page:
    items: {page: {fields: {n: {select: h1, type: int}}}}
    follow: [a]
alerts: {to: [{webhook: '`+hook+`'}]}
`)).setenv("TOKEN", secret)
		seen := p.run(1, "run", "spec.yaml", "-o", "out.csv", "--log-level", "debug").says("no credit", "env.TOKEN").stderr.String() + alerts.String()
		equal(t, "requests that carried the secret", site.hits("/waits?key=s3cr3t%2Ft0ken"), 1)
		p.env = slices.DeleteFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "TOKEN=") })
		seen += p.run(0, "failed", "spec.yaml", "--json").prints("bad key").stdout.String() + p.run(0, "status", "spec.yaml", "--json").stdout.String()
		must(t, filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				seen += p.read(strings.TrimPrefix(path, p.dir))
			}
			return err
		}))
		if i := strings.Index(seen, "s3cr3t"); i >= 0 {
			t.Errorf("the secret shows in %q", seen[max(0, i-200):i+6])
		}
	})
}
