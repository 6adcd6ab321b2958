package crawl

import (
	"encoding/binary"
	"errors"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
)

// An Envelope is the header of each request, page and item in the store. It takes
// what lasting dedup needs to the coordinator, which records it once the items are stored.
type Envelope struct {
	// Mark is an item's. In version 1, requests and pages had one in place of a Page.
	Mark store.LastingMark
	// Page is that of a request or a page, or of the page that a requeued item came from.
	Page lasting.Page
	// Label is a page's URL, or the one sink that a requeued item is for.
	Label string
	// Take is the Scope of a page's lease, which tells one crawl of its task from another.
	Take string
}

// An envelope is stored as its version, these flags, the sections that they call for, and its label.
// One that has no section of version 2 is written as version 1.
const (
	hasMark = 1 << iota
	hasValue
	hasPage
	hasTake

	version1Flags = hasMark
	version2Flags = version1Flags | hasValue | hasPage | hasTake
)

var errPayload = errors.New("the store holds an entry that this version of crawlrun cannot read")

// Append adds the stored form of e to b.
func (e Envelope) Append(b []byte) []byte {
	at := len(b)
	b = append(b, 1, 0)
	var flags byte
	if !e.Mark.Key.IsZero() {
		flags |= hasMark
		b = binary.BigEndian.AppendUint64(append(b, e.Mark.Key[:]...), uint64(e.Mark.TTL))
	}
	if e.Mark.Value != "" {
		flags |= hasValue
		b = appendText(b, e.Mark.Value)
	}
	if !e.Page.ID.IsZero() {
		flags |= hasPage
		b = e.Page.Append(b)
	}
	if e.Take != "" {
		flags |= hasTake
		b = appendText(b, e.Take)
	}
	if b[at+1] = flags; flags&^version1Flags != 0 {
		b[at] = 2
	}
	return appendText(b, e.Label)
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func readText(b []byte) (text string, rest []byte, ok bool) {
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return "", nil, false
	}
	return string(b[n : n+int(size)]), b[n+int(size):], true
}

// OpenEnvelope reads what Append wrote, and gives the bytes that follow.
func OpenEnvelope(b []byte) (e Envelope, content []byte, err error) {
	if len(b) < 2 || b[0] != 1 && b[0] != 2 || b[1]&^version2Flags != 0 {
		return e, nil, errPayload
	}
	flags, b, ok := b[1], b[2:], true
	if flags&hasMark != 0 {
		const keySize, ttlSize = len(dedup.Key{}), 8
		if len(b) < keySize+ttlSize {
			return e, nil, errPayload
		}
		e.Mark = store.LastingMark{Key: dedup.Key(b), TTL: time.Duration(binary.BigEndian.Uint64(b[keySize:]))}
		b = b[keySize+ttlSize:]
	}
	if flags&hasValue != 0 {
		e.Mark.Value, b, ok = readText(b)
	}
	if ok && flags&hasPage != 0 {
		e.Page, b, ok = lasting.ReadPage(b)
	}
	if ok && flags&hasTake != 0 {
		e.Take, b, ok = readText(b)
	}
	if ok {
		e.Label, b, ok = readText(b)
	}
	if !ok {
		return e, nil, errPayload
	}
	return e, b, nil
}

// PackRequests gives start requests their stored form.
func (p *Plan) PackRequests(requests []*request.Request) []store.Request {
	return p.PackLinks(lasting.Page{}, requests)
}

// PackLinks gives the requests that a page made their stored form.
func (p *Plan) PackLinks(from lasting.Page, requests []*request.Request) []store.Request {
	packed := p.Requests.QueuedAll(requests)
	for i, r := range requests {
		q, e := &packed[i], Envelope{Page: from.Child(r.ID, r.Mark)}
		q.Payload = append(e.Append(make([]byte, 0, 48+len(q.Payload))), q.Payload...)
	}
	return packed
}

// UnpackRequest reads the payload of a request that PackLinks made.
func (p *Plan) UnpackRequest(b []byte) (r *request.Request, e Envelope, err error) {
	if e, b, err = OpenEnvelope(b); err == nil {
		r, err = p.Requests.Decode(b)
	}
	return r, e, err
}

// AppendItem adds an item's stored form to b.
func (e Envelope) AppendItem(b []byte, item value.Item) []byte {
	return value.AppendItem(e.Append(b), item)
}
