// Package dedup says how requests and items are known to have been seen.
package dedup

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// Key is a 128-bit fingerprint. The zero Key stands for none.
type Key [16]byte

// Of fingerprints a sequence of parts. Their boundaries count.
func Of(parts ...[]byte) Key {
	buf := make([]byte, 0, 256)
	for _, p := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(p))), p...)
	}
	sum := sha256.Sum256(buf)
	return Key(sum[:16])
}

// IsZero reports whether k stands for no key.
func (k Key) IsZero() bool { return k == Key{} }

// Mark tells a store when to drop a request or an item. The zero Mark never does.
//
// The thing is dropped if Run was marked earlier in this run, or if Lasting was
// made final in an earlier run and has not expired. Otherwise Run is marked.
// Lasting waits until the sinks have what the page gave, so a failure or an
// abandoned run leaves nothing to take back.
type Mark struct {
	Run, Lasting Key
	// TTL, if not zero, is how long both marks hold.
	TTL time.Duration
	// Always marks Run but drops nothing, as start requests need.
	Always bool
}
