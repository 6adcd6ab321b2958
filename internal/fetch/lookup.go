package fetch

import (
	"context"
	"time"

	"github.com/jellydator/ttlcache/v3"
	"golang.org/x/sync/singleflight"

	"crawlrun/internal/panics"
)

// lookupCache holds what one client's requests need to know about a host, such as
// its robots.txt. Its concurrent misses share one load.
type lookupCache[V any] struct {
	background context.Context
	items      *lookups[V]
	loads      singleflight.Group
}

// lookups is an LRU cache that several lookupCaches may keep their values in, each under keys of its own.
type lookups[V any] = ttlcache.Cache[lookupKey, lookup[V]]

type lookupKey struct {
	// owner is only compared. Its address is that of a field of the lookupCache.
	owner *singleflight.Group
	name  string
}

// lookup is a loaded value, with its time to live and its share of the cache's budget.
type lookup[V any] struct {
	value V
	ttl   time.Duration
	cost  uint64
}

func newLookups[V any](budget uint64) *lookups[V] {
	return ttlcache.New(
		ttlcache.WithMaxCost(budget, func(item ttlcache.CostItem[lookupKey, lookup[V]]) uint64 { return item.Value.cost }),
		ttlcache.WithDisableTouchOnHit[lookupKey, lookup[V]](),
	)
}

// newLookupCache keeps its values in items until background ends.
func newLookupCache[V any](background context.Context, items *lookups[V]) *lookupCache[V] {
	c := &lookupCache[V]{background: background, items: items}
	context.AfterFunc(background, func() {
		items.DeleteExpired()
		for _, key := range items.Keys() {
			if key.owner == &c.loads {
				items.Delete(key)
			}
		}
	})
	return c
}

func (c *lookupCache[V]) key(name string) lookupKey { return lookupKey{&c.loads, name} }

func (c *lookupCache[V]) cached(key string) (value V, ok bool) {
	if item := c.items.Get(c.key(key)); item != nil {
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
		// Nothing could recover a panic in this goroutine, which reads what sites send.
		var loaded lookup[V]
		err := panics.Catch(func() (err error) { loaded, err = load(c.background); return err })
		if err == nil {
			c.items.Set(c.key(key), loaded, loaded.ttl)
		}
		return loaded.value, err
	}):
		return result.Val.(V), result.Err
	}
}
