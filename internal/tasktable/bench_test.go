package tasktable

import (
	"flag"
	"fmt"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

var benchRows = flag.Int("rows", 1_000_000, "rows in the benchmark's task table")

// BenchmarkRefill works on a table with no index on its state.
func BenchmarkRefill(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkRefill(b, "sqlite:tasks.db") })
	b.Run("mysql", func(b *testing.B) { benchmarkRefill(b, testserver.MySQL(b).NewDatabase(b)) })
}

func benchmarkRefill(b *testing.B, url string) {
	const refill = 10_000
	ctx := b.Context()
	must := func(_ any, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	db, err := sqldb.Open(ctx, url, b.TempDir(), sqldb.Options{})
	must(db, err)
	defer db.Close()
	must(db.Exec("create table job (id integer primary key, state int, score int)"))
	must(db.Exec("insert into job (id, state) values (1, 1)"))
	for n := 1; n < *benchRows; n *= 2 {
		must(db.Exec("insert into job (id, state) select id + ?, 1 from job where id <= ? order by id", n, min(n, *benchRows-n)))
	}
	fence, err := db.Fence(ctx, "shop")
	must(fence, err)
	plan, _ := compileTasks(b, "table: job")
	table, err := plan.Open(ctx, db, fence, Options{})
	must(table, err)
	must(table.Batches.Open(ctx))

	b.Run("sweep", func(b *testing.B) {
		for b.Loop() {
			must(table.Batches.Close(ctx))
		}
	})
	b.Run("poll with no row left", func(b *testing.B) {
		for b.Loop() {
			must(table.Batches.Next(ctx))
		}
	})
	var tasks []Task
	for _, after := range []int{0, *benchRows - 2*windowRows} {
		b.Run(fmt.Sprintf("take %d after id %d", refill, after), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				must(db.Exec("update job set state = 0 where id > ? and id <= ?", after, after+refill))
				table.cursor.ahead = &window{after: after}
				b.StartTimer()
				if tasks, _, err = table.Take(ctx, refill); len(tasks) != refill {
					b.Fatal(len(tasks), err)
				}
			}
		})
	}
	b.Run("end 2000 with a value each", func(b *testing.B) {
		endings := make([]Ending, min(len(tasks), 2000))
		for i := range endings {
			endings[i] = updating("score", i)
			endings[i].ID, endings[i].Row = tasks[i].ID, tasks[i].Row
		}
		for b.Loop() {
			must(table.End(ctx, value.Run{}, endings))
		}
	})
}
