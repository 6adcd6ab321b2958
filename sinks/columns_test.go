package sinks_test

import (
	"strings"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func TestANewField(t *testing.T) {
	old, wider, widest := shape("p", "*id:int"), shape("p", "*id:int", "price:decimal", "order"), shape("p", "*id:int", "order", "stock:int")
	onEach(t, func(c *crawl, db *sqldb.DB) {
		c.shapes = []value.Shape{old}
		c.run(entry(1, item(old, 1)))

		c.shapes = []value.Shape{wider}
		err := c.openError()
		wantError(c.T, err, `no column "price" or "order"`, "add_columns: true")
		_, statements, _ := strings.Cut(err.Error(), "run: ")
		for statement := range strings.SplitSeq(statements, "; ") {
			must(db.Exec(statement))
		}
		c.wantRejected(c.run(entry(2, item(wider, 2, number("1.25"), "a"))))

		c.shapes, c.spec.Sinks[0].AddColumns = []value.Shape{widest}, true
		check(c.plan().Check(c.Context(), c.opts))
		if _, added := must(db.Table(c.Context(), "t")).Column("stock"); added {
			c.Error("Check altered the table")
		}
		c.wantRejected(c.run(entry(3, item(widest, 3, "b", 7))))
		c.wantRows(db, "SELECT id, "+db.Quote("order")+", stock FROM t WHERE price IS NULL OR price = 1.25 ORDER BY id", "1||; 2|a|; 3|b|7")

		c.shapes = []value.Shape{shape("p", "*id:int", "*shop")}
		wantError(c.T, c.openError(), "leaves the key alone")
	})
}

func TestPostgresTableInASchema(t *testing.T) {
	c, db := withDatabase(t, testserver.Postgres(t).NewDatabase(t)+"?search_path=own")
	must(db.Exec(`CREATE SCHEMA own; CREATE SCHEMA "Sales"; CREATE TABLE shop (id INT PRIMARY KEY); INSERT INTO shop VALUES (1);
		CREATE TABLE "Sales".t (id NUMERIC(6,2) PRIMARY KEY, name TEXT, shop INT REFERENCES shop DEFERRABLE INITIALLY DEFERRED)`))
	p := shape("p", "*ID:decimal", "Name", "shop:int")
	c.shapes, c.spec.Sinks[0] = []value.Shape{p}, toTable("Sales.t")
	rejected := c.run(entry(1, item(p, number("1.5"), "a", 1), item(p, 2, "a\x00", 1), item(p, 3, "c", 9), item(p, number("1.50"), "d", 1), item(p, 9999999, "e", 1)))
	c.wantRejected(rejected, "0.1 value does not fit", "0.2 constraint", "0.4 value does not fit")
	c.wantRows(db, `SELECT * FROM "Sales".t`, "1.50|d|1")
	c.wantRows(db, "SELECT COUNT(*) FROM own.crawlrun_applied", "1")

	must(db.Exec(`ALTER TABLE "Sales".t SET UNLOGGED`))
	wantError(t, c.openError(), "UNLOGGED")
}
