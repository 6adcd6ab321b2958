package runner

import (
	"testing"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/schema"
)

// In an incremental batch the count of ended tasks goes on from the last one's.
func TestForecastLeavesOutTheWaitBetweenBatches(t *testing.T) {
	p := &process{plan: &Plan{Spec: &schema.Spec{}}}
	p.presence.self.Coordinator = &runstate.Coordinator{}
	m := &monitor{coordinator: &coordinator{process: p}}
	look := func(opened time.Time, after time.Duration, done int64) {
		tasks := &runstate.Tasks{Total: 1000, Done: done}
		m.watchRun(t.Context(), store.Snapshot{Now: opened.Add(after)}, runstate.Record{Opened: opened}, runstate.Coordinator{Tasks: tasks})
	}
	first := time.Date(2030, 3, 4, 0, 0, 0, 0, time.UTC)
	second := first.AddDate(0, 0, 7)
	look(first, 0, 500)
	look(second, 0, 500)
	look(second, 10*time.Second, 600)
	if got := p.presence.current().Coordinator.Finish.Sub(second); got != 50*time.Second {
		t.Errorf("the batch is to take %v, want 50s", got)
	}
}
