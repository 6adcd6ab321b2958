package dashboard

import (
	"slices"
	"sync"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

const (
	maxPoints  = 240
	recentSpan = 5 * time.Minute
)

// A point holds cumulative totals, so dropping a point loses detail but no counts.
type point struct {
	at                       time.Time
	pages, retries, failures int64
}

// A history is the time series of one run, in bounded memory. recent has every sample of the
// last minutes. whole covers the entire run, and is thinned by half whenever it passes maxPoints.
type history struct {
	mu  sync.Mutex
	run string
	// counted is the store's own figures at the last sample. They can fall.
	counted       point
	recent, whole []point
	step          time.Duration
}

func (h *history) add(snap store.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := point{snap.Now, snap.Counts[runstate.Pages], runstate.Retried.Total(snap.Counts), runstate.Failed(snap)}
	if h.recent == nil || snap.Run.ID != h.run {
		first := point{at: now.at}
		h.run, h.counted, h.step, h.recent, h.whole = snap.Run.ID, now, sampleEvery, []point{first}, []point{first}
		return
	}
	last := h.recent[len(h.recent)-1]
	p := point{
		now.at, last.pages + max(now.pages-h.counted.pages, 0),
		last.retries + max(now.retries-h.counted.retries, 0), last.failures + max(now.failures-h.counted.failures, 0),
	}
	// The plots of a finished run end where it ended.
	if !p.at.After(last.at) || !snap.Run.Open && p.pages == last.pages && p.failures == last.failures {
		return
	}
	h.counted = now
	h.recent = slices.DeleteFunc(append(h.recent, p), func(old point) bool { return p.at.Sub(old.at) > recentSpan })
	if p.at.Sub(h.whole[len(h.whole)-1].at) > h.step-sampleEvery/2 {
		h.whole = append(h.whole, p)
	}
	if len(h.whole) > maxPoints {
		for i := 0; i < len(h.whole); i += 2 {
			h.whole[i/2] = h.whole[i]
		}
		h.whole, h.step = h.whole[:(len(h.whole)+1)/2], 2*h.step
	}
}

// points returns the recent or the whole series. Both end with the latest sample.
func (h *history) points(recent bool) []point {
	h.mu.Lock()
	defer h.mu.Unlock()
	if recent || h.recent == nil {
		return slices.Clone(h.recent)
	}
	return slices.Compact(append(slices.Clone(h.whole), h.recent[len(h.recent)-1]))
}
