package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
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
		p.run(3, "retry", "spec.yaml").says("2 requests: discarded", "lists them\n")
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
				fmt.Fprint(w, "\x1b[2J\u009b2Jgo away")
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
		for _, form := range []string{"--all", "--json"} {
			if shown := p.run(0, "failed", "spec.yaml", form).prints("go away").stdout.String(); strings.ContainsAny(shown, "\x1b\u009b") {
				t.Errorf("an escape reached the terminal: %q", shown)
			}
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

func TestResetLeavesOtherSpecsAlone(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			if r.URL.Path == "/2" {
				w.WriteHeader(http.StatusForbidden)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, headingSpec+"name: a\nqueue: {key: 'a*'}\ndedup: {items: forever}\n"))
		others := map[string]string{"ab": "a*b", "a.db": "a*:b"}
		for name, key := range others {
			p.write(name+".yaml", fmt.Sprintf("extends: [spec.yaml]\nname: %s\nqueue: {key: '%s'}\n", name, key))
			p.run(3, "run", name+".yaml")
		}
		p.run(3, "run", "spec.yaml")
		p.run(0, "reset", "spec.yaml", "--yes")
		p.run(0, "status", "spec.yaml").prints("never run")
		equal(t, "items after the reset", len(lines(p.run(3, "run", "spec.yaml").stdout.String())), 2)
		for name := range others {
			p.run(0, "status", name+".yaml").prints("finished", "1 request: status 403", "last runs")
			equal(t, "items that "+name+" has seen", p.run(3, "run", name+".yaml").stdout.String(), "")
		}
	})
}
