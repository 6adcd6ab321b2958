package sinks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func checkFile(s *sink, opts Options) error {
	if opts.Run.ID == "" && s.file.readsRun() {
		return nil
	}
	f, err := newFile(s, opts)
	if err != nil {
		return err
	}
	if err := checkOwner(f.path, opts.Name); err != nil {
		return f.explain(err)
	}
	if err := checkWritable(filepath.Dir(f.path)); err != nil {
		return f.explain(err)
	}
	return f.explain(f.checkAppend())
}

// checkWritable tries the nearest folder that exists.
func checkWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".crawlrun")
	if errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir) {
		return checkWritable(filepath.Dir(dir))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// checkAppend checks the header of a file that a new run will add to.
func (f *file) checkAppend() error {
	if !f.appends() {
		return nil
	}
	old, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return ignoreMissing(err)
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	// A header that a crash tore is cut by Open, not judged here.
	if last, err := readCheckpoint(f.sink, f.opts); err != nil || last.pending != nil && last.at.End == 0 {
		return err
	}
	return newEncoder(f.sink, f.encoder.format).adopt(old, appendRemedy)
}
