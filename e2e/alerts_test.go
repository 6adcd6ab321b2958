package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// webhook is a loopback receiver of alerts, which it keeps a line each.
func webhook(t *testing.T) (url string, received *output) {
	received = &output{}
	return serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(received, strings.TrimSpace(string(body)))
	})), received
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

		again := p.start("run", "spec.yaml", "--log-level", "debug").awaitLog("an alert is held back")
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

// At two pages a second, the batch needs over an hour and has ten minutes.
func TestBatchThatWillBeLateIsReported(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		_, base := catalogue(t, testsite.Options{Books: 8000})
		hook, alerts := webhook(t)
		p := use(newProject(t, base, testsite.BatchSpec))
		p.edit("every: 7d", "every: 7d\n    zone: UTC")
		p.edit("\nhttp:", "\nhttp:\n  rate: 2/s")
		db.addTasks(8000)
		p.run(0, "run", "spec.yaml", "--limit", "1")
		db.exec("update stocktake_batch_record set batch_date = '" + time.Now().UTC().Add(9*time.Minute).Format(time.DateTime) + "'")
		// A short interval shortens the forecast. It is set only now, or the first run might be overdue already.
		p.edit("every: 7d", "every: 1m")
		p.edit("\nsinks:", "\nalerts: {to: [{webhook: '"+hook+"'}]}\nsinks:")
		crawl := p.start("run", "spec.yaml", "--fresh")
		crawl.await("an alert", func() bool { return alerts.String() != "" })
		holds(t, alerts.String(), `"kind":"late"`, "At its present rate it will take")
		p.run(0, "status", "spec.yaml").prints("it will miss the deadline by")
		equal(t, "alerts", len(lines(alerts.String())), 1)
	})
}
