package sinks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Check implements Destination.
func (d File) Check(_ context.Context, opts Options) error {
	f, err := d.newSink(opts)
	if err != nil {
		return err
	}
	if err := checkOwner(f.path, opts); err != nil {
		return f.wrap(err)
	}
	if err := checkWritable(filepath.Dir(f.path)); err != nil {
		return f.wrap(err)
	}
	if !d.Format.CanAppend() {
		return nil
	}
	return f.wrap(f.checkAppend())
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
func (f *fileSink) checkAppend() error {
	if !f.appends {
		return nil
	}
	old, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return ignoreMissing(err)
	}
	defer old.Close()
	if info, err := old.Stat(); err != nil || info.Size() == 0 {
		return err
	}
	// A header that a crash tore is no error: Open truncates it.
	if last, err := readCheckpoint(f.encoder.route.Name, f.opts); err != nil || last.pending != nil && last.at.End == 0 {
		return err
	}
	return newEncoder(f.encoder.route, f.encoder.layout).readHeader(old, appendRemedy)
}
