package seed

import (
	"context"
	"os"
	"strconv"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
)

// queryCrawl has a table `page` with the columns id and url.
type queryCrawl struct {
	*crawl
	db *sqldb.DB
}

func newQueryCrawl(t *testing.T, url, source string) queryCrawl {
	c := newCrawl(t, source, "url")
	db, err := sqldb.Open(t.Context(), url, c.dir, sqldb.Options{})
	c.must(err)
	t.Cleanup(func() { db.Close() })
	c.opts.DB = func(context.Context) (*sqldb.DB, error) { return db, nil }
	q := queryCrawl{c, db}
	q.exec("create table page (id int, url varchar(20))")
	return q
}

func onEach(t *testing.T, source string, test func(queryCrawl)) {
	testserver.EachDatabase(t, func(t *testing.T, url string) { test(newQueryCrawl(t, url, source)) })
}

func (c queryCrawl) exec(statement string) {
	c.Helper()
	_, err := c.db.Exec(statement)
	c.must(err)
}

func TestQueryResumesWhateverItsOrder(t *testing.T) {
	onEach(t, "sql: select url as URL from page where id >= ${{ vars.least }} order by id;", func(c queryCrawl) {
		c.exec("insert into page values (1, 'no'), (2, 'a'), (3, null), (4, 'a'), (5, 'b'), (6, 'a'), (7, 'c')")
		c.must(c.check())
		c.live(2)
		c.live(1)
		c.exec("update page set id = 20 - id where id > 1")
		c.exec("delete from page where url is null")
		c.drain()
		c.want("a", "", "a", "c", "b", "a")
	})
}

func TestQueryFreesItsConnectionAndLeavesNoFile(t *testing.T) {
	onEach(t, "sql: select url from page", func(c queryCrawl) {
		c.exec("insert into page values (1, 'a'), (2, 'b')")
		source := c.open()
		c.feed(source, 1)
		if n := c.db.Stats().InUse; n != 0 {
			c.Errorf("%d connections are held", n)
		}
		c.must(source.Close())
		if left, err := os.ReadDir(c.opts.SpoolDir); len(left) != 0 || err != nil {
			c.Error(left, err)
		}
	})
}

func TestQueryMistakes(t *testing.T) {
	onEach(t, "sql: select id, url as urls from page", func(c queryCrawl) {
		wantError(c, c.check(), `did you mean "urls"?`, "shop.yaml:9:3")
		c.exec("drop table page")
		wantError(c, c.check(), "shop.yaml:3:", "page")
	})
}

func TestAQueryThatIsCutOffIsAnError(t *testing.T) {
	// The first rows fill the server's buffer, so they arrive before the last one stalls.
	c := newQueryCrawl(t, testserver.MySQL(t).NewDatabase(t), "sql: select url, repeat('x', 50000) as pad, sleep(if(id = 4, 60, 0)) as stall from page")
	c.exec("insert into page values (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')")
	failed := make(chan error)
	go func() { failed <- c.failure() }()
	var id int
	for c.db.QueryRow("select id from information_schema.processlist where state = 'User sleep' and db = database()").Scan(&id) != nil {
		c.must(t.Context().Err())
	}
	c.exec("kill " + strconv.Itoa(id))
	if err := <-failed; !sqldb.Transient(err) {
		t.Fatalf("got %v, want an outage", err)
	}
}

func TestRepeatGivesOnlyNewRows(t *testing.T) {
	onEach(t, "sql: select url from page order by id\nrepeat: true", func(c queryCrawl) {
		c.exec("insert into page values (1, 'a'), (2, 'a'), (3, 'b')")
		c.live(1)
		source := c.open()
		defer source.Close()
		pass := func(want State) {
			c.Helper()
			if got := c.feed(source, 10); got != want {
				c.Fatalf("state %d, want %d", got, want)
			}
		}
		pass(CaughtUp)
		pass(CaughtUp)
		c.exec("insert into page values (0, 'c'), (4, 'b')")
		pass(CaughtUp)
		pass(CaughtUp)
		c.want("a", "b", "c")
	})
}

func TestTallyCountsBeyondMemory(t *testing.T) {
	names := newRowKeys(0)
	defer names.Close()
	for i := range rowKeysInMemory + 10 {
		if _, first, err := names.keyOf([]byte(strconv.Itoa(i))); !first || err != nil {
			t.Fatal(i, first, err)
		}
	}
	for _, i := range []int{0, rowKeysInMemory + 5} {
		content := []byte(strconv.Itoa(i))
		small := newRowKeys(0)
		_, _, _ = small.keyOf(content)
		want, _, _ := small.keyOf(content)
		if got, first, err := names.keyOf(content); got != want || first || err != nil {
			t.Error(i, first, err)
		}
	}
	if len(names.memory) != rowKeysInMemory {
		t.Errorf("%d rows are in memory", len(names.memory))
	}
}
