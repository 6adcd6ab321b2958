package report

import (
	"fmt"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

// Progress is a run's headline figures.
type Progress struct {
	Pages, Items, Queued, Failed int64
	// Rate is in pages a second.
	Rate float64
}

func (p Progress) String() string {
	return fmt.Sprintf("%s, %s, %s pages/s, %s queued, %s failed",
		Plural(p.Pages, "page"), Plural(p.Items, "item"), Rate(p.Rate), Number(p.Queued), Number(p.Failed))
}

// Rate writes a rate with a decimal only where it matters.
func Rate(perSecond float64) string {
	if perSecond >= 10 || perSecond == 0 {
		return Number(int64(perSecond))
	}
	if perSecond < 0.05 {
		return "<0.1"
	}
	return fmt.Sprintf("%.1f", perSecond)
}

// ProgressOf takes the figures of a snapshot, and gives its page count to the meter.
func ProgressOf(snap store.Snapshot, pages *Meter) Progress {
	p := Progress{
		Pages: snap.Counts[runstate.Pages], Items: runstate.Items.Total(snap.Counts),
		Queued: snap.Pending, Failed: runstate.Failed(snap),
	}
	p.Rate, _ = pages.Read(snap.Now, p.Pages)
	return p
}

// A Meter measures how fast a count has grown over the last Window.
type Meter struct {
	Window  time.Duration
	samples []sample
}

type sample struct {
	at    time.Time
	count int64
}

// Read records the count, and returns its growth per second and the span that this
// was measured over. If the count has fallen, the measurement starts again.
func (m *Meter) Read(now time.Time, count int64) (rate float64, span time.Duration) {
	if n := len(m.samples); n > 0 && count < m.samples[n-1].count {
		m.samples = nil
	}
	m.samples = append(m.samples, sample{now, count})
	for len(m.samples) > 2 && now.Sub(m.samples[1].at) >= m.Window {
		m.samples = m.samples[1:]
	}
	if span = now.Sub(m.samples[0].at); span > 0 {
		rate = float64(count-m.samples[0].count) / span.Seconds()
	}
	return rate, span
}
