package store

import (
	"context"
	"time"
)

// HostBoard is where the processes that use one server keep a value for each host, whatever
// their specs. Package hostgate reads and writes it. Nothing but politeness depends on it.
type HostBoard interface {
	// Skew is how far the board's clock is ahead of this machine's.
	Skew(ctx context.Context) (time.Duration, error)
	// Swap stores next for ttl if the host's value is old, and otherwise gives the
	// value that it found. A host with no value has the empty one. So that no process
	// loses every time, a swap may also be refused for a moment though the value is old.
	Swap(ctx context.Context, host string, old, next []byte, ttl time.Duration) (found []byte, swapped bool, err error)
}
