package sinks_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

func (c *crawl) wantRejected(got []sinks.Rejection, want ...string) {
	c.Helper()
	var places []string
	for _, r := range got {
		places = append(places, fmt.Sprintf("%d.%d %s", r.Entry, r.Item, r.Reason))
	}
	if !slices.Equal(places, want) {
		c.Fatalf("rejected %+v, want %q", got, want)
	}
}

func TestCreatedTableLosesNothing(t *testing.T) {
	onEach(t, func(c *crawl, db *sqldb.DB) {
		s := shape("p", "*id:int", "price:decimal", "any", "tags:json")
		c.shapes = []value.Shape{s}
		c.wantRejected(c.run(entry(1,
			item(s, 9007199254740993, number("100.25"), 9007199254740993, []any{"茶😀", number("1.10")}),
			item(s, 9007199254740992, number("9.50"), "007", nil),
			item(s, 1, nil, number("0.12345678901234567890123"), value.Object{{Name: "a", Value: true}}),
		)))
		tags := "tags"
		if db.Dialect == sqldb.Postgres {
			tags = "replace(tags::text, ' ', '')"
		}
		c.wantRows(db, "SELECT id, "+db.Quote("any")+", "+tags+" FROM t ORDER BY COALESCE(price, 0)",
			`1|0.12345678901234567890123|{"a":true}; 9007199254740992|007|; 9007199254740993|9007199254740993|["茶😀",1.10]`)
		c.wantRows(db, "SELECT id FROM t WHERE price > 20 AND price = 100.25", "9007199254740993")
	})
}

func TestKeysCompareBytes(t *testing.T) {
	onEach(t, func(c *crawl, db *sqldb.DB) {
		c.shapes = []value.Shape{author}
		rejected := c.run(entry(1, item(author, "aB1", 0), item(author, "Ab1", 2), item(author, "aB1 ", 3), item(author, "aB1", 1)))
		if db.Dialect == sqldb.MySQL && testserver.MySQL(c.T).Is57 {
			c.wantRejected(rejected, "0.2 unique index")
			c.wantRows(db, "SELECT * FROM t ORDER BY born", "aB1|1; Ab1|2")
			return
		}
		c.wantRejected(rejected)
		c.wantRows(db, "SELECT * FROM t ORDER BY born", "aB1|1; Ab1|2; aB1 |3")
	})
}

func TestCollisionIsNeverAnOverwrite(t *testing.T) {
	for _, overwrite := range []schema.Sink{toTable("t"), overwriting(toTable("t"))} {
		onEach(t, func(c *crawl, db *sqldb.DB) {
			c.shapes, c.spec.Sinks = []value.Shape{author}, []schema.Sink{overwrite}
			must(db.Exec(map[sqldb.Dialect]string{
				sqldb.SQLite: "CREATE TABLE t (name TEXT COLLATE NOCASE PRIMARY KEY, born INT UNIQUE ON CONFLICT REPLACE)",
				sqldb.MySQL:  "CREATE TABLE t (name VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, born INT UNIQUE)",
				sqldb.Postgres: `CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
					CREATE TABLE t (name TEXT COLLATE nocase PRIMARY KEY, born INT UNIQUE)`,
			}[db.Dialect]))
			rejected := c.run(entry(1, item(author, "li", 1), item(author, "du", 1), item(author, "LI", 2), item(author, "li", 1), item(author, "su", 3)))
			c.wantRejected(rejected, "0.1 unique index", "0.2 unique index")
			c.wantRows(db, "SELECT * FROM t ORDER BY born", "li|1; su|3")
		})
	}
}

func TestEachParserUpsertsItsOwnFieldsInOrder(t *testing.T) {
	onEach(t, func(c *crawl, db *sqldb.DB) {
		list, detail := shape("p", "*id:int", "title", "price:int"), shape("p", "*id:int", "price:int", "stock:int")
		c.shapes = []value.Shape{list, detail}
		c.run(entry(1, item(list, 1, "tea", 10), item(detail, 2, 20, 5), item(detail, 1, 11, 7), item(list, 2, "pot", 21), item(detail, 3, 30, 0)))
		c.wantRows(db, "SELECT * FROM t ORDER BY id", "1|tea|11|7; 2|pot|21|5; 3||30|0")

		c.spec.Sinks[0] = overwriting(toTable("t"), "price")
		c.run(entry(2, item(list, 1, "new", 12)))
		c.spec.Sinks[0] = overwriting(toTable("t"))
		c.run(entry(3, item(list, 2, "new", 22), item(list, 4, "cup", 40)))
		c.wantRows(db, "SELECT * FROM t ORDER BY id", "1|tea|12|7; 2|pot|21|5; 3||30|0; 4|cup|40|")
	})
}

func TestExistingTableIsChecked(t *testing.T) {
	onEach(t, func(c *crawl, db *sqldb.DB) {
		c.shapes = []value.Shape{author}
		check(c.plan().Check(c.Context(), c.opts))
		if _, err := db.Table(c.Context(), "t"); !errors.Is(err, sqldb.ErrNoTable) {
			c.Fatalf("Check made the table: %v", err)
		}
		c.opts.Stored = true
		wantError(c.T, c.openError(), "no such table", "--fresh")

		must(db.Exec("CREATE TABLE t (name VARCHAR(9), borm INT, owner INT NOT NULL, UNIQUE (name, owner))"))
		for _, err := range []error{c.plan().Check(c.Context(), c.opts), c.openError()} {
			wantError(c.T, err, `no column "born" (did you mean "borm"?)`, "no unique index", `"owner" is NOT NULL`)
		}
		if db.Dialect == sqldb.MySQL {
			must(db.Exec("ALTER TABLE t ENGINE=MyISAM"))
			wantError(c.T, c.openError(), "MyISAM", "InnoDB")
		}
	})
	c := newCrawl(t, t.TempDir(), toTable("t"))
	wantError(t, c.plan().Check(t.Context(), c.opts), "--database")
}

func TestBadRowsAreKeptApart(t *testing.T) {
	c, db := withDatabase(t, testserver.MySQL(t).NewDatabase(t))
	must(db.Exec("CREATE TABLE t (n INT NOT NULL, text VARCHAR(3)) CHARSET=utf8mb3"))
	var entries []sinks.Entry
	for n := range 100 {
		entries = append(entries, notes(n)...)
	}
	entries[17].Items[0] = item(note, 17, "😀")
	entries[60].Items = append(entries[60].Items, item(note, 60, "abcdef"), item(note, nil, "x"))
	first := c.run(entries...)
	c.wantRejected(first, "17.0 value does not fit", "60.1 value does not fit", "60.2 constraint")
	c.wantRows(db, "SELECT COUNT(*) FROM t", "99")
	if first[0].Sink != "table:t" || !strings.Contains(first[0].Message, "text") {
		t.Errorf("got %+v", first[0])
	}

	// Even once the rows would fit, the entries' outcome stands.
	must(db.Exec("ALTER TABLE t MODIFY text TEXT CHARSET utf8mb4"))
	if again := c.run(entries...); !slices.Equal(again, first) {
		t.Errorf("a repeat gave %+v", again)
	}
	c.wantRejected(c.run(entries[60:]...), "0.1 value does not fit", "0.2 constraint")
	c.wantRows(db, "SELECT COUNT(*) FROM t", "99")
}

func TestManyRowsAndManyRejections(t *testing.T) {
	onEach(t, func(c *crawl, db *sqldb.DB) {
		fields, values := []string{"*id:int"}, []any{0}
		for i := range 16 {
			fields, values = append(fields, fmt.Sprint("c", i, ":int")), append(values, i)
		}
		wide := shape("wide", fields...)
		c.shapes = []value.Shape{wide}
		e := entry(1)
		for n := range 5000 {
			if values[0] = n; n >= 4000 {
				values[1] = number("123456789012345678901234.5")
			}
			e.Items = append(e.Items, item(wide, values...))
		}
		first := c.run(e)
		if again := c.run(e); len(first) != 1000 || !slices.Equal(again, first) {
			c.Errorf("%d rejections, then %d", len(first), len(again))
		}
		c.wantRows(db, "SELECT COUNT(*), SUM(c15) FROM t", "4000|60000")
	})
}

func TestPacketLimit(t *testing.T) {
	server := testserver.OwnMySQL(t, "--max-allowed-packet=4M")
	c, db := withDatabase(t, server.NewDatabase(t))
	var entries []sinks.Entry
	for n := range 50 {
		entries = append(entries, entry(n, item(note, n, strings.Repeat("'x", 100<<10))))
	}
	entries = append(entries, entry(50, item(note, 50, strings.Repeat("x", 4<<20))))
	set := c.open()
	c.wantRejected(c.write(set, entries...), "50.0 row too large")

	entries = append(entries, notes(51)...)
	c.wantRejected(c.write(set, entries...), "50.0 row too large")
	c.wantRows(db, "SELECT COUNT(*), SUM(LENGTH(text)) FROM t", fmt.Sprint("51|", 50*200<<10+1))

	counter := must(db.Conn(t.Context()))
	defer counter.Close()
	statements := func() int {
		var name string
		var n int
		check(counter.QueryRowContext(t.Context(), "SHOW GLOBAL STATUS LIKE 'Questions'").Scan(&name, &n))
		return n
	}
	before := statements()
	c.write(set, notes(sequence(100, 300)...)...)
	if n := statements() - before - 1; n != 6 {
		t.Errorf("a group took %d statements", n)
	}
}

func TestSQLiteTriggerCannotSplitAGroup(t *testing.T) {
	c, db := withDatabase(t, "sqlite:"+t.TempDir()+"/a.db")
	must(db.Exec(`CREATE TABLE t (n, text); CREATE TRIGGER picky BEFORE INSERT ON t BEGIN
		SELECT RAISE(FAIL, 'no twos') WHERE new.n = 2; SELECT RAISE(ROLLBACK, 'no fives') WHERE new.n = 5; END`))
	set := c.open()
	c.wantRejected(c.write(set, notes(1, 2, 3)...), "1.0 constraint")
	_, err := set.Write(t.Context(), notes(4, 5, 6))
	wantError(t, err, "no fives")
	c.wantRows(db, "SELECT n FROM t", "1; 3")
}
