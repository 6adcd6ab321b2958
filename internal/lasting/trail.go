package lasting

import (
	"encoding/binary"
	"errors"

	"crawlrun/internal/dedup"
)

// The trail is a series of steps, one for each outbox entry. A step is a Page, a byte of flags,
// the number of rejected items, the length and bytes of a Visit, and perhaps those of a list of versions.

var errDamaged = errors.New("the store's record of which pages led to which is damaged; `crawlrun reset --seen` deletes it, and all that dedup has seen")

// Visit is what a worker learnt of a page, in its stored form: a VisitKind, the page's links, and any Listing.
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
	hasVersion
	// isListing is no link, but the first byte of a Listing.
	isListing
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
	if !mark.Version.IsZero() {
		v[at] |= hasVersion
		v = append(v, mark.Version[:]...)
	}
	return v
}

// A Page is stored as these flags, its ID, its Owner if that is neither zero nor the ID, any Version, and its TTL.
const (
	ownerIsID = 1 << iota
	hasOwner
	isOwn
	isVersioned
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
	if !p.Version.IsZero() {
		b[at] |= isVersioned
		b = append(b, p.Version[:]...)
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
	// earlier lists the versions that the page's own mark had before the entry.
	earlier string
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
	// stepStarts is no entry. Its visit has start requests that have a version.
	stepStarts
	stepHasEarlier
)

func (s step) append(b []byte) []byte {
	if s.earlier != "" {
		s.flags |= stepHasEarlier
	}
	b = binary.AppendUvarint(append(s.page.Append(b), s.flags), uint64(s.rejected))
	b = append(binary.AppendUvarint(b, uint64(len(s.visit))), s.visit...)
	if s.earlier != "" {
		b = append(binary.AppendUvarint(b, uint64(len(s.earlier))), s.earlier...)
	}
	return b
}
