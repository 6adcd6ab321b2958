package e2e

import (
	"fmt"
	"testing"

	"crawlrun/internal/testsite"
)

func TestShardsShareATaskTableAndASink(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *database, use func(*project) *project) {
		const books = 40
		site := testsite.New(testsite.Options{Books: books})
		base, mend := flakyBook(t, site)
		p := use(newProject(t, base, testsite.BatchSpec+"retry: {retries: 0}\n"))
		for shard := range 2 {
			p.write(fmt.Sprintf("%d.yaml", shard), fmt.Sprintf("extends: spec.yaml\nname: shard%d\ntasks: {where: id %% 2 = %[1]d}\n", shard))
		}
		db.addTasks(books)
		even, odd := p.start("run", "0.yaml"), p.start("run", "1.yaml")
		even.exits(3)
		odd.exits(0)
		sameRows(t, db.rows("select id from book_task where state != 1"), []string{"2"})
		sameRows(t, db.rows("select count(*), count(distinct id) from book"), []string{"39|39"})
		sameRows(t, db.rows("select total_count, fail_count, is_done from shard1_batch_record"), []string{"20|0|1"})

		// A shard's new batch resets its own rows alone, its failed one among them.
		mend()
		for _, shard := range []string{"1", "0"} {
			db.exec("delete from book", "update shard"+shard+"_batch_record set batch_date = '"+daysAgo(9)+" 00:00:00'")
			p.run(0, "run", shard+".yaml")
			sameRows(t, db.rows("select id % 2, count(*) from book group by 1"), []string{shard + "|20"})
		}
		sameRows(t, db.rows("select count(*) from book_task where state = 1"), []string{"40"})
	})
}
