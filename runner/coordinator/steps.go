package coordinator

import (
	"context"
	"slices"

	"crawlrun/internal/runstate"
	"crawlrun/internal/xslices"
	"crawlrun/sinks"
)

// An endStep is something that the end of a run sets off, such as a hook.
//
// It is carried out once for a run, at the first end at which it is wanted. One
// that only the verdict holds back is owed: `retry` and `accept` end the run again,
// and the debt lapses when the next run replaces the record that holds it. After
// an error or a crash all the steps that were due are repeated.
type endStep struct {
	// key outlasts edits to the rest of the spec. name is for people.
	key, name string
	// repeats has it carried out at every end at which it is wanted, since `retry` may have added rows.
	repeats bool
	wanted  func(passed bool) (bool, error)
	do      func(ctx context.Context, passed bool) error
}

// uploadSteps gives the uploads of a run's sinks, which may be nil.
func uploadSteps(set *sinks.Set) []endStep {
	if set == nil {
		return nil
	}
	return xslices.Map(set.Uploaders(), func(u sinks.Uploader) endStep {
		return endStep{
			name: "the upload to " + u.URL(), repeats: true,
			wanted: func(passed bool) (bool, error) { return passed, nil },
			do:     func(ctx context.Context, _ bool) error { return u.Upload(ctx) },
		}
	})
}

// dueSteps gives the steps to carry out now, and the record as it must be once they are done.
func dueSteps(steps []endStep, record runstate.Record, passed bool) (due []endStep, _ runstate.Record, err error) {
	settled := !record.FirstEnded.IsZero() && len(record.Owed) == 0 // at an earlier end
	done := record.Done
	record.Owed, record.Done = nil, slices.Clone(done)
	for _, step := range steps {
		if !step.repeats && (settled || slices.Contains(done, step.key)) {
			continue
		}
		now, err := step.wanted(passed)
		later := false
		if err == nil && !now && !passed {
			later, err = step.wanted(true)
		}
		switch {
		case err != nil:
			return nil, record, err
		case now && step.repeats:
			due = append(due, step)
		case now:
			due, record.Done = append(due, step), append(record.Done, step.key)
		case later && !settled:
			record.Owed = append(record.Owed, step.name)
		}
	}
	return due, record, nil
}
