package sinks

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"crawlrun/internal/atomicfile"
)

// A convertedSink writes a file that rows cannot be added to, such as a Parquet file.
//
// The rows go to a spool in the state folder, which is a fileSink, and so holds each once. The
// file is made from the whole spool when the run ends or the sink is closed, and is renamed into
// place. The spool stays until the next run, so that a run which is reopened can make it again.
type convertedSink struct {
	File
	// target is the file. It is never opened: it holds the lock, and moves older copies aside.
	target *fileSink
	spool  *fileSink
	record conversionRecord
	// sheets is nil unless the file is a workbook.
	sheets *sheetLimits
	// stuck says that the last conversion failed, so that Close does not try it again.
	stuck bool
}

func (c *convertedSink) stateFile(suffix string) string {
	return statePath(c.Name, c.target.opts) + suffix
}

// spoolFile always appends, since startRun removes a spool whose rows are not to be kept.
func (c *convertedSink) spoolFile() File {
	return File{Route: c.Route, Path: c.stateFile(spoolSuffix), Format: Format{layout: c.Format.layout}, Append: new(true)}
}

func (d File) openConverted(ctx context.Context, opts Options) (Sink, error) {
	target, err := d.newSink(opts)
	if err != nil {
		return nil, err
	}
	c := &convertedSink{File: d, target: target}
	if d.Format.conversion == toWorkbook {
		c.sheets = &sheetLimits{route: d.Route}
	}
	if err := c.saveAbandoned(ctx); err != nil {
		return nil, err
	}
	if err := target.acquire(); err != nil {
		return nil, target.wrap(err)
	}
	if err := c.openSpool(ctx); err != nil {
		return nil, errors.Join(target.wrap(err), target.lock.release())
	}
	return c, nil
}

func (c *convertedSink) Write(ctx context.Context, entries []Entry) (rejected []Rejection, err error) {
	if !slices.ContainsFunc(entries, c.takesAny) {
		return nil, nil
	}
	if err := c.target.own(); err != nil {
		return nil, c.target.wrap(err)
	}
	if c.sheets != nil {
		if entries, rejected, err = c.sheets.admit(ctx, c.spool, entries); err != nil {
			return nil, c.target.wrap(err)
		}
	}
	if _, err := c.spool.Write(ctx, entries); err != nil {
		return nil, err
	}
	return rejected, nil
}

func (c *convertedSink) Acked() { c.spool.Acked() }

func (c *convertedSink) Finish(ctx context.Context, isGood bool) error {
	if c.sheets != nil {
		c.sheets.rows = nil // some may be taken out
	}
	if err := c.spool.Finish(ctx, isGood); err != nil {
		return err
	}
	if err := c.update(); err != nil {
		return c.target.wrap(err)
	}
	return c.target.wrap(c.target.disown())
}

// Close leaves a file with the rows so far, as a run that pauses should.
func (c *convertedSink) Close() (err error) {
	opts := c.target.opts
	if err = c.spool.reloadIfFailed(context.Background()); err == nil && c.spool.out != nil && !c.stuck {
		err = c.update()
	}
	if err != nil {
		opts.log().Warn("the file does not have the run's last rows", "file", c.target.path, "because", err)
	}
	err = errors.Join(c.target.wrap(err), c.spool.Close())
	if opts.Trial {
		err = errors.Join(err, c.removeSpool())
	}
	return errors.Join(err, c.target.lock.release())
}

// update makes the file, unless it has all of the spool's rows, and records the spool's verdict as its own.
func (c *convertedSink) update() (err error) {
	state := c.spool.state
	if c.record.From == nil || *c.record.From != *state.at || !exists(c.target.path) {
		err = c.convert()
	} else if c.record.Last.Verdict == state.verdict {
		return nil
	}
	if c.stuck = err != nil; c.stuck {
		return err
	}
	c.record.Last.Verdict = state.verdict
	return c.saveRecord()
}

func (c *convertedSink) convert() error {
	staged := c.target.path + ".part"
	defer os.Remove(staged)
	made, err := c.writeWhole(staged)
	if err != nil {
		return err
	}
	c.record.Next = &made
	if err := errors.Join(c.saveRecord(), c.makeWay()); err != nil {
		return err
	}
	if err := os.Rename(staged, c.target.path); err != nil {
		return err
	}
	c.record.Last, c.record.From, c.record.Next = &output{extent: made}, new(*c.spool.state.at), nil
	return atomicfile.SyncDir(filepath.Dir(c.target.path))
}

// makeWay moves aside an earlier run's file. One that was made from this spool may be
// overwritten, unless it has been edited.
func (c *convertedSink) makeWay() error {
	if c.record.From == nil {
		return c.target.moveAside(c.record.Last)
	}
	if same, err := c.record.Last.isAt(c.target.path); same || err != nil || !exists(c.target.path) {
		return err
	}
	return c.target.keep(c.target.path)
}

func (c *convertedSink) writeWhole(path string) (extent, error) {
	file, err := c.target.createLike(path)
	if err != nil {
		return extent{}, err
	}
	sum := crc32.New(castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), bufferSize)
	if err = c.spool.rows().convert(out, c.Format.conversion, c.Route, c.stateFile(".scratch")); err == nil {
		err = errors.Join(out.Flush(), file.Sync())
	}
	size, seekErr := file.Seek(0, io.SeekCurrent)
	return extent{End: size, Sum: sum.Sum32()}, errors.Join(err, seekErr, file.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
