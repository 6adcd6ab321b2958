package supervisor

import (
	"reflect"

	"crawlrun/internal/store"
	"crawlrun/runner/coordinator"
	"crawlrun/runner/crawl"
)

// replace makes the member the successor of an earlier version of its spec.
func (m *member) replace(old State) {
	if m.previous = old.Plan; old.Failure != nil {
		m.failures = 1
	}
}

// version picks the plan for the next try: the member's own, unless the open run is better left to the one before.
func (m *member) version(snap store.Snapshot) *crawl.Plan {
	old, log := m.previous, m.config.Log(m.spec)
	switch {
	case old == nil || !snap.Run.Open || snap.Run.Spec != old.Spec.Hash:
	case m.config.Options.Role == crawl.RoleWorker:
		log.Info("keeping the old version for as long as the coordinator does")
		return old
	case coordinator.Refuses(m.spec.Plan, snap):
		log.Warn("the new version cannot resume the unfinished run, so the old one finishes that first")
		return old
	case m.failures == 0 && !reflect.DeepEqual(old.Program.Shapes(), m.spec.Plan.Program.Shapes()):
		// A file that is half written has no room for them. But if the old version fails, the new one may be the cure.
		log.Warn("the new version stores other columns, so the old one finishes the unfinished run first")
		return old
	}
	m.previous = nil
	return m.spec.Plan
}
