package coordinator

import (
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// A keptTally counts the stored rows that a new run would not store again, if this one had to be redone: those
// that lasting dedup remembers, and those of a task that is done. A new leader does not know what the tasks
// under way had stored, so the count may be too low, but is never too high.
type keptTally struct {
	// items are those that go to a table with no key. No others are counted.
	items []string
	// byTask says that there is a task table. open has the rows, by item, of its tasks that have not ended.
	byTask bool
	open   map[string]map[string]int64
}

func newKeptTally(plan *crawl.Plan) *keptTally {
	return &keptTally{items: plan.RepeatedByRedo(), byTask: plan.Tasks != nil, open: map[string]map[string]int64{}}
}

// add puts the counts of a group into its ack, which must have the group's rejections.
func (k *keptTally) add(ack *store.Ack, entries []store.Entry, v *delivery) {
	if len(k.items) == 0 {
		return
	}
	count := func(item string, rows int64) {
		if ack.Counts == nil {
			ack.Counts = map[string]int64{}
		}
		ack.Counts[runstate.Kept.Counter(item)] += rows
	}
	for i, page := range v.pages {
		for j, item := range page.Items {
			switch at := slices.Index(k.items, item.Name); {
			case at < 0 || len(v.receipts[i].marks[j].RefusedBy) > 0:
			case len(page.Remembered) > 0 && page.Remembered[j]:
				count(item.Name, 1)
			case k.byTask && page.Task != "":
				if k.open[page.Task] == nil {
					k.open[page.Task] = map[string]int64{}
				}
				k.open[page.Task][k.items[at]]++ // item.Name would keep the whole item in memory
			}
		}
	}
	for _, r := range ack.Rejected {
		delete(k.open, r.Failure.Task)
	}
	for _, entry := range entries {
		if entry.End == nil {
			continue
		}
		if !entry.End.Failed {
			for item, rows := range k.open[entry.Task] {
				count(item, rows)
			}
		}
		delete(k.open, entry.Task)
	}
}
