package sinks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"crawlrun/internal/atomicfile"
)

// File is a file on this machine.
type File struct {
	Route
	Path   string
	Format Format
	// Append adds to the last run's file instead of moving it to NAME.prev. Nil means Options.Append.
	Append *bool
}

type fileSink struct {
	path    string
	appends bool
	opts    Options
	encoder *encoder
	lock    *fileLock
	state   *checkpoint
	// out is nil until the run has begun the file.
	out *os.File
	// owned says that the lock names this crawl.
	owned bool
	// failed says that a write failed, so the checkpoint must be read again.
	failed bool
	buf    []byte
}

func (d File) appends(opts Options) bool { return *cmp.Or(d.Append, new(opts.Append && !opts.Trial)) }

func (d File) newSink(opts Options) (*fileSink, error) {
	f := &fileSink{path: d.Path, appends: d.appends(opts), opts: opts, encoder: newEncoder(d.Route, d.Format.layout)}
	// The lock and NAME.prev belong beside the file, not beside a link to it.
	if target, err := filepath.EvalSymlinks(d.Path); err == nil {
		f.path = target
	}
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return nil, f.wrap(errors.New("it is a folder, pipe or device; name a plain file, or use standard output"))
	}
	return f, nil
}

// wrap names the file in an error.
func (f *fileSink) wrap(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*os.PathError); ok && e.Path == f.path { //nolint:errorlint // only a bare one just repeats the path
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

// Open locks the file, and repairs what a crash left in it.
func (d File) Open(ctx context.Context, opts Options) (Sink, error) {
	if !d.Format.CanAppend() {
		return d.openConverted(ctx, opts)
	}
	return d.openPlain(ctx, opts)
}

func (d File) openPlain(ctx context.Context, opts Options) (*fileSink, error) {
	f, err := d.newSink(opts)
	if err != nil {
		return nil, err
	}
	if err := f.acquire(); err != nil {
		return nil, f.wrap(err)
	}
	if err := f.load(ctx); err != nil {
		return nil, errors.Join(f.wrap(err), f.Close())
	}
	return f, nil
}

func (f *fileSink) Write(ctx context.Context, entries []Entry) ([]Rejection, error) {
	err := f.reloadIfFailed(ctx)
	if err == nil {
		if entries = f.state.unwritten(f.encoder.route, entries); len(entries) > 0 {
			err = f.store(entries)
		}
	}
	f.failed = err != nil
	return nil, f.wrap(err)
}

func (f *fileSink) Acked() { f.state.Acked() }

// Finish leaves an empty file, or a header, if the run had no items.
func (f *fileSink) Finish(ctx context.Context, isGood bool) error {
	err := f.reloadIfFailed(ctx)
	if err == nil {
		err = f.store(nil)
	}
	if err == nil {
		err = f.takeOutReplaced(ctx)
	}
	if err == nil {
		v := bad
		if isGood && !f.opts.Trial {
			v = good
		}
		err = f.state.finish(v)
	}
	if f.failed = err != nil; !f.failed {
		err = f.disown()
	}
	return f.wrap(err)
}

func (f *fileSink) Close() error { return f.wrap(errors.Join(f.closeFiles(), f.lock.release())) }

func (f *fileSink) closeFiles() error {
	err := f.state.close()
	if f.out != nil {
		err, f.out = errors.Join(err, f.out.Close()), nil
	}
	return err
}

// reloadIfFailed recovers from a failed write as from a crash.
func (f *fileSink) reloadIfFailed(ctx context.Context) error {
	if !f.failed {
		return nil
	}
	_ = f.closeFiles() // the failure has been reported
	return f.load(ctx)
}

// store appends entries: it logs the write, makes it, syncs, and commits the log.
func (f *fileSink) store(entries []Entry) (err error) {
	if err := f.own(); err != nil {
		return err
	}
	if f.out == nil {
		if err := f.begin(); err != nil {
			return err
		}
	}
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	if f.buf, err = f.appendPrefix(f.buf[:0]); err != nil {
		return err
	}
	end := f.state.at.End
	var rows *loggedWrite
	if (f.logsRows() || f.opts.Redone != nil) && len(entries) > 0 {
		rows = &loggedWrite{Start: end + int64(len(f.buf)), Batch: f.opts.Run.BatchID, First: entries[0].ID[:]}
	}
	if f.buf = f.encoder.appendEntries(f.buf, entries, rows); len(f.buf) == 0 {
		return nil
	}
	if rows != nil {
		if err := f.state.rows().append(*rows); err != nil {
			return err
		}
	}
	if err := f.state.prepare(f.buf, groupOf(entries)); err != nil {
		return err
	}
	if _, err = f.out.WriteAt(f.buf, end); err == nil {
		err = f.out.Sync()
	}
	if err != nil {
		_ = f.out.Truncate(end) // if this fails too, the resume truncates the torn row
		return err
	}
	return f.state.commit()
}

// logsRows reports whether a run that abandoned this one would take rows out of the file.
func (f *fileSink) logsRows() bool { return f.appends && f.opts.Redo != nil }

// begin replaces the old file, unless the run appends. It can be repeated after a crash.
func (f *fileSink) begin() error {
	if !f.appends {
		if err := f.replace(); err != nil {
			return err
		}
	}
	size, err := f.openOut(os.O_CREATE)
	if err == nil && size > 0 {
		err = f.encoder.readHeader(f.out, appendRemedy)
	}
	if err == nil {
		err = atomicfile.SyncDir(filepath.Dir(f.path))
	}
	if err != nil {
		return err
	}
	f.state.at = &extent{Start: size, End: size}
	return f.state.compact()
}

func (f *fileSink) openOut(flag int) (size int64, err error) {
	if f.out, err = os.OpenFile(f.path, os.O_RDWR|flag, 0o666); err != nil {
		return 0, err
	}
	return f.out.Seek(0, io.SeekEnd)
}

// appendPrefix adds the header of an empty file, or the last newline that an earlier writer left out.
func (f *fileSink) appendPrefix(b []byte) ([]byte, error) {
	at := f.state.at
	if at.End == 0 {
		return f.encoder.appendHeader(b), nil
	}
	if at.End == at.Start {
		var last [1]byte
		if _, err := f.out.ReadAt(last[:], at.End-1); err != nil || last[0] != '\n' {
			return append(b, f.encoder.newline...), err
		}
	}
	return b, nil
}
