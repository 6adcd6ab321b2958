package sinks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crawlrun/internal/atomicfile"
)

const conversionFormat = 1

// conversionRecord is what the state folder knows of a converted file.
type conversionRecord struct {
	// Format is also that of the spool.
	Format int    `json:"format"`
	Run    string `json:"run"`
	// Path is relative to the state folder if it can be, so that a project can be moved.
	Path string `json:"path"`
	// Last is the file as crawlrun last left it, if that is known.
	Last *output `json:"last,omitempty"`
	// From is the spool as it was when Last was made. It is nil if Last was made from another spool.
	From *extent `json:"from,omitempty"`
	// Next is a file that is about to be renamed into place.
	Next *extent `json:"next,omitempty"`
}

func (c *convertedSink) readRecord() error {
	path := c.stateFile(".converted")
	data, err := os.ReadFile(path)
	if c.record = (conversionRecord{}); err != nil {
		return ignoreMissing(err)
	}
	if err := json.Unmarshal(data, &c.record); err != nil {
		return fmt.Errorf("%s is damaged: %w; delete it, and start over with --fresh", path, err)
	}
	if c.record.Format > conversionFormat {
		return fmt.Errorf("%s was written by a newer crawlrun; use that version", path)
	}
	return nil
}

func (c *convertedSink) saveRecord() error {
	data, err := json.Marshal(c.record)
	if err != nil {
		return err
	}
	dir, name := filepath.Split(c.stateFile(".converted"))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.Write(dir, name, data, atomicfile.Options{Mode: 0o666, Sync: true})
}

// recordedPath gives the file's path as a conversionRecord holds it.
func (c *convertedSink) recordedPath() string {
	dir, _ := filepath.Abs(c.target.opts.StateDir) // Rel fails if this has
	if path, err := filepath.Rel(dir, c.Path); err == nil {
		return path
	}
	return c.Path
}

// addsToSpool reports whether a new run keeps the rows that the spool has.
func (c *convertedSink) addsToSpool() bool {
	if !c.target.appends || c.record.Path != c.recordedPath() || !exists(c.spoolFile().Path) {
		return false
	}
	// A finished file that the user has taken away is begun again.
	return c.record.From == nil || c.record.Last.Verdict == unfinished || exists(c.target.path)
}

// saveAbandoned converts the rows that a crash left in the spool, if a new run will
// neither keep them there nor fetch them again.
func (c *convertedSink) saveAbandoned(ctx context.Context) error {
	opts := c.target.opts
	if err := c.readRecord(); err != nil {
		return c.target.wrap(err)
	}
	last := c.record
	if last.Run == "" || last.Run == opts.Run.ID || opts.Stored || opts.Trial || !opts.Append && !c.target.appends || c.addsToSpool() {
		return nil
	}
	if state, err := readCheckpoint(c.Name, opts); err != nil || state.run != last.Run || state.at == nil || !exists(c.spoolFile().Path) ||
		state.pending == nil && last.From != nil && *last.From == *state.at {
		return c.target.wrap(err)
	}
	old := c.File
	if old.Path, opts.Run.ID = last.Path, last.Run; !filepath.IsAbs(old.Path) {
		dir, _ := filepath.Abs(opts.StateDir) // it was known when the path was recorded
		old.Path = filepath.Join(dir, old.Path)
	}
	old.Format, _ = FormatOf(old.Path)
	sink, err := old.openConverted(ctx, opts)
	if err != nil {
		return err
	}
	return sink.Close()
}

// openSpool resumes the run's spool, or begins one.
func (c *convertedSink) openSpool(ctx context.Context) error {
	opts := c.target.opts
	if err := c.readRecord(); err != nil {
		return err
	}
	if renamed, err := c.madeNext(); err != nil {
		return err
	} else if renamed {
		// No spool has this extent, so the file will be made again.
		c.record.Last, c.record.From = &output{extent: *c.record.Next}, &extent{End: -1}
	}
	c.record.Next = nil
	// If items are stored and the run is not on record, opening the spool says so.
	if c.record.Run != opts.Run.ID && !opts.Stored {
		if err := c.startRun(); err != nil {
			return err
		}
	}
	spool, err := c.spoolFile().openPlain(ctx, c.spoolOptions())
	c.spool = spool
	return err
}

// spoolOptions let a later run take rows out of the spool only if it may add to it.
func (c *convertedSink) spoolOptions() Options {
	opts := c.target.opts
	if !c.target.appends {
		opts.Redo = nil
	}
	return opts
}

// madeNext reports whether a crash fell between renaming a file into place and recording that.
func (c *convertedSink) madeNext() (bool, error) {
	if c.record.Next == nil {
		return false, nil
	}
	return (&output{extent: *c.record.Next}).isAt(c.target.path)
}

func (c *convertedSink) startRun() error {
	if !c.addsToSpool() {
		if c.target.appends && exists(c.target.path) {
			return errors.New("this run must add to it, but the state folder does not have the rows that it was made from; move it away")
		}
		if err := c.removeSpool(); err != nil {
			return err
		}
		c.record.From = nil
	}
	c.record.Format, c.record.Run, c.record.Path = conversionFormat, c.target.opts.Run.ID, c.recordedPath()
	return c.saveRecord()
}

func (c *convertedSink) removeSpool() (err error) {
	spool := c.spoolFile().Path
	for _, path := range []string{spool, spool + abandonedSuffix, c.stateFile(checkpointSuffix), c.stateFile(rowLogSuffix)} {
		err = errors.Join(err, ignoreMissing(os.Remove(path)))
	}
	return err
}
