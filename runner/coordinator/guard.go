package coordinator

import (
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/sinks"
)

// stopGap is the shortest gap that stops a run in which more rows are to come.
// Waiting for it harms nothing, since its rows are held back meanwhile.
const stopGap = 500

// A guard keeps a selector that has stopped matching from overwriting good values.
// It watches the fields that good runs have filled. When the outbox ends with a gap
// in one, those rows stay there: until a row with a value shows that the selector
// works, or the gap is so long that it stops the run.
type guard struct {
	fields []crawl.UsualField
	// seen has the names of the fields that have had a value since the run was opened.
	seen map[string]bool
	// byTask says that a stopped run is redone task by task.
	byTask bool
	// broken is why the run must stop. Once it is set, nothing more is released.
	broken []brokenField
}

func newGuard(plan *crawl.Plan, history []runstate.FinishedRun, record runstate.Record) *guard {
	g := &guard{seen: map[string]bool{}, byTask: plan.Tasks != nil}
	if !plan.Sinks.StdoutOnly() {
		g.fields = plan.UsualFields(history, record)
	}
	return g
}

// An outlook is what may follow the pages that a guard is shown.
type outlook int

const (
	moreToCome outlook = iota
	// noRoom says that more are in the outbox than can be looked at together.
	noRoom
	// pausing says that this process is about to exit, and another may go on.
	pausing
	// otherSpec says that the spec has changed since the pages were read, so later ones can show nothing about them.
	otherSpec
	nothingToCome
)

// A brokenField is a reason to stop the run.
type brokenField struct {
	crawl.UsualField
	gap int64
}

// inspect says how many of the first pages of the outbox may be stored, after those that stored has counted.
func (g *guard) inspect(pages []sinks.Entry, stored *tally, next outlook) (release int) {
	if len(g.broken) > 0 {
		return 0
	}
	release = len(pages)
	for _, f := range g.fields {
		from, gap, closed := lastGap(pages, f)
		seen := g.seen[f.Name()] || closed
		if g.seen[f.Name()] = seen; !closed && gap > 0 {
			gap += stored.of(f.Item, f.Field).gap
		}
		unusual := gap > f.LongestGap && f.Expects(gap)
		neverFilled := gap > 0 && !seen && stored.acked[runstate.Filled.Counter(f.Name())] == 0
		switch {
		case gap >= max(stopGap, 2*f.LongestGap), next == nothingToCome && unusual && !seen, next == otherSpec && (unusual || neverFilled):
			g.broken = append(g.broken, brokenField{f, gap})
		case next == moreToCome && !seen && g.byTask && f.Rows >= crawl.EnoughRows && runstate.Items.Total(stored.acked) == 0:
			// A task's first pages may come long before those with the field. If they were
			// stored and the field then proved broken, redoing the task would double them.
			release = 0
		case next == moreToCome, next == pausing && (!seen || gap >= crawl.EnoughRows):
			release = min(release, from)
		}
	}
	if len(g.broken) > 0 {
		return 0
	}
	return release
}

// lastGap counts the rows that lack a field after the last that has it, and says if there is one that has.
// from is the page that they begin in, or len(pages) if there are none.
func lastGap(pages []sinks.Entry, f crawl.UsualField) (from int, rows int64, closed bool) {
	from = len(pages)
	for i, page := range slices.Backward(pages) {
		for _, item := range slices.Backward(page.Items) {
			if item.Name != f.Item {
				continue
			}
			if v, has := value.Object(item.Fields).Get(f.Field); has && stateOf(v) == filled {
				return from, rows, true
			} else if has {
				from, rows = i, rows+1
			}
		}
	}
	return from, rows, false
}
