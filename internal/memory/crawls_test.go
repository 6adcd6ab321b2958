package memory

import (
	"context"
	"testing"
)

func TestCrawlsTogetherTakeWhatTwoWould(t *testing.T) {
	const whole = 6400
	b := NewBudget(defaultLimit)
	for crawls := 1; crawls <= 64; crawls++ {
		defer b.Join()()
		if part := b.Portion(whole); crawls <= 2 && part != whole || part*crawls > 2*whole || part < whole/32 {
			t.Fatalf("each of %d crawls gets %d of %d", crawls, part, whole)
		}
	}
}

func TestFetchesAreBoundedOnlyWhenAsked(t *testing.T) {
	b := NewBudget(8 << 20)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := b.Fetching(ended); err != nil {
		t.Fatal(err)
	}
	b.BoundFetches(1000)
	for range 8 {
		_ = b.Fetching(t.Context())
	}
	if b.Fetching(ended) == nil {
		t.Fatal("more small bodies are in flight than fit in a quarter of the limit")
	}
	b.Fetched()
	if err := b.Fetching(t.Context()); err != nil {
		t.Fatal(err)
	}
}
