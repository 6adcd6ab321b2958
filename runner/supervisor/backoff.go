package supervisor

import (
	"errors"
	"time"

	"crawlrun/runner/crawl"
)

const (
	firstBackoff   = 10 * time.Second
	longestBackoff = time.Hour
)

// tryAgainAt gives the time of the next try at a spec whose last tries have failed. scheduled is zero without
// a schedule. A stop is the site's doing, or a broken field's, so to come back soon would only annoy the site.
func tryAgainAt(now time.Time, failures int, err error, scheduled time.Time) time.Time {
	_, stopped := errors.AsType[*crawl.StoppedError](err)
	wait := firstBackoff
	for ; failures > 1 && wait < longestBackoff; failures-- {
		wait *= 2
	}
	if stopped || wait > longestBackoff {
		wait = longestBackoff
	}
	if at := now.Add(wait); scheduled.IsZero() || !stopped && at.Before(scheduled) {
		return at
	}
	return scheduled
}

func nextScheduled(plan *crawl.Plan, now time.Time) (next time.Time) {
	if times := plan.Spec.Times(); times != nil {
		next = times.Next(now)
	}
	return next
}
