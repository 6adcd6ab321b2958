package value

import "time"

// Run is what expressions read as run and batch.
type Run struct {
	ID        string
	Started   time.Time
	BatchID   int
	BatchDate time.Time
	HasBatch  bool
	// Passed is nil but in the steps of a run's end.
	Passed *bool
}
