package redisstore

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// packer writes a script's arguments as MessagePack, which Redis unpacks in C.
type packer struct{ b []byte }

func pack() *packer { return new(packer) }

// list says that the next n values make a list.
func (p *packer) list(n int) *packer {
	p.b = msgp.AppendArrayHeader(p.b, uint32(n))
	return p
}

func (p *packer) int(n int) *packer { return p.int64(int64(n)) }

func (p *packer) int64(n int64) *packer {
	p.b = msgp.AppendInt64(p.b, n)
	return p
}

func (p *packer) duration(d time.Duration) *packer { return p.int64(d.Microseconds()) }

func (p *packer) bool(v bool) *packer {
	p.b = msgp.AppendBool(p.b, v)
	return p
}

func (p *packer) text(s string) *packer {
	p.b = msgp.AppendString(p.b, s)
	return p
}

// bytes writes a string, since Redis does not read MessagePack's binary type.
func (p *packer) bytes(b []byte) *packer {
	p.b = msgp.AppendStringFromBytes(p.b, b)
	return p
}

// optional writes false for nil.
func (p *packer) optional(b []byte) *packer {
	if b == nil {
		return p.bool(false)
	}
	return p.bytes(b)
}

// key writes false for the zero key.
func (p *packer) key(k dedup.Key) *packer {
	if k.IsZero() {
		return p.bool(false)
	}
	return p.bytes(k[:])
}

// mark writes four values, which begin the list of a request or an item.
func (p *packer) mark(m dedup.Mark) *packer {
	switch p.key(m.Run); {
	case !m.Version.IsZero(): // no mark of format 1 has a version, so Former cannot count
		p.bytes(append(m.Lasting[:], m.Version[:]...))
	case !m.Former.IsZero():
		p.bytes(append(m.Lasting[:], m.Former[:]...))
	default:
		p.key(m.Lasting)
	}
	return p.duration(m.TTL).bool(m.Always)
}

// requests writes what enqueueNew in lib/requests.lua reads.
func (p *packer) requests(requests []store.Request) *packer {
	p.list(len(requests))
	var suffix []byte
	for i := range requests {
		r, fields := &requests[i], 9
		newSuffix := !bytes.Equal(r.Suffix, suffix)
		if newSuffix {
			suffix, fields = r.Suffix, 10
		}
		if len(r.UnlessSeen) > 0 {
			fields = 11
		}
		p.list(fields).mark(r.Mark).text(r.Dropped).text(r.Host).int(min(max(r.Priority, 0), store.MaxPriority)).text(r.Parser).bytes(r.Payload)
		if fields > 9 {
			p.bytes(suffix)
		}
		if fields > 10 {
			p.keys(r.UnlessSeen)
		}
	}
	return p
}

// counts writes {name, n, name, n...}, by name, so that equal counts give equal bytes.
func (p *packer) counts(counts map[string]int64) *packer {
	p.list(2 * len(counts))
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(counts))
	slices.Sort(names)
	for _, name := range names {
		p.text(name).int64(counts[name])
	}
	return p
}

// failure writes {reason, message, permanent, detail}.
func (p *packer) failure(f *store.Failure) *packer {
	return p.list(4).text(f.Reason).text(f.Message).bool(f.Permanent).bytes(f.Detail)
}

// answer gives the values of a script's answer one after another. Lua's false
// comes as the zero value.
type answer struct{ values []any }

// readRecord gives the texts and numbers of a record that a script has stored. Unpacking costs Go far less than Lua.
func readRecord(record string) (*answer, error) {
	a := &answer{make([]any, 0, 10)}
	for rest := []byte(record); len(rest) > 0; {
		v, after, err := msgp.ReadIntfBytes(rest)
		if err != nil {
			return nil, fmt.Errorf("a record in Redis is damaged: %w", err)
		}
		if n, ok := v.(uint64); ok {
			v = int64(n)
		}
		a.values, rest = append(a.values, v), after
	}
	return a, nil
}

func next[T any](a *answer) (v T) {
	if a.more() {
		v, _ = a.values[0].(T)
		a.values = a.values[1:]
	}
	return v
}

func (a *answer) more() bool              { return len(a.values) > 0 }
func (a *answer) list() *answer           { return &answer{next[[]any](a)} }
func (a *answer) int64() int64            { return next[int64](a) }
func (a *answer) int() int                { return int(a.int64()) }
func (a *answer) bool() bool              { return a.int64() != 0 }
func (a *answer) text() string            { return next[string](a) }
func (a *answer) duration() time.Duration { return time.Duration(a.int64()) * time.Microsecond }

// skip passes over n values.
func (a *answer) skip(n int) *answer {
	a.values = a.values[min(n, len(a.values)):]
	return a
}

// key reads the first key in a text.
func (a *answer) key() (k dedup.Key) {
	copy(k[:], a.text())
	return k
}

func (a *answer) bytes() []byte {
	if s := a.text(); s != "" {
		return []byte(s)
	}
	return nil
}

func (a *answer) time() time.Time {
	if micros := a.int64(); micros != 0 {
		return time.UnixMicro(micros)
	}
	return time.Time{}
}

// host reads what pushHost in lib/hosts.lua wrote.
func (a *answer) host() store.HostLoad {
	return store.HostLoad{
		Name: a.text(), Pending: a.int64(), Leased: a.int64(),
		Host: store.Host{
			Pace:    store.Pace{Slots: a.int(), Gap: a.duration(), Memo: a.bytes()},
			Version: a.int64(), PausedUntil: a.time(), Recent: a.int(),
		},
	}
}
