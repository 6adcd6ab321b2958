package lasting

import (
	"context"
	"encoding/binary"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// readTrail gives each step of the current run to use, which reports whether it could read it.
func readTrail(ctx context.Context, memory store.Memory, use func(step) bool) error {
	for n := 0; ; n++ {
		piece, err := memory.Trail(ctx, n)
		if piece == nil {
			return err
		}
		for in := (reader{rest: piece}); in.more(); {
			if s := in.step(); in.damaged || !use(s) {
				return errDamaged
			}
		}
	}
}

// read gives each of the visit's links to use. The marks have no Run or TTL.
func (v Visit) read(use func(id dedup.Key, mark dedup.Mark)) (listing *Listing, ok bool) {
	in := reader{rest: v[min(1, len(v)):]}
	for in.more() {
		if flags := in.flags(); flags&isListing != 0 {
			listing = in.listing()
		} else {
			use(in.link(flags))
		}
	}
	return listing, !in.damaged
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

func (in *reader) version() (v dedup.Version) {
	copy(v[:], in.take(uint64(len(v))))
	return v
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
	if flags&isVersioned != 0 {
		p.Version = in.version()
	}
	p.TTL = time.Duration(in.number())
	return p
}

func (in *reader) step() step {
	s := step{page: in.page(), flags: in.flags(), rejected: int(in.number()), visit: in.take(in.number())}
	if s.flags&stepHasEarlier != 0 {
		s.earlier = string(in.take(in.number()))
	}
	return s
}

func (in *reader) link(flags byte) (id dedup.Key, mark dedup.Mark) {
	if id = in.key(); flags&lastingIsID != 0 {
		mark.Lasting = id
	} else if flags&hasLasting != 0 {
		mark.Lasting = in.key()
	}
	if flags&hasFormer != 0 {
		mark.Former = in.key()
	}
	if flags&hasVersion != 0 {
		mark.Version = in.version()
	}
	return id, mark
}

func (in *reader) listing() *Listing {
	l := &Listing{Chain: in.key(), Next: in.key(), TTL: time.Duration(in.number())}
	for n := in.number(); n > 0 && !in.damaged; n-- {
		l.Entries = append(l.Entries, in.key())
	}
	return l
}
