package sinks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ownerOffset is where the crawl's name starts. On Windows, others cannot read the locked byte 0.
const ownerOffset = 1

// fileLock is a hidden file beside an output file. It is locked while a process
// writes the output, and names the crawl until that has finished its run, so
// that other specs leave the output alone whatever their state folder.
type fileLock struct {
	flock *flock.Flock
	file  *os.File
}

func lockPath(output string) string {
	return filepath.Join(filepath.Dir(output), "."+filepath.Base(output)+".lock")
}

func lockFile(output string) (*fileLock, error) {
	path := lockPath(output)
	for {
		l := &fileLock{flock: flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
		if ok, err := l.flock.TryLock(); err != nil {
			return nil, err
		} else if !ok {
			return nil, fmt.Errorf("%w; wait for that to end, or choose another file", ErrLocked)
		}
		var err error
		if l.file, err = os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o666); err != nil {
			return nil, errors.Join(err, l.flock.Close())
		}
		// The last holder may have removed the file between our opening and locking it.
		same, err := l.isCurrent()
		if same {
			return l, nil
		}
		if err := errors.Join(err, l.file.Close(), l.flock.Close()); err != nil {
			return nil, err
		}
	}
}

func (l *fileLock) isCurrent() (bool, error) {
	locked, err := l.flock.Stat()
	if err != nil {
		return false, err
	}
	current, err := l.file.Stat()
	return err == nil && os.SameFile(locked, current), err
}

// setOwner names the crawl with an unfinished run in the output, or none.
func (l *fileLock) setOwner(name string) error {
	if err := l.file.Truncate(0); err != nil || name == "" {
		return err
	}
	_, err := l.file.WriteAt([]byte(name), ownerOffset)
	return err
}

func (l *fileLock) hasOwner() bool {
	info, err := l.file.Stat()
	return err == nil && info.Size() > 0
}

func (l *fileLock) release() error {
	info, err := l.file.Stat()
	err = errors.Join(err, l.file.Close())
	if err == nil && info.Size() == 0 {
		_ = os.Remove(l.flock.Path()) // an empty lock file that stays does no harm
	}
	return errors.Join(err, l.flock.Close())
}

// acquire locks the file, unless it holds another crawl's unfinished run.
func (f *fileSink) acquire() (err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	if f.lock, err = lockFile(f.path); err != nil {
		return err
	}
	if err := checkOwner(f.path, f.opts); err != nil {
		return errors.Join(err, f.lock.release())
	}
	return nil
}

// own says in the lock that the file holds this crawl's unfinished run, and disown that it holds none.
func (f *fileSink) own() (err error) {
	if !f.owned && !f.opts.Trial {
		err = f.lock.setOwner(f.opts.Name)
		f.owned = err == nil
	}
	return err
}

func (f *fileSink) disown() error {
	f.owned = false
	return f.lock.setOwner("")
}

// checkOwner refuses an output that holds another crawl's unfinished run or, for a trial, any.
func checkOwner(output string, opts Options) error {
	file, err := os.Open(lockPath(output))
	if err != nil {
		return ignoreMissing(err)
	}
	defer file.Close()
	owner, err := io.ReadAll(io.NewSectionReader(file, ownerOffset, 1<<16))
	if err != nil || len(owner) == 0 || string(owner) == opts.Name && !opts.Trial {
		return err
	}
	if _, err := os.Stat(output); err != nil {
		return ignoreMissing(err)
	}
	return fmt.Errorf("it holds an unfinished run of the spec %q; finish that run, choose another file, or move this one away", owner)
}

func ignoreMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
