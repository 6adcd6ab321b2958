package store

import (
	"encoding/binary"
	"errors"

	"crawlrun/internal/dedup"
)

// An Output is stored as its ID, followed by length-prefixed parts: Meta, then each item.
// So a store can drop a duplicate item by leaving out its part, without decoding it.

// AppendPageHead starts a stored page.
func AppendPageHead(b []byte, id dedup.Key, meta []byte) []byte {
	return AppendPart(append(b, id[:]...), meta)
}

// AppendPart adds an item to a stored page.
func AppendPart(b, part []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(part))), part...)
}

var errDamagedPage = errors.New("an outbox entry is damaged")

// ReadPage sets ID, Meta and Items from a stored page, whose bytes they share.
func (e *Entry) ReadPage(b []byte) error {
	if len(b) <= len(e.ID) {
		return errDamagedPage
	}
	b = b[copy(e.ID[:], b):]
	for head := true; len(b) > 0; head = false {
		size, n := binary.Uvarint(b)
		if n <= 0 || size > uint64(len(b)-n) {
			return errDamagedPage
		}
		end := n + int(size)
		if !head {
			e.Items = append(e.Items, b[n:end:end])
		} else if size > 0 {
			e.Meta = b[n:end:end]
		}
		b = b[end:]
	}
	return nil
}
