package sinks

import (
	"fmt"
	"testing"

	"crawlrun/internal/dedup"
)

// The other tests are in sinks_test, since they build sinks with sinkspec.
const CompactAfter, KeepEntries = compactAfter, keepEntries

func TestEntriesAreKeptUntilAcknowledged(t *testing.T) {
	var a applied
	for n := range keepGroups + 10 {
		a.add(groupOf([]Entry{{ID: dedup.Of(fmt.Append(nil, n))}}))
	}
	if a.trim(); a.dropped != 0 {
		t.Errorf("dropped %d groups that may be in the outbox", a.dropped)
	}
	a.Acked()
	if a.trim(); a.dropped != 10 || len(a.ids) != keepGroups {
		t.Errorf("dropped %d groups, and kept %d entries", a.dropped, len(a.ids))
	}
}
