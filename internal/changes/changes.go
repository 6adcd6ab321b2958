// Package changes gives a sink only what is new, changed or gone.
//
// For each sink, item and key, the store holds a record: the row as it was last seen, and the row
// as the sink was last told it. A change is a difference between the two. A sink that keeps whatever
// it is given is told as the pages come. Any other is Deferred, and is told when a run has passed.
// Gone keys are found by a scan when a run ends, and told once it has passed.
//
// Invariants:
//   - A sink is written first, and the records after, in one Ack. A crash between the two gives
//     the same rows under the same entry IDs, which the sink skips.
//   - A record says what the current run has told of it, so a Survey gives the same counts
//     before, during and after a Report.
//   - What a Deferred sink was told counts only once its run has been published: see Withdraw.
//   - Nothing here holds more than one group of pages, or one step of a scan.
package changes

import (
	"context"
	"fmt"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// A Feed is a sink that has `changes`.
type Feed struct {
	sinks.Route
	// Deferred says that the sink could lose the rows of a run that does not pass.
	Deferred bool
	// Format is that of a Deferred sink. What it cannot hold is rejected as the pages come, while that can still be a failure.
	Format sinks.Format
	// Kinds has one element for each of Items.
	Kinds []Kind
}

// A Kind is one item of a Feed.
type Kind struct {
	item                   string
	key, columns, compared []string
	// prefix begins the store's keys for this Kind. It ends with a colon.
	prefix string
}

// NewKind describes an item of a sink. Another sink, item or key starts with nothing on record.
func NewKind(sink, item string, key, columns, compared []string) Kind {
	id := dedup.Of([]byte(sink), []byte(item), []byte(strings.Join(key, "\x00")))
	return Kind{item: item, key: key, columns: columns, compared: compared, prefix: fmt.Sprintf("%x:", id[:6])}
}

// ShapeOf gives the shape of the rows that are made of an item with these columns.
// It has no key, since one key may change many times.
func ShapeOf(item string, columns []value.Column) value.Shape {
	all := append([]value.Column{{Name: sinks.ChangeField, Type: "string"}}, columns...)
	return value.Shape{Name: item, Columns: append(all, value.Column{Name: sinks.BeforeField, Type: "json"})}
}

// Store is the part of a store.Leader that a Tracker uses.
type Store interface {
	store.Sightings
	Ack(ctx context.Context, ack store.Ack) error
}

// Sinks is the part of a sinks.Set that a Tracker uses.
type Sinks interface {
	WriteChanges(ctx context.Context, sink string, entries []sinks.Entry) ([]sinks.Rejection, error)
	Acked()
}

// A Tracker follows the keys of one run. With no Feeds, it never reaches the store.
type Tracker struct {
	Feeds []Feed
	// Run is the run's ID, and Definition the hash of its start, tasks and vars.
	Run, Definition string
	Store           Store
	Sinks           Sinks
}
