package tasktable

import (
	"fmt"
	"testing"

	"crawlrun/internal/dedup"
)

func TestRecountCountsEachTaskOnce(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0)
		c := s.start(weekly).open()
		// log records a group that has a page of each task, with so many items.
		log := func(group string, items map[string]int) {
			tally := Tally{First: dedup.Of([]byte(group)), Counters: []string{"items"}}
			for id, n := range items {
				tally.Tasks, tally.Added = append(tally.Tasks, TaskKey(id)), append(tally.Added, make([]int, n))
			}
			s.must(c.table.Batches.LogPages(s.Context(), tally))
		}
		want := func(want string) {
			s.Helper()
			pages, counts, err := c.table.Batches.Recount(s.Context())
			if got := fmt.Sprint(pages, counts); err != nil || got != want {
				s.Fatalf("got %s, %v, want %s", got, err, want)
			}
		}
		tasks := c.takeAll()
		log("a", map[string]int{"1": 1, "2": 10})
		log("a", map[string]int{"1": 1}) // a crash has the group written again, and shorter
		log("b", map[string]int{"2": 10, "3": 100})
		log("c", map[string]int{"3": 100})
		c.end(tasks, nil)
		want("0 map[]")

		s.exec("update job set state = 0 where id > 1")
		c = s.start(weekly).open()
		c.takeAll()
		log("d", map[string]int{"2": 20, "3": 0})
		want("3 map[items:221]")
	})
}
