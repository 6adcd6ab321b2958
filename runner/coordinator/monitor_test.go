package coordinator

import (
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

// In an incremental batch the count of ended tasks goes on from the last one's.
func TestForecastLeavesOutTheWaitBetweenBatches(t *testing.T) {
	m := &monitor{spec: &schema.Spec{}, presence: &loop.Presence{}}
	observe := func(opened time.Time, after time.Duration, done int64) {
		tasks := &runstate.Tasks{Total: 1000, Done: done}
		m.watchRun(t.Context(), store.Snapshot{Now: opened.Add(after)}, runstate.Record{Opened: opened}, runstate.Coordinator{Tasks: tasks})
	}
	first := time.Date(2030, 3, 4, 0, 0, 0, 0, time.UTC)
	second := first.AddDate(0, 0, 7)
	observe(first, 0, 500)
	observe(second, 0, 500)
	observe(second, 10*time.Second, 600)
	var finish time.Time
	m.presence.Coordinator(func(c *runstate.Coordinator) { finish = c.Finish })
	if got := finish.Sub(second); got != 50*time.Second {
		t.Errorf("the batch is to take %v, want 50s", got)
	}
}
