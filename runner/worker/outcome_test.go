package worker

import (
	"testing"
	"time"

	"crawlrun/schema"
)

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	policy := schema.Retry{Backoff: 500 * time.Millisecond, MaxBackoff: time.Minute}
	for retries, full := range map[int]time.Duration{0: 500 * time.Millisecond, 3: 4 * time.Second, 7: time.Minute, 1000: time.Minute} {
		for range 100 {
			if got := backoff(policy, retries); got > full || got < full*3/4 {
				t.Fatalf("after %d retries: %v, want a little under %v", retries, got, full)
			}
		}
	}
}
