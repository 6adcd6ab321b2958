package lasting

import (
	"encoding/binary"
	"errors"
	"time"

	"crawlrun/internal/dedup"
)

// The trail is a series of steps, one for each outbox entry. A step is a Page, a byte of flags,
// the number of rejected items, and the length and bytes of a Visit.

var errDamaged = errors.New("the store's record of which pages led to which is damaged; `crawlrun reset --seen` deletes it, and all that dedup has seen")

// Visit is what a worker learnt of a page, in its stored form: a VisitKind, and then the page's links.
type Visit []byte

// VisitKind is how a page was read. The numbers are stored.
type VisitKind byte

// The kinds of visit.
const (
	Followed VisitKind = iota
	// Started is a start page. Each run reads it, so a link to it holds nothing back.
	Started
	// Skipped is a page that a rule or robots.txt passed over. It holds nothing back, and is not remembered.
	Skipped
)

// NewVisit starts a Visit that has room for n links.
func NewVisit(kind VisitKind, n int) Visit {
	return append(make(Visit, 0, 1+n*(1+keySize)), byte(kind))
}

func (v Visit) kind() VisitKind {
	if len(v) == 0 {
		return Followed
	}
	return VisitKind(v[0])
}

const keySize = len(dedup.Key{})

// A link is stored as these flags, its ID, and the keys that the flags call for.
const (
	lastingIsID = 1 << iota
	hasLasting
	hasFormer
)

// Link adds a request that the page made, whether or not the store then drops it as a duplicate.
func (v Visit) Link(id dedup.Key, mark dedup.Mark) Visit {
	at := len(v)
	v = append(append(v, 0), id[:]...)
	if mark.Lasting == id {
		v[at] |= lastingIsID
	} else if !mark.Lasting.IsZero() {
		v[at] |= hasLasting
		v = append(v, mark.Lasting[:]...)
	}
	if !mark.Former.IsZero() {
		v[at] |= hasFormer
		v = append(v, mark.Former[:]...)
	}
	return v
}

// A Page is stored as these flags, its ID, its Owner if that is neither zero nor the ID, and its TTL.
const (
	ownerIsID = 1 << iota
	hasOwner
	isOwn
)

// Append adds the stored form of p to b.
func (p Page) Append(b []byte) []byte {
	at := len(b)
	b = append(append(b, 0), p.ID[:]...)
	if p.Own {
		b[at] |= isOwn
	}
	if p.Owner == p.ID {
		b[at] |= ownerIsID
	} else if !p.Owner.IsZero() {
		b[at] |= hasOwner
		b = append(b, p.Owner[:]...)
	}
	return binary.AppendUvarint(b, uint64(p.TTL))
}

// ReadPage reads what Append wrote, and gives the bytes that follow.
func ReadPage(b []byte) (p Page, rest []byte, ok bool) {
	in := reader{rest: b}
	p = in.page()
	return p, in.rest, !in.damaged
}

// A step is one outbox entry, once the sinks have had it.
type step struct {
	page  Page
	flags byte
	// rejected counts the refusals of the entry's items by sinks.
	rejected int
	visit    Visit
}

// The flags of a step.
const (
	// stepAgain says that the page's Owner was unfinished when the run began.
	stepAgain = 1 << iota
	// stepLinksOnly says that the page's items were left out, since an earlier run stored them.
	stepLinksOnly
	// stepRetried says that the entry is no page, but one of its rejected items, sent again.
	stepRetried
	// stepSettled is no entry. It says that Settle has changed marks, and the run has gone on since.
	stepSettled
)

func (s step) append(b []byte) []byte {
	b = binary.AppendUvarint(append(s.page.Append(b), s.flags), uint64(s.rejected))
	return append(binary.AppendUvarint(b, uint64(len(s.visit))), s.visit...)
}

// A reader gives zero values once it has run out of bytes.
type reader struct {
	rest    []byte
	damaged bool
}

func (in *reader) more() bool { return len(in.rest) > 0 }

func (in *reader) take(n uint64) (b []byte) {
	if n > uint64(len(in.rest)) {
		in.rest, in.damaged = nil, true
		return nil
	}
	b, in.rest = in.rest[:n], in.rest[n:]
	return b
}

func (in *reader) flags() byte {
	if b := in.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (in *reader) key() (key dedup.Key) {
	copy(key[:], in.take(uint64(keySize)))
	return key
}

func (in *reader) number() uint64 {
	n, size := binary.Uvarint(in.rest)
	if size <= 0 {
		in.rest, in.damaged = nil, true
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

func (in *reader) page() Page {
	flags := in.flags()
	p := Page{ID: in.key(), Own: flags&isOwn != 0}
	if flags&ownerIsID != 0 {
		p.Owner = p.ID
	} else if flags&hasOwner != 0 {
		p.Owner = in.key()
	}
	p.TTL = time.Duration(in.number())
	return p
}

func (in *reader) step() step {
	return step{page: in.page(), flags: in.flags(), rejected: int(in.number()), visit: in.take(in.number())}
}

func (in *reader) link() (id, lasting, former dedup.Key) {
	flags := in.flags()
	if id = in.key(); flags&lastingIsID != 0 {
		lasting = id
	} else if flags&hasLasting != 0 {
		lasting = in.key()
	}
	if flags&hasFormer != 0 {
		former = in.key()
	}
	return id, lasting, former
}
