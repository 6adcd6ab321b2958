package sinks

import (
	"errors"
	"io/fs"
	"os"
)

// These follow a file's name in the names of its older copies.
const (
	// prevSuffix is for the last good output.
	prevSuffix = ".prev"
	// keptSuffix is for a copy that would be deleted, if it were known that the other is better.
	keptSuffix = ".kept"
	// abandonedSuffix is for the rows that were taken out of an appended file.
	abandonedSuffix = ".abandoned"
)

// Copies lists a file, and the names that a File sink gives to older copies of it.
func Copies(path string) []string {
	return []string{path, path + prevSuffix, path + keptSuffix, path + abandonedSuffix}
}

// verdict is what a checkpoint knows of how its run ended. The words are stored.
type verdict string

const (
	unfinished verdict = ""
	// good is what Finish was told. It stays so if the run is reopened.
	good verdict = "good"
	bad  verdict = "bad"
	// unrecorded is that of format 1, which did not say.
	unrecorded verdict = "unrecorded"
)

// output is a whole file as a run left it.
type output struct {
	extent
	Verdict verdict `json:"verdict,omitempty"`
}

// left gives the file that the checkpoint's run, or else an earlier one, left. It is nil if that is not known.
func (c *checkpoint) left() *output {
	switch {
	case c.at == nil:
		return c.before
	case c.at.Start > 0 || c.verdict == unrecorded:
		return nil
	}
	return &output{*c.at, c.verdict}
}

// isAt reports whether the file at path is still this output, and no more.
func (o *output) isAt(path string) (bool, error) {
	if o == nil {
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, ignoreMissing(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() != o.End {
		return false, err
	}
	return o.matches(file)
}

// moveAside frees the file's name for a new run. Of the file and NAME.prev, one ends as NAME.prev:
// the file, unless the run that last wrote it was not good. The other is deleted if the record leaves
// no doubt, and is otherwise kept. It can be repeated after a crash, as an empty file is never moved.
func (f *fileSink) moveAside(last *output) error {
	if info, err := os.Stat(f.path); err != nil || info.Size() == 0 {
		return ignoreMissing(err)
	}
	prev := f.path + prevSuffix
	if _, err := os.Lstat(prev); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(f.path, prev)
	}
	certain, err := last.isAt(f.path)
	switch isBad := last != nil && last.Verdict != good; {
	case err != nil:
		return err
	case isBad && certain && !f.opts.Append: // a run that builds on the last would not fetch its rows again
		return os.Remove(f.path)
	case isBad:
		return f.keep(f.path)
	case !certain:
		if err := f.keep(prev); err != nil {
			return err
		}
	}
	return os.Rename(f.path, prev)
}

func (f *fileSink) keep(path string) error {
	f.opts.log().Warn("an older output may be the only good copy, so it is kept; delete it if you do not need it", "file", path, "as", f.path+keptSuffix)
	return os.Rename(path, f.path+keptSuffix)
}

// oldMode gives the permissions of the file or, as after a crash in mid-move, of NAME.prev.
// Its owner can always read and write the new file, since a resume must.
func (f *fileSink) oldMode() (mode fs.FileMode, ok bool) {
	for _, path := range []string{f.path, f.path + prevSuffix} {
		if info, err := os.Stat(path); err == nil {
			return info.Mode().Perm() | 0o600, true
		}
	}
	return 0o666, false
}

// replace moves the old file aside, and leaves an empty one with its mode.
func (f *fileSink) replace() error {
	mode, inherited := f.oldMode()
	if err := f.moveAside(f.state.before); err != nil {
		return err
	}
	file, err := create(f.path, 0, mode, inherited)
	if err != nil {
		return err
	}
	return file.Close()
}

// createLike creates an empty file that has the mode of the sink's own.
func (f *fileSink) createLike(path string) (*os.File, error) {
	mode, inherited := f.oldMode()
	return create(path, os.O_TRUNC, mode, inherited)
}

// create opens a file for writing. An inherited mode is kept whatever the umask.
func create(path string, flag int, mode fs.FileMode, inherited bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err == nil && inherited {
		_ = file.Chmod(mode) // some file systems have no modes
	}
	return file, err
}
