package sinks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crawlrun/internal/dedup"
)

// file is an open JSON Lines, CSV or TSV sink.
type file struct {
	sink    *sink
	opts    Options
	path    string
	encoder *encoder
	lock    *fileLock
	state   *checkpoint
	// out is nil until the run has begun the file.
	out *os.File
	// claimed says that the lock names this crawl; failed, that state must be read again.
	claimed, failed bool
	buf             []byte
}

func newFile(s *sink, opts Options) (*file, error) {
	path, err := s.file.render(s.dir, opts.Run)
	if err != nil {
		return nil, err
	}
	f := &file{sink: s, opts: opts, path: path}
	format, err := s.formatFor(path)
	if err != nil {
		return nil, f.explain(err)
	}
	f.encoder = newEncoder(s, format)
	// The lock and NAME.prev belong beside the file, not beside a link to it.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		f.path = target
	}
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return nil, f.explain(errors.New("it is a folder, pipe or device; name a plain file, or use standard output"))
	}
	return f, nil
}

func (f *file) explain(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*os.PathError); ok && e.Path == f.path { //nolint:errorlint // only a bare one just repeats the path
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

func (f *file) appends() bool {
	if f.sink.append != nil {
		return *f.sink.append
	}
	return f.opts.BuildsOn
}

func openFile(s *sink, opts Options) (writer, error) {
	f, err := newFile(s, opts)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return nil, f.explain(err)
	}
	if f.lock, err = lockFile(f.path); err != nil {
		return nil, f.explain(err)
	}
	if err = checkOwner(f.path, opts.Name); err == nil {
		err = f.load()
	}
	if err != nil {
		return nil, errors.Join(f.explain(err), f.close())
	}
	return f, nil
}

func (f *file) write(_ context.Context, entries []Entry) ([]Rejection, error) {
	if err := f.mend(); err != nil {
		return nil, err
	}
	if fresh := f.state.fresh(f.sink, entries); len(fresh) > 0 {
		return nil, f.store(fresh)
	}
	return nil, nil
}

// mend treats a failed write as a crash.
func (f *file) mend() error {
	if !f.failed {
		return nil
	}
	_ = f.closeFiles() // their fault has been reported
	err := f.load()
	f.failed = err != nil
	return f.explain(err)
}

// store appends entries, after the header or newline that the file may need.
func (f *file) store(entries []Entry) (err error) {
	defer func() { f.failed, err = err != nil, f.explain(err) }()
	if !f.claimed {
		if err := f.lock.setOwner(f.opts.Name); err != nil {
			return err
		}
		f.claimed = true
	}
	if f.out == nil {
		if err := f.begin(); err != nil {
			return err
		}
	}
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	if f.buf, err = f.appendOpening(f.buf[:0]); err != nil {
		return err
	}
	for _, e := range entries {
		f.buf = f.encoder.appendEntry(f.buf, e)
	}
	return f.put(f.buf, groupOf(entries).ids)
}

// begin moves the old file aside, unless the run appends. It can be repeated
// after a crash, because an empty file is never moved.
func (f *file) begin() error {
	if info, err := os.Stat(f.path); err == nil && info.Size() > 0 && !f.appends() {
		if err := os.Rename(f.path, f.path+".prev"); err != nil {
			return err
		}
	}
	size, err := f.openOut(os.O_CREATE)
	if err != nil {
		return err
	}
	if size > 0 {
		if err := f.encoder.adopt(f.out, appendRemedy); err != nil {
			return err
		}
	}
	if err := syncFolder(f.path); err != nil {
		return err
	}
	f.state.at = &extent{Start: size, End: size}
	return f.state.rewrite()
}

func (f *file) openOut(flag int) (size int64, err error) {
	if f.out, err = os.OpenFile(f.path, os.O_RDWR|flag, 0o666); err != nil {
		return 0, err
	}
	info, err := f.out.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *file) appendOpening(b []byte) ([]byte, error) {
	at := f.state.at
	if at.End == 0 {
		return f.encoder.appendHeader(b), nil
	}
	if at.End == at.Start {
		var last [1]byte
		if _, err := f.out.ReadAt(last[:], at.End-1); err != nil {
			return b, err
		}
		if last[0] != '\n' {
			b = append(b, f.encoder.newline...)
		}
	}
	return b, nil
}

func (f *file) put(data []byte, ids []dedup.Key) error {
	if len(data) == 0 {
		return nil
	}
	end := f.state.at.End
	if err := f.state.announce(data, ids); err != nil {
		return err
	}
	_, err := f.out.WriteAt(data, end)
	if err == nil {
		err = f.out.Sync()
	}
	if err != nil {
		_ = f.out.Truncate(end) // if this fails too, the resume cuts the torn row
		return err
	}
	return f.state.complete()
}

func (f *file) acked() { f.state.acked() }

func (f *file) finish() error {
	if err := f.mend(); err != nil {
		return err
	}
	if err := f.store(nil); err != nil {
		return err
	}
	f.claimed = false
	return f.explain(f.lock.setOwner(""))
}

func (f *file) closeFiles() (err error) {
	if f.state != nil {
		err = f.state.close()
	}
	if f.out != nil {
		err, f.out = errors.Join(err, f.out.Close()), nil
	}
	return err
}

func (f *file) close() error { return f.explain(errors.Join(f.closeFiles(), f.lock.release())) }
