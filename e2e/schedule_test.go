package e2e

import (
	"net/http"
	"strings"
	"testing"
)

// leapDays is a schedule whose time no test run is likely to cross: one minute in four years.
const leapDays = "schedule: {cron: '17 3 29 2 *', zone: Asia/Tokyo}\n"

// missTimes moves the last run of an embedded store far back.
func (p *project) missTimes() {
	p.sqlite(".crawlrun/spec.db").exec(`update run set data = cast(json_remove(json_set(cast(data as text), '$.started', '2001-01-01T00:00:00Z'), '$.served') as blob)`)
}

func TestSchedule(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	p := newProject(t, site.base, headingSpec+leapDays+"sinks: [{file: out.csv}]\n").setenv("TZ", "Asia/Tokyo")
	p.run(0, "run", "spec.yaml", "--limit", "1")
	p.run(0, "run", "spec.yaml").says("resuming")
	p.run(0, "run", "spec.yaml").says("by the schedule, the next is due at", "-02-29 03:17:00 JST")
	p.run(0, "status", "spec.yaml").prints("next run", "-02-29 03:17:00 JST, in ")
	p.run(0, "status", "spec.yaml", "--json").prints(`"next_run"`, "-02-29T03:17:00+09:00")
	before := site.hits("/")

	p.missTimes()
	p.run(0, "status", "spec.yaml").prints("due since 2004-02-29")
	crawl := p.start("run", "spec.yaml", "--keep-alive").awaitLog("by the schedule")
	equal(t, "runs for all the missed times", strings.Count(crawl.stderr.String(), "the run is over"), 1)
	crawl.kill()
	p.run(0, "run", "spec.yaml", "--fresh")
	equal(t, "pages of two more runs", site.hits("/")-before, 6)
}

func TestScheduledTimeWithNoTaskIsUsedUp(t *testing.T) {
	t.Parallel()
	db := openDatabase(t, "sqlite:"+t.TempDir()+"/tasks.db")
	p, site := jobs(t, db, "", func(*http.Request, int) bool { return true })
	p.setenv("CRAWLRUN_DATABASE", db.url).edit("retry:", leapDays+"retry:")
	p.run(0, "run", "spec.yaml")
	p.missTimes()
	p.run(0, "run", "spec.yaml").says("no row of job", "by the schedule")
	db.exec("insert into job (id) values (7)")
	p.run(0, "run", "spec.yaml").says("by the schedule")
	equal(t, "pages before the time", site.hits("/page/"), 5)
	p.missTimes()
	p.run(0, "run", "spec.yaml")
	equal(t, "pages after it", site.hits("/page/"), 6)
}

func TestScheduleDatesBatches(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		p, _ := jobs(t, db, "  batch: {every: 1d}\n", func(*http.Request, int) bool { return true })
		use(p).setenv("TZ", "UTC").edit("retry:", leapDays+"retry:")
		p.run(2, "validate", "spec.yaml").says(`in place of "every"`)
		p.edit("{every: 1d}", "{}")
		p.run(0, "run", "spec.yaml")
		holds(t, db.rows("select cast(batch_date as char) from spec_batch_record")[0], "-02-29 03:17:00")
		p.run(0, "run", "spec.yaml").says("the next is due at", "-02-28 18:17:00 UTC")
		p.run(0, "status", "spec.yaml").prints("-02-28 18:17:00 UTC, in ")
	})
}
