package fetch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"crawlrun/internal/web"
)

const (
	partPattern = ".crawlrun-*.part"
	// partMaxAge is the age at which an unchanged spool file is taken to be left by a killed run.
	partMaxAge = time.Hour
)

// spool streams a body to a temporary file in dir.
func (c *Client) spool(dir string, resp *web.Response, body io.Reader) error {
	if _, seen := c.spoolDirs.LoadOrStore(dir, true); !seen {
		removeStaleParts(dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return diskError(err)
	}
	f, err := os.CreateTemp(dir, partPattern)
	if err != nil {
		return diskError(err)
	}
	resp.Spooled = f.Name()
	n, err := io.Copy(f, io.LimitReader(body, c.maxBody+1))
	err = cmp.Or(err, f.Close())
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		err = diskError(err)
	} else if n > c.maxBody {
		err = tooLarge(web.Host(resp.URL), c.maxBody)
	}
	if err != nil {
		dropSpool(resp)
	}
	return err
}

// spoolFromMemory spools a body that is already in memory, if the request asks for a file.
func (c *Client) spoolFromMemory(req *web.Request, resp *web.Response) (*web.Response, error) {
	if req.SpoolDir != "" && isSuccess(resp.Status) {
		if err := c.spool(req.SpoolDir, resp, bytes.NewReader(resp.Body)); err != nil {
			return nil, err
		}
	}
	return resp, nil
}

func removeStaleParts(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), partPattern) // the pattern is well formed
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > partMaxAge {
			os.Remove(path)
		}
	}
}

func dropSpool(resp *web.Response) {
	if resp.Spooled != "" {
		os.Remove(resp.Spooled)
		resp.Spooled = ""
	}
}

// ReadSpooled reads a spooled body of at most limit bytes into resp.Body. Of a binary file it reads
// only the first bytes, which are enough for IsBinary.
func ReadSpooled(resp *web.Response, limit int64) error {
	if resp.Spooled == "" || resp.Body != nil {
		return nil
	}
	f, err := os.Open(resp.Spooled)
	if err != nil {
		return diskError(err)
	}
	defer f.Close()
	head := make([]byte, web.SniffSize)
	n, _ := f.ReadAt(head, 0) // a file may be shorter, and any other fault comes up again below
	if start := (web.Response{Header: resp.Header, Body: head[:n]}); start.IsBinary() {
		resp.Body = start.Body
		return nil
	}
	body, err := readUpTo(f, maxEstimate, limit)
	if err != nil {
		return diskError(err)
	}
	if int64(len(body)) > limit {
		return tooLarge(web.Host(resp.URL), limit)
	}
	resp.Body = body
	return nil
}

// diskError is fatal unless the fault lies in one file's name.
func diskError(err error) *Error {
	for _, errno := range []syscall.Errno{syscall.ENAMETOOLONG, syscall.EISDIR, syscall.ENOTDIR, syscall.EEXIST, syscall.EINVAL, syscall.EILSEQ} {
		if errors.Is(err, errno) {
			return fail(Refused, "bad file name", "cannot save the file: %w", err)
		}
	}
	return fail(Fatal, "cannot write", "cannot save the file: %w", err)
}
