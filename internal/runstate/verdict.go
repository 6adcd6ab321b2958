package runstate

import (
	"context"
	"slices"

	"crawlrun/internal/store"
)

// Verdict says whether a finished run's checks held and nothing failed that
// counts. It is empty in what the first release stored.
type Verdict string

// The verdicts.
const (
	Passed    Verdict = "passed"
	NotPassed Verdict = "not passed"
)

// ChecksHeld reports whether the run is a good one: it failed no check, or was accepted.
func (p FinishedRun) ChecksHeld() bool { return p.Accepted || len(p.FailedChecks) == 0 }

// Passed reports whether the run's results may be published.
func (p FinishedRun) Passed() bool {
	return p.Accepted || p.Verdict == Passed || p.Verdict == "" && p.ChecksHeld() && p.Failed == 0
}

// FieldCounts is what became of one field in the rows of a run.
type FieldCounts struct {
	// Rows is the sum of Filled, Blank and those in which the field is absent.
	Rows       int64 `json:"rows"`
	Filled     int64 `json:"filled"`
	Blank      int64 `json:"blank"`
	LongestGap int64 `json:"longest_gap"`
}

// Field reads the counters of one of an item's fields.
func (p FinishedRun) Field(item, field string) FieldCounts {
	count := func(g Group) int64 { return p.Counts[g.Counter(item+"."+field)] }
	f := FieldCounts{Filled: count(Filled), Blank: count(Blank), LongestGap: count(LongestGap)}
	if f.Rows = f.Filled + f.Blank + count(Absent); p.Verdict == "" {
		// The first release counted only the values, so all the other rows may be one gap.
		f.Rows = p.Counts[Items.Counter(item)]
		f.LongestGap = f.Rows
	}
	f.LongestGap = min(f.LongestGap, f.Rows-f.Filled) // a repair may have filled it
	return f
}

// acceptedStopNote holds the revision of a stopped run that was accepted. No
// later state of any run has that revision, so the note is never cleared.
const acceptedStopNote = "accepted/stop"

// AcceptStop lets a run that a broken field has stopped go on.
func AcceptStop(ctx context.Context, notes store.Notes, run store.Run) error {
	return notes.PutNote(ctx, acceptedStopNote, []byte(run.Revision), 0)
}

// StopAccepted reports whether AcceptStop was called for the run as it is now.
func StopAccepted(ctx context.Context, notes store.Notes, run store.Run) (bool, error) {
	list, err := notes.Notes(ctx, acceptedStopNote)
	return slices.ContainsFunc(list, func(n store.Note) bool { return string(n.Value) == run.Revision }), err
}
