package store

import (
	"encoding/binary"
	"errors"

	"crawlrun/internal/dedup"
)

// An Output is stored as its ID, followed by length-prefixed parts: Meta, then each item.
// So a store can drop a duplicate item by leaving out its part, without decoding it.

// AppendOutputHead starts a stored output.
func AppendOutputHead(b []byte, id dedup.Key, meta []byte) []byte {
	return AppendPart(append(b, id[:]...), meta)
}

// AppendPart adds an item to a stored output.
func AppendPart(b, part []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(part))), part...)
}

var errDamagedOutput = errors.New("an outbox entry is damaged")

// ReadOutput sets ID, Meta and Items from a stored output, whose bytes they share.
func (e *Entry) ReadOutput(b []byte) error {
	if len(b) <= len(e.ID) {
		return errDamagedOutput
	}
	b = b[copy(e.ID[:], b):]
	for head := true; len(b) > 0; head = false {
		size, n := binary.Uvarint(b)
		if n <= 0 || size > uint64(len(b)-n) {
			return errDamagedOutput
		}
		end := n + int(size)
		if !head {
			if e.Items == nil {
				// A page's items are mostly of one size.
				const mostGuessed = 1000
				e.Items = make([][]byte, 0, min(1+len(b)/end*9/8, mostGuessed))
			}
			e.Items = append(e.Items, b[n:end:end])
		} else if size > 0 {
			e.Meta = b[n:end:end]
		}
		b = b[end:]
	}
	return nil
}
