package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"

	"crawlrun/internal/memory"
)

const (
	// gcHeadroom is the garbage that may gather between collections, beyond the
	// usual doubling of the heap. A crawl keeps little and drops a tree for each
	// page, so without it the collector runs every few pages.
	gcHeadroom = 24 << 20
	// leastHeap is the runtime's own floor, which it also multiplies by GOGC.
	leastHeap = 4 << 20
)

// tuneGC keeps GOGC at the value that leaves gcHeadroom, until ctx ends.
// A fixed high value would multiply a heap that is large already. A GOGC in
// the environment turns this off.
//
// It also has the collector keep within memory.Limit, unless GOMEMLIMIT does so already.
// When the live heap is itself near that, the limit gives way, or the collector would never rest.
func tuneGC(ctx context.Context) {
	setsPercent, setsLimit := os.Getenv("GOGC") == "", os.Getenv("GOMEMLIMIT") == ""
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	lastPercent, lastLimit := 0, int64(0)
	afterEachCollection(ctx, func() {
		metrics.Read(live)
		heap := live[0].Value.Uint64()
		if percent := gcPercent(heap); setsPercent && percent != lastPercent {
			debug.SetGCPercent(percent)
			lastPercent = percent
		}
		if limit := max(memory.Limit(), int64(heap+heap/4)); setsLimit && limit != lastLimit {
			debug.SetMemoryLimit(limit)
			lastLimit = limit
		}
	})
}

// afterEachCollection calls do now, and then whenever the collector has run. Unlike a ticker, it never wakes an idle process.
func afterEachCollection(ctx context.Context, do func()) {
	if ctx.Err() == nil {
		do()
		// An object with a pointer is freed by itself, and not in a batch with others.
		runtime.AddCleanup(new(*int), func(do func()) { afterEachCollection(ctx, do) }, do)
	}
}

func gcPercent(live uint64) int { return 100 + int(100*gcHeadroom/max(live, leastHeap)) }

// profileCPU writes a profile to path, if that is not empty, until stop is called.
func profileCPU(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // a lost profile should not fail the crawl
	}, pprof.StartCPUProfile(file)
}
