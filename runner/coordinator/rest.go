package coordinator

import (
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// noteWait tells a caller that waits between runs what to wait for.
func (l *leader) noteWait(rest *crawl.Rest) {
	rest.Wait = crawl.Wait{Due: l.state.due}
	l.deps.Presence.Coordinator(func(s *runstate.Coordinator) { rest.Wait.Why = s.Waiting })
	if l.table != nil {
		rest.Tasks, rest.Wait.Rows = l.table.Watch(), l.deps.Plan.Spec.Tasks.Batch != nil || l.state.due.IsZero()
	}
}

// restBehindLeader ends the standing by of a coordinator that can do nothing until the leader opens a run or resigns.
func (c *coordinator) restBehindLeader() error {
	c.deps.Options.Rest.Wait = crawl.Wait{Why: "another coordinator leads", Lead: true}
	return loop.ErrIdle
}

// Refuses reports whether a coordinator of the plan would refuse to start because it cannot finish the store's open run.
func Refuses(plan *crawl.Plan, snap store.Snapshot) bool {
	last, err := runstate.RecordOf(snap.Run)
	f := startFacts{spec: plan.Spec, sinks: plan.Sinks.Names(), snap: snap, last: last}
	return err == nil && snap.Run.Open && snap.SeedStep > 0 && !f.mustRedo() && f.unlessRefused(resume).action == refuse
}
