package cli

import (
	"runtime"
	"testing"
)

func TestGarbageGrowsByAFixedAmountBeyondTheLiveHeap(t *testing.T) {
	for _, live := range []uint64{0, 1 << 20, 6 << 20, 100 << 20, 2 << 30} {
		counted := max(live, leastHeap)
		extra := counted*uint64(gcPercent(live))/100 - counted
		if extra > gcHeadroom || extra+counted/100 < gcHeadroom {
			t.Errorf("a live heap of %d gets %d bytes more room, want %d", live, extra, gcHeadroom)
		}
	}
}

func TestTuningFollowsEveryCollection(t *testing.T) {
	calls := make(chan struct{}, 1)
	afterEachCollection(t.Context(), func() {
		select {
		case calls <- struct{}{}:
		default:
		}
	})
	for seen := 0; seen < 4; runtime.GC() {
		select {
		case <-calls:
			seen++
		default:
		}
	}
}
