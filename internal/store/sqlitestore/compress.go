package sqlitestore

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/s2"
)

// A page's items repeat their field names, so compressing them costs less CPU than SQLite and the
// kernel would spend on the bytes. From format 2, an outbox row whose page is shorter than its size
// column says holds an S2 block. Small pages gain nothing, and the largest would need too much memory.
const leastCompressed, mostCompressed = 2 << 10, 32 << 20

// packPage copies a page into the form that the outbox holds. A store of format 1 may have an older
// crawlrun as its leader, which could not read a compressed one.
func (t *tx) packPage(page []byte) []byte {
	if len(page) >= leastCompressed && len(page) <= mostCompressed && t.number(`PRAGMA user_version`) >= 2 {
		if t.packed = s2.Encode(t.packed[:cap(t.packed)], page); len(t.packed) < len(page) {
			page = t.packed
		}
	}
	return bytes.Clone(page)
}

// unpackPage undoes packPage, for a page that had the given size.
func unpackPage(stored []byte, size int) ([]byte, error) {
	if len(stored) >= size {
		return stored, nil
	}
	if n, err := s2.DecodedLen(stored); err == nil && n == size && size <= mostCompressed {
		if page, err := s2.Decode(nil, stored); err == nil {
			return page, nil
		}
	}
	return nil, errors.New("an outbox entry is damaged")
}
