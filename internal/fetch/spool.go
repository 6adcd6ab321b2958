package fetch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/memory"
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
	if req.SpoolDir != "" && web.IsSuccess(resp.Status) {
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
func ReadSpooled(resp *web.Response, limit int64, share *memory.Share) error {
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
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil {
		resp.Body, err = readFile(share, f, size, limit)
	}
	if errors.Is(err, errOverLimit) {
		return tooLarge(web.Host(resp.URL), limit)
	} else if err != nil {
		return diskError(err)
	}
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

// Keep saves the response's body at path, atomically and durably. It refuses to replace a file with
// different content that was written after since, because another page of the run saved that. A zero
// since replaces any file. A body that cannot be what the name says is a Broken error, and is not saved.
func (c *Client) Keep(resp *web.Response, path string, since time.Time) error {
	dir := filepath.Dir(path)
	if resp.Spooled == "" {
		if err := c.spool(dir, resp, bytes.NewReader(resp.Body)); err != nil {
			return err
		}
	}
	if err := checkSavable(resp, path); err != nil {
		return err
	}
	f, err := os.OpenFile(resp.Spooled, os.O_WRONLY, 0)
	if err != nil {
		return diskError(err)
	}
	mode := fs.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	_ = f.Chmod(mode) // some file systems have no modes
	if err := errors.Join(f.Sync(), f.Close(), os.MkdirAll(dir, 0o755)); err != nil {
		return diskError(err)
	}
	if err := c.rename(resp.Spooled, path, since); err != nil {
		return err
	}
	resp.Spooled = ""
	_ = atomicfile.SyncDir(dir) // not every file system can sync a folder
	return nil
}

func (c *Client) rename(part, path string, since time.Time) error {
	c.renaming.Lock()
	defer c.renaming.Unlock()
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() && !since.IsZero() && old.ModTime().After(since) {
		was, err1 := digest(path)
		is, err2 := digest(part)
		if err := errors.Join(err1, err2); err != nil {
			return diskError(err)
		}
		if !bytes.Equal(was, is) {
			return fail(Refused, "name taken", "%s already holds another page of this run; give `save` a path that differs for each page, as with ${{ md5(url) }}", path)
		}
	}
	if err := os.Rename(part, path); err != nil {
		return diskError(err)
	}
	return nil
}

func digest(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hash.Sum(nil), err
}
