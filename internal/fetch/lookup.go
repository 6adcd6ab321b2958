package fetch

import (
	"context"
	"time"

	"github.com/jellydator/ttlcache/v3"
	"golang.org/x/sync/singleflight"
)

// lookupCache holds what many requests need to know about one host, such as its
// robots.txt. It is an LRU cache whose concurrent misses share one load.
type lookupCache[V any] struct {
	background context.Context
	items      *ttlcache.Cache[string, lookup[V]]
	loads      singleflight.Group
}

// lookup is a loaded value, with its time to live and its share of the cache's budget.
type lookup[V any] struct {
	value V
	ttl   time.Duration
	cost  uint64
}

func newLookupCache[V any](background context.Context, budget uint64) *lookupCache[V] {
	return &lookupCache[V]{background: background, items: ttlcache.New(
		ttlcache.WithMaxCost(budget, func(item ttlcache.CostItem[string, lookup[V]]) uint64 { return item.Value.cost }),
		ttlcache.WithDisableTouchOnHit[string, lookup[V]](),
	)}
}

func (c *lookupCache[V]) cached(key string) (value V, ok bool) {
	if item := c.items.Get(key); item != nil {
		return item.Value().value, true
	}
	return value, false
}

// get returns the cached value, or else loads it. Errors are not cached. load gets
// the background context, so that a caller who gives up does not fail the others.
func (c *lookupCache[V]) get(ctx context.Context, key string, load func(context.Context) (lookup[V], error)) (value V, err error) {
	if value, ok := c.cached(key); ok {
		return value, nil
	}
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case result := <-c.loads.DoChan(key, func() (any, error) {
		if value, ok := c.cached(key); ok { // another load may have just ended
			return value, nil
		}
		loaded, err := load(c.background)
		if err == nil {
			c.items.Set(key, loaded, loaded.ttl)
		}
		return loaded.value, err
	}):
		return result.Val.(V), result.Err
	}
}
