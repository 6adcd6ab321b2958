package runner

import (
	"context"
	"errors"
	"slices"

	"crawlrun/internal/fetch"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/sinks"
)

// The loops end only with an error. These are the ones that are no fault.
var (
	errFinished = errors.New("the run is over")
	errIdle     = errors.New("there is nothing to do")
	errLimit    = errors.New("the limit of pages is reached")
)

// StoppedError says that a rule, or a login that failed, stopped the run. The
// rest of its work is pending.
type StoppedError struct{ Reason string }

func (e *StoppedError) Error() string { return "the run was stopped: " + e.Reason }

// endOf is what a run that is no longer active ends a process with.
func endOf(run store.Run) error {
	if run.Open {
		return &StoppedError{Reason: run.Stop}
	}
	return errFinished
}

// isFault reports whether a loop ended for a reason that nobody asked for.
func isFault(err error) bool {
	asked := []error{nil, errFinished, errIdle, errLimit, context.Canceled, sinks.ErrStdoutClosed}
	return !slices.ContainsFunc(asked, func(target error) bool { return errors.Is(err, target) })
}

// transient reports whether waiting may cure err.
func transient(err error) bool {
	return errors.Is(err, store.ErrUnavailable) || sqldb.Transient(err)
}

// failedAs reports whether err is a failed fetch of one of these kinds.
func failedAs(err error, kinds ...fetch.Kind) bool {
	failure, ok := errors.AsType[*fetch.Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}
