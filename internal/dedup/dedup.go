// Package dedup has the fingerprints by which a store recognises duplicate requests and items.
package dedup

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"time"
)

// Key is a 128-bit fingerprint. The zero Key means "no key".
type Key [16]byte

// Of fingerprints a sequence of parts. Boundaries matter: "ab", "c" differs from "a", "bc".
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

// Mark holds the keys by which a store drops a duplicate request or item. The zero Mark drops nothing.
//
// It is a duplicate if this run has recorded Run, or an earlier run recorded Lasting, and that
// has not expired. Otherwise Run is recorded at once. Lasting is recorded only after the sinks
// have the page's items, so a failed or abandoned page is not skipped by later runs.
type Mark struct {
	Run, Lasting Key
	// Former is the Lasting key that format 1 gave the same request, if that differs.
	// It counts where Lasting is not on record.
	Former Key
	// Version must be among those that an earlier run recorded with Lasting, for that record to count.
	Version Version
	// TTL, if not zero, is the time after which both keys expire.
	TTL time.Duration
	// Always records Run but never drops the request. Start requests use it.
	Always bool
}

// Version is a digest of a request's `version`. The zero Version means "none".
// A list of versions is stored as their bytes, end to end.
type Version [8]byte

// VersionOf gives the zero Version for an empty text.
func VersionOf(text string) (v Version) {
	if text != "" {
		key := Of([]byte(text))
		copy(v[:], key[:])
	}
	return v
}

// IsZero reports whether v stands for no version.
func (v Version) IsZero() bool { return v == Version{} }

// List gives the list that has only v, or the empty list for no version.
func (v Version) List() string {
	if v.IsZero() {
		return ""
	}
	return string(v[:])
}

// In reports whether a page that was stored with a list of versions needs no new visit for v.
// A request with no version asks for none.
func (v Version) In(list string) bool { return strings.Contains(list, v.List()) }
