package testsite

import (
	"maps"
	"sync"
	"time"
)

// Stats is what the site has seen.
type Stats struct {
	// Requests counts all of them, Throttled included.
	Requests int `json:"requests"`
	// Throttled is the number of 429s.
	Throttled int `json:"throttled"`
	// Forbidden counts the requests that robots.txt forbids.
	Forbidden int `json:"forbidden"`
	// URLs is the number of keys in Hits.
	URLs int `json:"urls"`
	// PeakInFlight is the most requests that were waiting out Latency at once.
	// With no Latency it says little.
	PeakInFlight int `json:"peak_in_flight"`
	// PeakPerSecond is the most Requests in one second of the clock.
	PeakPerSecond int `json:"peak_per_second"`
	// Hits counts the requests that were not throttled, by path and query.
	Hits map[string]int `json:"-"`
}

// Stats returns a copy of the figures so far.
func (s *Site) Stats() Stats {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	stats := s.meter.stats
	stats.Hits = maps.Clone(s.meter.hits)
	return stats
}

// Requests is Stats().Requests, and cheap enough to poll.
func (s *Site) Requests() int { return s.meter.totals().Requests }

type meter struct {
	mu       sync.Mutex
	stats    Stats
	hits     map[string]int
	inFlight int
	second   int64
	inSecond int

	faulted sync.Map // ids of books
}

// enter counts a request and reports whether it is within rate. If so, leave must follow.
func (m *meter) enter(target string, forbidden bool, rate int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now().Unix(); now != m.second {
		m.second, m.inSecond = now, 0
	}
	m.inSecond++
	m.stats.Requests++
	m.stats.PeakPerSecond = max(m.stats.PeakPerSecond, m.inSecond)
	if forbidden {
		m.stats.Forbidden++
	}
	if rate > 0 && m.inSecond > rate {
		m.stats.Throttled++
		return false
	}
	m.hits[target]++
	m.stats.URLs = len(m.hits)
	m.inFlight++
	m.stats.PeakInFlight = max(m.stats.PeakInFlight, m.inFlight)
	return true
}

func (m *meter) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight--
}

func (m *meter) totals() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stats
}

// firstFault is true once for each book.
func (m *meter) firstFault(id int) bool {
	_, again := m.faulted.LoadOrStore(id, true)
	return !again
}
