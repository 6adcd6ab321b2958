package store

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
)

// Memory is what lasting dedup reads. Only an Ack writes to it. Package lasting has the rules.
type Memory interface {
	// Marks gives those of the lasting marks that exist and have not expired.
	// It may read them in several atomic steps.
	Marks(ctx context.Context, keys []dedup.Key) (map[dedup.Key]StoredMark, error)
	// Trail gives the nth Ack.Trail, from 0, of the current run or round. Past the last it gives nil.
	Trail(ctx context.Context, n int) ([]byte, error)
}

// LastingMark tells later runs that a page or an item has been stored. A zero TTL is for ever.
type LastingMark struct {
	Key   dedup.Key
	TTL   time.Duration
	State MarkState
	// Value, for a page, lists the versions that it drops: see dedup.Version. Any other is opaque to the store.
	Value string
}

// MarkState says whether a lasting mark drops what has its key. The numbers are stored.
type MarkState int

// The states of a lasting mark.
const (
	// Plain is that of every mark of format 1, and of marks that are not a page's.
	// It drops by Mark.Lasting and by Mark.Former.
	Plain MarkState = iota
	// Finished drops by Mark.Lasting alone.
	Finished
	// Unfinished drops nothing.
	Unfinished
)

// StoredMark is a lasting mark as a store holds it.
type StoredMark struct {
	State MarkState
	Value string
	// Age is the number of runs and rounds that have begun since it was stored.
	Age int64
}

// MarkChange gives a lasting mark, if it exists, another state. It keeps its age and expiry,
// and its value unless Value is set.
type MarkChange struct {
	Key   dedup.Key
	State MarkState
	Value string
}
