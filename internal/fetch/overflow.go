package fetch

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"crawlrun/internal/memory"
)

// errNoRoom says that a body has outgrown its share of the memory, and that no more is free.
var errNoRoom = errors.New("no room for the body")

// readWithin is readUpTo for a body that may have to wait for room. It waits on disk, and only once all of it
// has come. So the wait cannot outlast the request's timeout, or the server's.
func readWithin(share *memory.Share, r io.Reader, expect, limit int64) ([]byte, error) {
	head, err := readUpTo(share, r, min(expect, maxAnnounced), limit)
	if !errors.Is(err, errNoRoom) {
		return head, err
	}
	f, err := os.CreateTemp("", "crawlrun-body-*")
	if err != nil {
		return nil, cannotOverflow(err)
	}
	// Where an open file can be removed, not even kill -9 leaves it behind.
	if os.Remove(f.Name()) != nil {
		defer os.Remove(f.Name())
	}
	defer f.Close()

	size, err := bytes.NewReader(head).WriteTo(f)
	putBuffer(head)
	share.Release()
	if err == nil {
		var rest int64
		rest, err = io.Copy(f, io.LimitReader(r, limit+1-size))
		size += rest
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == f.Name() {
		return nil, cannotOverflow(err)
	} else if err != nil {
		return nil, err
	}
	return readFile(share, f, size, limit)
}

// readFile waits for room for a file of size bytes, and reads it. It gives errOverLimit if that is more than limit.
func readFile(share *memory.Share, f *os.File, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, errOverLimit
	}
	if err := share.Await(size); err != nil {
		return nil, err
	}
	body := getBuffer(int(size))[:size]
	_, err := f.ReadAt(body, 0)
	return body, err
}

func cannotOverflow(err error) *Error {
	return fail(Fatal, "cannot write", "a large page cannot wait for memory in a temporary file: %w; set TMPDIR to a folder with room, or raise GOMEMLIMIT", err)
}
