package memory

import (
	"context"
	"runtime"
)

// Join counts one more crawl as running, until leave is called.
func (b *Budget) Join() (leave func()) {
	b.crawls.Add(1)
	return func() { b.crawls.Add(-1) }
}

// Portion scales the size of a cache or buffer that each crawl has of its own. However many
// are running, they take what two would, except that each keeps a 32nd. b may be nil.
func (b *Budget) Portion(whole int) int {
	if b == nil {
		return whole
	}
	return max(1, whole*2/min(max(int(b.crawls.Load()), 2), 64))
}

// BoundFetches limits the pages in flight of all crawls together, since each may hold a Small
// body that is not counted. most lowers that limit. It must be called before the budget is in use.
func (b *Budget) BoundFetches(most int) {
	b.fetches = make(chan struct{}, max(1, min(most, int(b.limit/fetchesPart/Small))))
	// Each crawl parses on no more than all the cores, so none can take all of these.
	b.parses = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
}

// Fetching waits until one more page may be in flight, and holds its place until Fetched is called.
func (b *Budget) Fetching(ctx context.Context) error {
	if b.fetches == nil {
		return nil
	}
	select {
	case b.fetches <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Fetched gives back the place that Fetching took.
func (b *Budget) Fetched() {
	if b.fetches != nil {
		<-b.fetches
	}
}

// Core waits until one more page may be parsed, and holds its place until done is called.
func (b *Budget) Core() (done func()) {
	if b.parses == nil {
		return func() {}
	}
	b.parses <- struct{}{}
	return func() { <-b.parses }
}
