package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"crawlrun/internal/testserver"
)

func (c *proc) reload() {
	c.t.Helper()
	before := c.said("", "reloaded")
	c.signal(syscall.SIGHUP)
	c.awaitSaid(before+1, "", "reloaded")
}

func TestHangupReloadsTheFolder(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, p := newFolderSite(t), use(newFolder(t))
		p.write("specs/own-base.yaml", "extends: base.yaml\nretry: {retries: 1}\n")
		names := []string{"same", "broken", "removed", "changed", "moved", "wider"}
		for _, name := range names {
			p.addSpec(site, name, yearly)
		}
		p.write("specs/changed.yaml", strings.Replace(p.read("specs/changed.yaml"), "base.yaml", "own-base.yaml", 1))
		site.held.Store(true)
		crawl := p.start("run", "specs", "--keep-alive")
		crawl.await("every page to be asked for", func() bool { return site.hits("/") == 3*len(names) })

		p.write("specs/same.yaml", "# a comment is no change\n"+p.read("specs/same.yaml"))
		p.write("specs/broken.yaml", "start: [")
		must(t, os.Remove(p.path("specs/removed.yaml")))
		p.write("specs/own-base.yaml", "extends: base.yaml\nretry: {retries: 2}\n")
		// With other start rows it cannot resume its run.
		p.write("specs/moved.yaml", strings.NewReplacer("/moved/", "/elsewhere/", yearly, "").Replace(p.read("specs/moved.yaml")))
		// Its file has no column for a new field.
		p.addSpec(site, "wider", yearly+"parsers: {page: {items: {page: {fields: {again: h1}}}}}\n")
		p.addSpec(site, "added", yearly)
		p.addSpec(site, "a-twin", "sinks: [{file: broken.csv}]\n")
		crawl.reload()
		crawl.says("added=added changed=changed,moved,wider removed=removed kept=broken", "would share")
		crawl.awaitSaid(1, "changed", "resuming the run")
		crawl.awaitSaid(1, "moved", "the old one finishes")
		site.release()

		for _, name := range []string{"same", "broken", "changed", "wider", "added"} {
			crawl.awaitSaid(1, name, "nothing to do")
			p.hasItsRows(name)
		}
		crawl.awaitSaid(1, "moved", "nothing to do")
		equal(t, "runs of the old version and of the new", crawl.said("moved", "finished in"), 2)
		sameRows(t, p.firstColumn("specs/moved.csv"), []string{"/elsewhere/1", "/elsewhere/2", "/elsewhere/3"})
		equal(t, "fetches by the spec that is unchanged", site.hits("/same/"), 3)
		equal(t, "fetches by the spec that no longer loads", site.hits("/broken/"), 3)
		equal(t, "fetches by the spec that was refused", site.hits("/a-twin/"), 0)
		equal(t, "runs that the removed spec finished", crawl.said("removed", "finished"), 0)

		// A failed reload leaves the specs as they were, and they can be reset while they are idle.
		must(t, os.Rename(p.path("specs"), p.path("away")))
		crawl.signal(syscall.SIGHUP)
		crawl.awaitLog("cannot reload")
		must(t, os.Rename(p.path("away"), p.path("specs")))
		p.run(0, "reset", "specs/same.yaml", "--yes")
		crawl.signal(syscall.SIGTERM)
		crawl.exits(130)
	})
}

func TestAFailedSpecIsTriedAgain(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, p := newFolderSite(t), use(newFolder(t))
		site.refused.Store("/banned/2")
		p.addSpec(site, "banned", "rules: [{when: status == 403, then: stop, reason: go away}]\n")
		p.addSpec(site, "good", "")
		crawl := p.start("run", "specs", "--keep-alive")
		crawl.awaitSaid(1, "banned", "next_try=")
		crawl.awaitSaid(1, "good", "nothing to do")
		crawl.await("status to show the failure", func() bool {
			return strings.Contains(p.run(0, "status", "specs/banned.yaml", "--json").stdout.String(), `"error":"the run was stopped`)
		})
		equal(t, "fetches of the page that stopped the run", site.hits("/banned/2"), 1)

		site.refused.Store("")
		crawl.reload()
		crawl.awaitSaid(1, "banned", "nothing to do")
		p.hasItsRows("banned")
		equal(t, "fetches by the spec that had finished", site.hits("/good/"), 3)
	})
}

func TestAnIdleSpecIsOpenToRetryAndNewTasks(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, p := newFolderSite(t), use(newFolder(t))
		site.refused.Store("/faulty/2")
		p.addSpec(site, "faulty", "retry: {retries: 0}\n")
		// This add queues a row each time that it runs.
		p.write("specs/tasks.yaml", "extends: base.yaml\ndatabase: sqlite:tasks.db\nsinks: [{table: page}]\nstart: [{url: '"+site.base+"/tasks/${{ task.id }}'}]\n"+
			"tasks: {table: task, add: 'insert into task (state) values (0)'}\n")
		db := p.sqlite("specs/tasks.db")
		db.exec("create table task (id integer primary key, state integer not null)")
		crawl := p.start("run", "specs", "--keep-alive")
		crawl.awaitSaid(1, "faulty", "nothing to do")
		crawl.awaitSaid(1, "tasks", "nothing to do")
		db.exec("insert into task values (7, 0)")

		site.refused.Store("")
		p.run(0, "retry", "specs/faulty.yaml")
		p.hasItsRows("faulty")
		crawl.awaitSaid(2, "tasks", "nothing to do")
		sameRows(t, db.rows("select path from page"), []string{"/tasks/1", "/tasks/7"})
		equal(t, "fetches of the spec that was retried", site.hits("/faulty/"), 4)
	})
}

func TestAnIdleSpecWakesWhenItIsDue(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site, p := newFolderSite(t), use(newFolder(t))
		p.addSpec(site, "often", "queue: {min_interval: 1s}\n")
		// Its rows wait for the schedule, so they are no reason to wake.
		p.write("specs/tasks.yaml", "extends: base.yaml\ndatabase: sqlite:tasks.db\nsinks: [{table: page}]\nstart: [{url: '"+site.base+"/tasks/${{ task.id }}'}]\n"+
			"tasks: {table: task}\n"+yearly+"hooks: {end: [{sql: 'insert into task values (2, 0)'}]}\n")
		p.sqlite("specs/tasks.db").exec("create table task (id integer primary key, state integer not null)", "insert into task values (1, 0)")
		crawl := p.start("run", "specs", "--keep-alive")
		crawl.awaitSaid(1, "tasks", "nothing to do")
		crawl.awaitSaid(crawl.said("often", "finished in")+3, "often", "finished in")
		equal(t, "tries at the spec whose time has not come", crawl.said("tasks", "nothing to do"), 1)
	})
}

func TestAFleetRunsAFolder(t *testing.T) {
	t.Parallel()
	site := newFolderSite(t)
	p := newFolder(t).setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
	p.addSpec(site, "a", "")
	p.addSpec(site, "b", yearly)
	worker := p.start("run", "specs", "--role", "worker", "--keep-alive")
	worker.awaitSaid(2, "", "waiting for a coordinator")
	site.held.Store(true)
	leader := p.start("run", "specs", "--role", "coordinator", "--keep-alive")
	leader.await("every page to be asked for", func() bool { return site.hits("/") == 6 })
	standby := p.start("run", "specs", "--role", "coordinator", "--keep-alive")
	standby.awaitSaid(2, "", "standing by")

	// A worker that is reloaded first goes on working for the old version.
	p.write("specs/base.yaml", folderBase+"retry: {retries: 1}\n")
	worker.reload()
	worker.awaitSaid(2, "", "keeping the old version")
	site.release()
	for _, coordinator := range []*proc{leader, standby} {
		coordinator.awaitSaid(2, "", "finished in")
	}
	p.hasItsRows("a")
	p.hasItsRows("b")
	equal(t, "runs of the spec with no schedule", site.hits("/a/1"), 1)

	standby.signal(syscall.SIGTERM)
	standby.exits(130)
	leader.reload()
	leader.awaitSaid(2, "a", "finished in")
	p.hasItsRows("a")
	equal(t, "runs of the spec whose time has not come", site.hits("/b/1"), 1)
}
