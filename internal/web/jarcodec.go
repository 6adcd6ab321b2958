package web

import (
	"encoding/binary"
	"time"

	"crawlrun/internal/value"
)

const (
	flagHostOnly = 1 << iota
	flagSecure
)

// Append adds the jar's binary form to b. The record that holds it carries the version.
func (j Jar) Append(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(j)))
	for _, c := range j {
		for _, s := range [...]string{c.Name, c.Value, c.Domain, c.Path} {
			b = append(binary.AppendUvarint(b, uint64(len(s))), s...)
		}
		var flags, expires uint64
		if c.HostOnly {
			flags |= flagHostOnly
		}
		if c.Secure {
			flags |= flagSecure
		}
		if !c.Expires.IsZero() {
			expires = uint64(max(c.Expires.Unix(), 1))
		}
		b = binary.AppendUvarint(b, expires<<2|flags)
	}
	return b
}

// ReadJar reads what Append wrote, and returns the bytes after it.
func ReadJar(b []byte) (Jar, []byte, error) {
	r := value.Reader{Rest: b}
	var jar Jar
	for range r.Count() {
		c := Cookie{Name: r.Take(r.Count()), Value: r.Take(r.Count()), Domain: r.Take(r.Count()), Path: r.Take(r.Count())}
		packed, n := binary.Uvarint(r.Rest)
		if n <= 0 {
			return nil, nil, value.ErrDamaged
		}
		r.Rest = r.Rest[n:]
		c.HostOnly, c.Secure = packed&flagHostOnly != 0, packed&flagSecure != 0
		if expires := packed >> 2; expires != 0 {
			c.Expires = time.Unix(int64(expires), 0)
		}
		jar = append(jar, c)
	}
	return jar, r.Rest, r.Err
}
