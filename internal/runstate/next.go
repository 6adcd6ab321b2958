package runstate

import (
	"time"

	"crawlrun/schema"
)

// NextRun says when the run after this one is due, by the spec's schedule, batches or
// queue.min_interval. A time that is not after now means that it is due, as soon as this run
// is over. It is zero if the spec sets no time, or counts from an end that has not come.
//
// Work may come before it: a retry, or rows that reopen a batch.
func (r Record) NextRun(spec *schema.Spec, now time.Time) time.Time {
	times, batched := spec.Times(), spec.Tasks != nil && spec.Tasks.Batch != nil
	interval := spec.Queue.MinInterval
	if spec.Tasks != nil {
		interval = 0
	}
	switch {
	case times == nil && !batched && interval == 0:
		return time.Time{}
	case r.ID == "" || batched && r.Batch == nil:
		return now
	case batched && times != nil:
		return times.At(times.NextWall(times.Wall(later(r.Batch.Date, r.Batch.Began))))
	case batched && r.Definition == spec.Definition:
		return r.Batch.Deadline
	case batched:
		return r.Batch.Date.Add(spec.Tasks.Batch.Every) // `every` may be what has changed
	}
	var due time.Time
	if interval > 0 && !r.FirstEnded.IsZero() {
		due = r.FirstEnded.Add(interval)
	}
	if times != nil {
		due = later(due, times.Next(later(r.Started, r.Served)))
	}
	return due
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
