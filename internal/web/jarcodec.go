package web

import (
	"encoding/binary"
	"errors"
	"time"
)

const (
	flagHostOnly = 1 << iota
	flagSecure
)

var errDamagedJar = errors.New("the stored cookies are damaged")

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
	count, n := binary.Uvarint(b)
	if n <= 0 {
		return nil, nil, errDamagedJar
	}
	b = b[n:]
	var jar Jar
	for range count {
		var c Cookie
		for _, s := range [...]*string{&c.Name, &c.Value, &c.Domain, &c.Path} {
			size, n := binary.Uvarint(b)
			if n <= 0 || size > uint64(len(b)-n) {
				return nil, nil, errDamagedJar
			}
			*s, b = string(b[n:n+int(size)]), b[n+int(size):]
		}
		packed, n := binary.Uvarint(b)
		if n <= 0 {
			return nil, nil, errDamagedJar
		}
		b = b[n:]
		c.HostOnly, c.Secure = packed&flagHostOnly != 0, packed&flagSecure != 0
		if expires := packed >> 2; expires != 0 {
			c.Expires = time.Unix(int64(expires), 0)
		}
		jar = append(jar, c)
	}
	return jar, b, nil
}
