package sinks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crawlrun/internal/dedup"
	"crawlrun/internal/s3"
)

// An Uploader is a Sink whose output reaches its place only once the run has passed.
type Uploader interface {
	// URL names that place.
	URL() string
	// Upload follows Finish. It may be repeated.
	Upload(ctx context.Context) error
}

// Object is a file in S3. It is written in the state folder, as a File, and uploaded from there.
type Object struct {
	Route
	s3.Object
	Format Format
	// Append is as for a File. It lets the runs of one batch share an object.
	Append *bool
}

// uploadedMark lies beside a local copy that has no row which the object lacks.
const uploadedMark = ".uploaded"

// local gives the local copy, which has a folder to itself among those of the sink's other objects.
func (d Object) local(opts Options) File {
	id := dedup.Of([]byte(d.String()))
	path := filepath.Join(statePath(d.Name, opts)+".s3", fmt.Sprintf("%x", id[:8]), filepath.Base(d.Object.Key))
	return File{Route: d.Route, Path: path, Format: d.Format, Append: d.Append}
}

func (d Object) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", d.Object, err)
}

// Check implements Destination.
func (d Object) Check(ctx context.Context, opts Options) error {
	if _, err := d.Exists(ctx); err != nil {
		return d.wrap(err)
	}
	return d.local(opts).Check(ctx, opts)
}

// Open checks the bucket, unless the run has rows already: it can then go on while S3 is down.
func (d Object) Open(ctx context.Context, opts Options) (Sink, error) {
	local := d.local(opts)
	o := &objectSink{Object: d, path: local.Path, opts: opts}
	if !opts.Stored {
		there, err := d.Exists(ctx)
		if err == nil && there && local.appends(opts) && !exists(local.Path) {
			err = errors.New("this run must add to it, but the state folder has no copy of it; run on the machine that wrote it, or move the object away")
		}
		if err != nil {
			return nil, d.wrap(err)
		}
	}
	var err error
	if o.Sink, err = local.Open(ctx, opts); err != nil {
		return nil, err
	}
	if err := o.removeOthers(); err != nil {
		return nil, errors.Join(d.wrap(err), o.Close())
	}
	return o, nil
}

type objectSink struct {
	Sink
	Object
	path string
	opts Options
	// finished says that the local copy is this run's whole output, and unmarked that it has no uploadedMark.
	finished, unmarked bool
}

// removeOthers removes the local copies of earlier runs' objects, but for rows that are nowhere else and will not come again.
func (o *objectSink) removeOthers() error {
	own := filepath.Dir(o.path)
	folders, err := os.ReadDir(filepath.Dir(own))
	for _, folder := range folders {
		dir := filepath.Join(filepath.Dir(own), folder.Name())
		if dir == own {
			continue
		}
		if files, _ := os.ReadDir(dir); len(files) > 0 && o.opts.Append && !exists(filepath.Join(dir, uploadedMark)) {
			o.opts.log().Warn("an earlier run's rows were never uploaded, and will not be fetched again; upload them yourself, or delete the folder", "folder", dir)
			continue
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

func (o *objectSink) mark() string { return filepath.Join(filepath.Dir(o.path), uploadedMark) }

func (o *objectSink) Write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	if !o.unmarked {
		if err := ignoreMissing(os.Remove(o.mark())); err != nil {
			return nil, o.wrap(err)
		}
	}
	o.finished, o.unmarked = false, true
	return o.Sink.Write(ctx, entries)
}

func (o *objectSink) Finish(ctx context.Context, isGood bool) error {
	err := o.Sink.Finish(ctx, isGood)
	o.finished = err == nil
	return err
}

func (o *objectSink) URL() string { return o.String() }

// Upload leaves the object alone if the run had no output to finish, unless it took over rows that are owed.
func (o *objectSink) Upload(ctx context.Context) error {
	if !o.finished {
		if !o.local(o.opts).appends(o.opts) || exists(o.mark()) || !exists(o.path) && !exists(statePath(o.Name, o.opts)+spoolSuffix) {
			return nil
		}
		if err := o.Finish(ctx, true); err != nil {
			return err
		}
	}
	if err := o.Object.Upload(ctx, o.path); err != nil {
		return fmt.Errorf("cannot upload %s, and the next `crawlrun run` will try again without fetching any page: %w", o.Object, err)
	}
	o.opts.log().Info("uploaded", "file", o.String())
	o.unmarked = false
	return o.wrap(errors.Join(os.WriteFile(o.mark(), nil, 0o666), ignoreMissing(os.Remove(o.path+prevSuffix))))
}
