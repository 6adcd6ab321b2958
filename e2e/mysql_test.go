package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"crawlrun/internal/testserver"
)

// The promoted server has what the old one had when it was demoted, and the old one gets nothing more.
func TestMySQLSwitchoverLeavesOldConnectionsOpen(t *testing.T) {
	t.Parallel()
	const tasks = 200
	switched := make(chan struct{})
	resume := sync.OnceFunc(func() { close(switched) })
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/50" {
			<-switched
		}
		fmt.Fprint(w, "<h1>a</h1>")
	})
	t.Cleanup(resume)
	old, promoted := testserver.OwnMySQL(t), testserver.OwnMySQL(t)
	from, to := openDatabase(t, old.NewDatabase(t)), openDatabase(t, promoted.NewDatabase(t))
	from.addTasks(tasks)
	// The crawl's user is one whom read_only binds.
	for _, db := range []*database{from, to} {
		for _, host := range []string{"localhost", "127.0.0.1"} {
			db.exec("create user crawl@'"+host+"'", "grant select, insert, update, delete, create on test1.* to crawl@'"+host+"'")
		}
	}
	relay := testserver.NewRelay(t, old.Addr())
	p := newProject(t, site.base, `tasks: {table: book_task}
queue: {refill: 10, refill_below: 5}
http: {concurrency: 1}
start: BASE/${{ task.id }}
parsers: {p: {items: {i: {fields: {id: {expr: task.id, type: int}}}}}}
sinks: [{table: seen}]`).setenv("CRAWLRUN_DATABASE", "mysql://crawl@"+relay.Addr()+"/test1")
	crawl := p.start("run", "spec.yaml")
	crawl.await("the 50th task", func() bool { return site.hits("/50") > 0 })

	from.demoteAndCopy(to)
	p.run(1, "run", "spec.yaml", "--state-dir", "second").says("read-only", "the primary's address")
	resume()
	crawl.awaitLog("read-only")
	relay.SwitchTo(promoted.Addr())
	crawl.exits(0)
	sameRows(t, to.rows("select count(*), count(distinct id) from seen"), []string{fmt.Sprintf("%d|%[1]d", tasks)})
	sameRows(t, to.rows("select distinct state from book_task"), []string{"1"})
	equal(t, "requests", site.hits("/"), tasks)
}

// demoteAndCopy makes a server read-only, and gives another its tables as they then are.
func (d *database) demoteAndCopy(to *database) {
	ctx := d.t.Context()
	conn, err := d.db.Conn(ctx)
	must(d.t, err)
	defer conn.Close()
	tables := d.rows("show tables")
	_, err = conn.ExecContext(ctx, "set global read_only = 1")
	must(d.t, err)
	for _, table := range tables {
		var name, create string
		must(d.t, conn.QueryRowContext(ctx, "show create table "+table).Scan(&name, &create))
		to.exec(create)
		rows, err := d.db.ReadAll(ctx, conn, "select * from "+table)
		must(d.t, err)
		for _, row := range rows {
			var columns []string
			var args []any
			for column, v := range row {
				if text, ok := v.(string); ok {
					v = []byte(text)
				}
				columns, args = append(columns, to.db.Quote(column)+" = ?"), append(args, v)
			}
			_, err := to.db.ExecContext(ctx, "insert into "+table+" set "+strings.Join(columns, ", "), args...)
			must(d.t, err)
		}
	}
}

func TestMySQLThatIsCrowdedStrictAndInAnotherZone(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		fmt.Fprint(w, `<a href=/event>2025-03-04 23:30</a> <b>2025-03-04T23:30Z</b>`)
	})
	server := testserver.OwnMySQL(t, "--default-time-zone=+08:00", "--max-connections=10",
		"--loose-sql-require-primary-key=ON", "--loose-innodb-force-primary-key=ON")
	db := openDatabase(t, server.NewDatabase(t))
	p := newProject(t, site.base, `start: BASE/
parsers:
  list:
    follow: {select: a, parse: event, with: {at: {select: a, type: datetime}}}
  event:
    items:
      event:
        fields:
          written: {select: a, type: datetime}
          carried: {expr: parent.at, type: datetime}
          instant: {select: b, type: datetime}
          zoned: {select: a, type: datetime, zone: UTC}
sinks: [{table: event}]`).setenv("CRAWLRUN_DATABASE", db.url)

	var taken []io.Closer
	for conn, err := db.db.Conn(t.Context()); err == nil; conn, err = db.db.Conn(t.Context()) {
		taken = append(taken, conn)
	}
	crawl := p.start("run", "spec.yaml").awaitLog("no connection to spare")
	for _, conn := range taken {
		must(t, conn.Close())
	}
	crawl.exits(0)
	p.run(0, "run", "spec.yaml")
	const row = "2025-03-04T23:30:00+08:00|2025-03-04T23:30:00+08:00|2025-03-05T07:30:00+08:00|2025-03-05T07:30:00+08:00"
	sameRows(t, db.rows("select * from event"), []string{row, row})
}
