package crawl

import (
	"encoding/binary"
	"errors"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
)

// An Envelope is the header of each request, page and item in the store. It takes
// the mark of lasting dedup to the coordinator, which sets it once the items are stored.
type Envelope struct {
	Mark store.LastingMark
	// Label is a page's URL, or the one sink that a requeued item is for.
	Label string
}

const envelopeVersion = 1

var errPayload = errors.New("the store holds an entry that this version of crawlrun cannot read")

// EnvelopeOf carries the lasting part of a mark, if it has one.
func EnvelopeOf(m dedup.Mark) Envelope {
	return Envelope{Mark: store.LastingMark{Key: m.Lasting, TTL: m.TTL}}
}

// Append adds the stored form of e to b.
func (e Envelope) Append(b []byte) []byte {
	b = append(b, envelopeVersion)
	if e.Mark.Key.IsZero() {
		b = append(b, 0)
	} else {
		b = append(append(b, 1), e.Mark.Key[:]...)
		b = binary.BigEndian.AppendUint64(b, uint64(e.Mark.TTL))
	}
	return append(binary.AppendUvarint(b, uint64(len(e.Label))), e.Label...)
}

// OpenEnvelope reads what Append wrote, and gives the bytes that follow.
func OpenEnvelope(b []byte) (e Envelope, content []byte, err error) {
	if len(b) < 2 || b[0] != envelopeVersion {
		return e, nil, errPayload
	}
	marked, b := b[1] == 1, b[2:]
	if marked {
		const keySize, ttlSize = len(dedup.Key{}), 8
		if len(b) < keySize+ttlSize {
			return e, nil, errPayload
		}
		e.Mark = store.LastingMark{Key: dedup.Key(b), TTL: time.Duration(binary.BigEndian.Uint64(b[keySize:]))}
		b = b[keySize+ttlSize:]
	}
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return e, nil, errPayload
	}
	b = b[n:]
	e.Label = string(b[:size])
	return e, b[size:], nil
}

// PackRequests gives requests their stored form.
func (p *Plan) PackRequests(requests []*request.Request) []store.Request {
	packed := make([]store.Request, len(requests))
	for i, r := range requests {
		q := p.Requests.Queued(r)
		q.Payload = append(EnvelopeOf(q.Mark).Append(make([]byte, 0, 32+len(q.Payload))), q.Payload...)
		packed[i] = q
	}
	return packed
}

// UnpackRequest reads the payload of a request that PackRequests made.
func (p *Plan) UnpackRequest(b []byte) (r *request.Request, mark store.LastingMark, err error) {
	e, content, err := OpenEnvelope(b)
	if err == nil {
		r, err = p.Requests.Decode(content)
	}
	return r, e.Mark, err
}

// PackItem gives an item its stored form.
func (e Envelope) PackItem(item value.Item) []byte {
	return value.AppendItem(e.Append(make([]byte, 0, 256)), item)
}

// UnpackItem reads what PackItem made.
func UnpackItem(b []byte) (e Envelope, item value.Item, err error) {
	if e, b, err = OpenEnvelope(b); err == nil {
		item, _, err = value.ReadItem(b)
	}
	return e, item, err
}
