package fetch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/web"
)

// Keep saves the response's body at path, atomically and durably. It refuses to replace a file with
// different content that was written after since, because another page of the run saved that. A zero
// since replaces any file.
func (c *Client) Keep(resp *web.Response, path string, since time.Time) error {
	dir := filepath.Dir(path)
	if resp.Spooled == "" {
		if err := c.spool(dir, resp, bytes.NewReader(resp.Body)); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(resp.Spooled, os.O_WRONLY, 0)
	if err != nil {
		return diskError(err)
	}
	_ = f.Chmod(0o644) // some file systems have no modes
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
