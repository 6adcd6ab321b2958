package runner

import (
	"encoding/binary"
	"errors"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
)

// An envelope wraps each request, page and item that the runner hands to the
// store, so that its lasting mark reaches the coordinator, which makes the
// mark final once the items are stored.
type envelope struct {
	final store.LastingMark
	// label is a page's URL, or the one sink that a requeued item is for.
	label string
}

const envelopeVersion = 1

var errPayload = errors.New("the store holds an entry that this version of crawlrun cannot read")

func finalOf(m dedup.Mark) store.LastingMark { return store.LastingMark{Key: m.Lasting, TTL: m.TTL} }

func (e envelope) appendTo(b []byte) []byte {
	b = append(b, envelopeVersion)
	if e.final.Key.IsZero() {
		b = append(b, 0)
	} else {
		b = append(append(b, 1), e.final.Key[:]...)
		b = binary.BigEndian.AppendUint64(b, uint64(e.final.TTL))
	}
	return append(binary.AppendUvarint(b, uint64(len(e.label))), e.label...)
}

func openEnvelope(b []byte) (e envelope, content []byte, err error) {
	if len(b) < 2 || b[0] != envelopeVersion {
		return e, nil, errPayload
	}
	marked, b := b[1] == 1, b[2:]
	if marked {
		const keySize, ttlSize = len(dedup.Key{}), 8
		if len(b) < keySize+ttlSize {
			return e, nil, errPayload
		}
		e.final = store.LastingMark{Key: dedup.Key(b), TTL: time.Duration(binary.BigEndian.Uint64(b[keySize:]))}
		b = b[keySize+ttlSize:]
	}
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return e, nil, errPayload
	}
	b = b[n:]
	e.label = string(b[:size])
	return e, b[size:], nil
}

func (p *Plan) queued(requests []*request.Request) []store.Request {
	queued := make([]store.Request, len(requests))
	for i, r := range requests {
		q := p.Requests.Queued(r)
		head := envelope{final: finalOf(q.Mark)}.appendTo(make([]byte, 0, 32+len(q.Payload)))
		q.Payload = append(head, q.Payload...)
		queued[i] = q
	}
	return queued
}

func packItem(e envelope, item value.Item) []byte {
	return value.AppendItem(e.appendTo(make([]byte, 0, 256)), item)
}

func unpackItem(b []byte) (envelope, value.Item, error) {
	e, content, err := openEnvelope(b)
	if err != nil {
		return e, value.Item{}, err
	}
	item, _, err := value.ReadItem(content)
	return e, item, err
}
