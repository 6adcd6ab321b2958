// Package storetest is the test suite that every implementation of store.Store must pass.
//
// Time is a Clock that only the tests move, so nothing here sleeps.
package storetest

import (
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/store"
)

// Backend is a kind of store.
type Backend struct {
	// New makes an empty store that tells the time by now. Each call of open
	// gives a handle of its own, as another process would have.
	New func(t testing.TB, now func() time.Time) (open func() store.Store)
	// Embedded says that the lead is a file lock.
	Embedded bool
}

// Run runs the whole suite.
func Run(t *testing.T, backend Backend) {
	for _, group := range []map[string]func(*Crawl){queueTests, hostTests, markTests, repeatTests, lastingTests, sightingTests, taskTests, leaderTests, noteTests, modelTests, lastingModelTests} {
		for name, test := range group {
			t.Run(name, func(t *testing.T) { test(NewCrawl(t, backend)) })
		}
	}
}

// Clock is a fake clock, which moves only by Advance.
type Clock struct{ elapsed atomic.Int64 }

// Now is the clock's time.
func (c *Clock) Now() time.Time { return time.Unix(1_900_000_000, c.elapsed.Load()) }

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
