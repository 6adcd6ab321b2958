package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

const (
	rateWindow = 10 * time.Second
	// forecastWindow is the time over which the finish is forecast. An alert
	// needs all of it, or a tenth of the batch's period.
	forecastWindow = 10 * time.Minute
	// outageAlertAfter is how long a sink or the store may be down unreported.
	outageAlertAfter = time.Minute
)

// A monitor watches the crawl for the coordinator that leads. It has its own
// loop, since the coordinator's is stuck just when there is most to report.
type monitor struct {
	spec         *schema.Spec
	store        store.Store
	presence     *loop.Presence
	alerts       *alerter
	pages, ended report.Meter

	// opened is that of the run being measured.
	opened    time.Time
	done      int64
	moved     time.Time
	downSince time.Time
}

func (m *monitor) run(ctx context.Context) {
	for loop.Sleep(ctx, time.Second) {
		var self runstate.Coordinator
		m.presence.Coordinator(func(c *runstate.Coordinator) { self = *c })
		snap, err := m.store.Snapshot(ctx)
		if err != nil {
			self.Outage = err.Error()
		}
		if ctx.Err() != nil {
			return
		}
		m.watchOutage(self.Outage)
		if record, err := runstate.RecordOf(snap.Run); err == nil && snap.Run.Open {
			m.watchRun(ctx, snap, record, self)
		}
	}
}

func (m *monitor) watchOutage(outage string) {
	if outage == "" {
		m.downSince = time.Time{}
		return
	}
	m.downSince = cmp.Or(m.downSince, time.Now())
	if limits := m.spec.Alerts; limits != nil && time.Since(m.downSince) >= min(outageAlertAfter, limits.StalledFor) {
		m.alerts.raise("down", "", "a sink or the store is down",
			fmt.Sprintf("For %s: %s\nNothing is lost; the crawl goes on when it is back.", report.Duration(time.Since(m.downSince)), outage))
	}
}

func (m *monitor) watchRun(ctx context.Context, snap store.Snapshot, record runstate.Record, self runstate.Coordinator) {
	if !m.opened.Equal(record.Opened) {
		// The time for which no run was open says nothing of this one's rate.
		m.opened, m.moved = record.Opened, snap.Now
		m.pages, m.ended = report.Meter{Window: rateWindow}, report.Meter{Window: forecastWindow}
	}
	progress := report.ProgressOf(snap, &m.pages)
	done := progress.Pages + progress.Failed + runstate.Skipped.Total(snap.Counts)
	if m.done != done || snap.Idle() {
		m.done, m.moved = done, snap.Now
	}
	finish, span := m.forecast(snap, self, done)
	m.presence.Coordinator(func(c *runstate.Coordinator) { c.Rate, c.Finish = progress.Rate, finish })

	limits := m.spec.Alerts
	if limits == nil {
		return
	}
	m.alerts.failures(snap)
	if still := snap.Now.Sub(m.moved); still >= limits.StalledFor && self.Outage == "" {
		m.alerts.raise("stalled", "", "the crawl has stalled",
			fmt.Sprintf("No page has ended for %s, with %s pending.\n%s", report.Duration(still), report.Number(snap.Pending), m.whyWaiting(ctx)))
	}
	if record.Batch != nil {
		m.watchDeadline(*record.Batch, snap.Now, finish, span)
	}
}

// forecast says when the run should end, by the tasks that are left or, once
// every row is queued, by the queue. span is how long it has measured for.
func (m *monitor) forecast(snap store.Snapshot, self runstate.Coordinator, done int64) (finish time.Time, span time.Duration) {
	left := snap.Pending
	if self.Tasks != nil {
		done, left = self.Tasks.Done, self.Tasks.Total-self.Tasks.Done
	} else if !self.AllQueued {
		return finish, 0
	}
	rate, span := m.ended.Read(snap.Now, done)
	const tooFar = 10 * 365 * 24 * 3600
	if seconds := float64(left) / rate; rate > 0 && seconds < tooFar {
		finish = snap.Now.Add(time.Duration(seconds * float64(time.Second)))
	}
	return finish, span
}

func (m *monitor) watchDeadline(batch runstate.Batch, now, finish time.Time, span time.Duration) {
	due := fmt.Sprintf("The batch of %s is to be done by %s", report.Time(batch.Date), report.Time(batch.Deadline))
	switch {
	case now.After(batch.Deadline):
		m.alerts.raise("overdue", "", "the batch is overdue", due+", and is still open.")
	case finish.After(batch.Deadline) && span >= min(forecastWindow, batch.Deadline.Sub(batch.Date)/10):
		m.alerts.raise("late", "", "the batch will be late", fmt.Sprintf("%s. At its present rate it will take %s longer.", due, report.Duration(finish.Sub(batch.Deadline))))
	}
}

func (m *monitor) whyWaiting(ctx context.Context) string {
	status, err := report.ReadStatus(ctx, m.store, m.spec, nil)
	if err != nil {
		return err.Error()
	}
	return strings.Join(status.Waiting, "\n")
}
