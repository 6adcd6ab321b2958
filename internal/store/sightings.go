package store

import "context"

// Sightings is what `changes` remembers of each item's key: a map that is ordered by the bytes of
// its keys. It outlives runs, and only an Ack writes to it. Package changes has the rules.
type Sightings interface {
	// Sightings gives the value of each key, or nil where there is none.
	// It may read them in several atomic steps.
	Sightings(ctx context.Context, keys []string) ([][]byte, error)
	// ScanSightings gives, in order, the first of those whose keys lie strictly between after and
	// before: at most limit, and no more once their values have passed maxBytes.
	ScanSightings(ctx context.Context, after, before string, limit int, maxBytes int64) ([]Sighting, error)
}

// Sighting is one element of Sightings. Both parts are opaque to the store. In an Ack, an empty Value deletes the key.
type Sighting struct {
	Key   string
	Value []byte
}
