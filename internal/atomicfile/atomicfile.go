// Package atomicfile replaces a file by writing a temporary one beside it and
// renaming that, so a reader finds the old content or the new, never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Options says how a file is written.
type Options struct {
	// Mode is the file's permissions, before the umask.
	Mode fs.FileMode
	// Sync makes the new file survive a power cut.
	Sync bool
	// Concurrent allows several writers of one name, by giving each a temporary
	// file .crawlrun-*.part of its own. Otherwise it is NAME.part, so that the
	// next write reuses one that a crash left.
	Concurrent bool
}

// Write replaces the file name inside dir, which must exist, and creates the
// folders in name. Neither ".." nor a symbolic link leads it out of dir.
func Write(dir, name string, data []byte, opts Options) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	part := name + ".part"
	if opts.Concurrent {
		part = filepath.Join(filepath.Dir(name), ".crawlrun-"+rand.Text()+".part")
	}
	file, err := root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, opts.Mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && opts.Sync {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(part, name)
	}
	if err != nil {
		_ = root.Remove(part) // the first error says more
	} else if opts.Sync {
		err = SyncDir(filepath.Join(dir, filepath.Dir(name)))
	}
	return err
}

// SyncDir makes the names in a folder survive a power cut. Windows has no such call.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
