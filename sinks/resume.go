package sinks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
)

// changedError says how a file differs from what its run left.
type changedError string

const (
	errDeleted changedError = "deleted or moved"
	errShorter changedError = "cut short or replaced"
	errEdited  changedError = "edited or replaced"
	errLonger  changedError = "added to or replaced"
)

func (e changedError) Error() string {
	return fmt.Sprintf("it was %s after this run wrote to it; put the run's own file back, or start over with --fresh", string(e))
}

// load reads the checkpoint, and resumes its run or starts a new one.
func (f *fileSink) load(ctx context.Context) error {
	state, err := readCheckpoint(f.encoder.route.Name, f.opts)
	if err != nil {
		return err
	}
	f.state = state
	switch {
	case state.run == f.opts.Run.ID && state.at != nil:
		if err = f.restore(); err == nil && state.at.End > 0 {
			err = f.encoder.readHeader(f.out, resumeRemedy)
		}
	case state.run != f.opts.Run.ID && f.opts.Stored:
		return fmt.Errorf("this run has stored items already, and %s has no checkpoint of them for this file; "+
			"resume on the machine and with the state folder and sinks that it began with, or start over with --fresh", f.opts.StateDir)
	default:
		err = f.startRun(ctx)
	}
	if err != nil {
		return err
	}
	return f.state.compact()
}

// startRun first clears up after an abandoned run: it truncates a torn row, and takes
// out of an appended file what this run will write again.
func (f *fileSink) startRun(ctx context.Context) error {
	torn := f.state.pending != nil || f.state.shrunk != nil
	if redoes := f.logsRows() && f.state.at != nil && (torn || f.state.at.End > f.state.settled) && exists(f.state.rows().path); redoes || torn {
		err := f.restore()
		if err == nil && redoes {
			err = f.takeOutRedone(ctx)
		} else if changed, ok := errors.AsType[changedError](err); ok {
			if err = nil; redoes && changed != errDeleted {
				f.opts.log().Warn("the file was "+string(changed)+" after the unfinished run wrote to it, so that run's rows stay, and may be written again", "file", f.path)
			}
		}
		if err := errors.Join(err, f.closeFiles()); err != nil {
			return err
		}
	}
	if err := f.state.rows().remove(); err != nil {
		return err
	}
	before := f.state.left()
	if before == nil && f.lock.hasOwner() {
		// No checkpoint vouches for the bytes, but the lock says that their run never finished.
		before = &output{Verdict: bad}
	}
	f.state = &checkpoint{path: f.state.path, run: f.opts.Run.ID, before: before}
	if err := f.state.compact(); err != nil {
		return err
	}
	return f.checkAppend()
}

// restore opens the file, checks that it is the checkpoint's, and resolves a pending write or rename.
func (f *fileSink) restore() error {
	size, err := f.openOut(0)
	if errors.Is(err, os.ErrNotExist) {
		return errDeleted
	} else if err != nil {
		return err
	}
	if err := f.resolveShrunk(size); err != nil {
		return err
	}
	at := *f.state.at
	if size < at.End {
		return errShorter
	}
	if same, err := at.matches(f.out); err != nil {
		return err
	} else if !same {
		return errEdited
	}
	switch {
	case size == at.End:
		f.state.pending = nil
		return nil
	case f.state.pending == nil || size > f.state.pending.Next.End:
		return errLonger
	}
	return f.resolvePending(size)
}

// resolvePending commits the pending write if it is whole, and truncates it if it is torn.
func (f *fileSink) resolvePending(size int64) error {
	pending, end := f.state.pending, f.state.at.End
	whole, err := pending.Next.matches(f.out)
	if err != nil {
		return err
	}
	if whole {
		f.state.apply(logRecord{At: pending.Next})
		return f.out.Sync()
	}
	head := make([]byte, min(int64(len(pending.Head)), size-end))
	if _, err := f.out.ReadAt(head, end); err != nil {
		return err
	}
	// After a power cut, blocks that never reached the disk read as zeros.
	if !bytes.HasPrefix(pending.Head, bytes.TrimRight(head, "\x00")) {
		return errLonger
	}
	f.state.pending = nil
	return errors.Join(f.out.Truncate(end), f.out.Sync())
}

// checkUnchanged detects a file that was deleted, replaced or resized since the last write.
func (f *fileSink) checkUnchanged() error {
	named, err := os.Stat(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return errDeleted
	} else if err != nil {
		return err
	}
	switch open, err := f.out.Stat(); {
	case err != nil:
		return err
	case !os.SameFile(named, open):
		return errEdited
	case open.Size() < f.state.at.End:
		return errShorter
	case open.Size() > f.state.at.End:
		return errLonger
	}
	return nil
}
