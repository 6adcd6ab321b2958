package e2e

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

var idleFor = flag.Duration("idle", 0, "measure for this long what a process with 60 idle specs costs")

// TestIdleCost is a measurement, and so runs only when it is asked for.
func TestIdleCost(t *testing.T) {
	if *idleFor == 0 {
		t.Skip("pass -idle 2m")
	}
	const specs = 60
	for name, c := range map[string]struct {
		embedded, tasks bool
		flags           []string
	}{
		"redis":    {},
		"listen":   {flags: []string{"--listen", "0"}},
		"embedded": {embedded: true},
		"tasks":    {tasks: true},
		"worker":   {flags: []string{"--role", "worker"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, base := catalogue(t, testsite.Options{Books: 20})
			db := openDatabase(t, testserver.OwnMySQL(t).NewDatabase(t))
			p := newFolder(t).setenv("CRAWLRUN_DATABASE", db.url)
			if !c.embedded {
				p.setenv("CRAWLRUN_REDIS", testserver.Redis(t).URL())
			}
			for i := range specs {
				start := "start: [{url: '" + base + "/book/${{ task.id }}', for: {id: 1..20}}]\n"
				if c.tasks {
					db.exec(fmt.Sprintf("create table task%d (id int primary key, state int not null) select seq as id, 0 as state from seq_1_to_20", i))
					start = fmt.Sprintf("start: [{url: '%s/book/${{ task.id }}'}]\ntasks: {table: task%d, batch: {}}\n", base, i)
				}
				p.write(fmt.Sprintf("specs/s%d.yaml", i), fmt.Sprintf("parsers: {book: {items: {book: {fields: {title: h1}}}}}\nsinks: [{table: book%d}]\n", i)+start+yearly)
			}
			must(t, os.Remove(p.path("specs/base.yaml")))
			crawl := p.start(append([]string{"run", "specs", "--keep-alive"}, c.flags...)...)
			coordinator := crawl
			if name == "worker" {
				coordinator = p.start("run", "specs", "--keep-alive", "--role", "coordinator")
			}
			coordinator.awaitSaid(specs, "", "nothing to do")
			equal(t, "runs that stored every row", coordinator.said("", "items=20 failed=0 passed=true"), specs)

			time.Sleep(15 * time.Second)
			before := crawl.cpuTime()
			time.Sleep(*idleFor)
			files, err := os.ReadDir(crawl.procFile("fd"))
			must(t, err)
			t.Logf("%.2f%% of a core, %d MB (%d MB at the peak), %d open files, %v database connections", 100*float64(crawl.cpuTime()-before)/float64(*idleFor),
				crawl.megabytes("VmRSS"), crawl.megabytes("VmHWM"), len(files), db.rows("select count(*) - 1 from information_schema.processlist"))
		})
	}
}

func (c *proc) procFile(name string) string {
	return fmt.Sprintf("/proc/%d/%s", c.cmd.Process.Pid, name)
}

// cpuTime adds up the process's user and system time, which Linux gives in hundredths of a second.
func (c *proc) cpuTime() (total time.Duration) {
	stat, err := os.ReadFile(c.procFile("stat"))
	must(c.t, err)
	for _, field := range strings.Fields(string(stat))[13:15] {
		ticks, err := strconv.Atoi(field)
		must(c.t, err)
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	return total
}

func (c *proc) megabytes(name string) int {
	status, err := os.ReadFile(c.procFile("status"))
	must(c.t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]))
	must(c.t, err)
	return kilobytes >> 10
}
