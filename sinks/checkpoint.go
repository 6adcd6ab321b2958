package sinks

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/dedup"
)

const (
	// Format 2 added verdicts, and the rowLog.
	checkpointFormat = 2
	checkpointSuffix = ".checkpoint"
	rowLogSuffix     = ".rows"
	headBytes        = 256
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// extent is the part of a file that one run wrote, and its checksum.
type extent struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Sum   uint32 `json:"sum"`
}

// matches reports whether a file has the extent's bytes.
func (x extent) matches(file io.ReaderAt) (bool, error) {
	sum := crc32.New(castagnoli)
	n, err := io.Copy(sum, io.NewSectionReader(file, x.Start, x.End-x.Start))
	return n == x.End-x.Start && sum.Sum32() == x.Sum, err
}

// logRecord is one line of a checkpoint's log. The first has Format, Run and Before.
type logRecord struct {
	Format int     `json:"format,omitempty"`
	Run    string  `json:"run,omitempty"`
	Before *output `json:"before,omitempty"`
	// Verdict and Settled are on the first line, or on one of their own.
	Verdict verdict `json:"verdict,omitempty"`
	Settled int64   `json:"settled,omitempty"`
	// Shrunk is the extent in a shorter copy of the file, which is about to take its place.
	Shrunk *extent `json:"shrunk,omitempty"`
	// Next is the extent after a write that is about to be made, of bytes that begin with Head.
	Next *extent `json:"next,omitempty"`
	Head []byte  `json:"head,omitempty"`
	// At says that the file is synced that far, which commits the pending write.
	At      *extent `json:"at,omitempty"`
	Entries []byte  `json:"entries,omitempty"`
}

// checkpoint is a file sink's write-ahead log. Each write is logged before it
// is made, so after a crash the sink can tell its own torn write, which it
// truncates, from bytes that someone else appended, which it never does.
type checkpoint struct {
	applied
	path, run string
	verdict   verdict
	// before is the file that an earlier run left, if that is known.
	before *output
	// at is nil until the run has moved the old file aside or chosen to append.
	at *extent
	// pending is a write that was logged and may not have been made.
	pending *logRecord
	// shrunk is likewise a Shrunk, and settled the file's length when the run last finished.
	shrunk  *extent
	settled int64
	log     *os.File
}

// statePath begins the names of a sink's files in the state folder.
func statePath(sink string, opts Options) string {
	id := dedup.Of([]byte(opts.Name), []byte(sink))
	return filepath.Join(opts.StateDir, "sinks", hex.EncodeToString(id[:8]))
}

// readCheckpoint returns one with no run if the sink has none on this machine.
func readCheckpoint(sink string, opts Options) (*checkpoint, error) {
	c := &checkpoint{path: statePath(sink, opts) + checkpointSuffix}
	data, err := os.ReadFile(c.path)
	if ignoreMissing(err) != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var r logRecord
		// A crash can tear the last line. Damage further up shows as a file that does not match.
		if json.Unmarshal(line, &r) != nil {
			break
		}
		if r.Format > checkpointFormat {
			return nil, fmt.Errorf("%s was written by a newer crawlrun; use that version", c.path)
		}
		if err := (group{IDs: r.Entries}).validate(); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; delete it, and start over with --fresh", c.path, err)
		}
		c.apply(r)
	}
	return c, nil
}

func (c *checkpoint) apply(r logRecord) {
	switch {
	case r.Format == 1:
		c.run, c.verdict = r.Run, unrecorded
	case r.Format != 0:
		c.run, c.verdict, c.before, c.settled = r.Run, r.Verdict, r.Before, r.Settled
	case r.Verdict != unfinished:
		c.verdict, c.settled = r.Verdict, r.Settled
	case r.Shrunk != nil:
		c.shrunk = r.Shrunk
	case r.Next != nil:
		c.pending = &r
	case r.At != nil:
		if c.pending != nil {
			r.Entries = c.pending.Entries
		}
		if len(r.Entries) > 0 {
			c.add(group{IDs: r.Entries})
		}
		c.at, c.pending = r.At, nil
	}
}

// prepare logs, durably, that a group's data is about to be appended.
func (c *checkpoint) prepare(data []byte, g group) error {
	if c.trim() {
		if err := c.compact(); err != nil {
			return err
		}
	}
	next := extent{c.at.Start, c.at.End + int64(len(data)), crc32.Update(c.at.Sum, castagnoli, data)}
	if err := c.append(logRecord{Next: &next, Head: bytes.Clone(data[:min(len(data), headBytes)]), Entries: g.IDs}); err != nil {
		return err
	}
	return c.log.Sync()
}

// commit needs no sync: a resume finds the prepared bytes in the file.
func (c *checkpoint) commit() error { return c.append(logRecord{At: c.pending.Next}) }

// finish records, durably, how the run ended.
func (c *checkpoint) finish(v verdict) error {
	if c.verdict == good {
		v = good
	}
	if err := c.append(logRecord{Verdict: v, Settled: c.at.End}); err != nil {
		return err
	}
	return c.log.Sync()
}

func (c *checkpoint) append(r logRecord) error {
	if err := json.NewEncoder(c.log).Encode(r); err != nil {
		return err
	}
	c.apply(r)
	return nil
}

// compact atomically replaces the log with a short one, which has no pending write.
func (c *checkpoint) compact() (err error) {
	records := []logRecord{{Format: checkpointFormat, Run: c.run, Before: c.before, Verdict: c.verdict, Settled: c.settled}}
	if c.at != nil {
		records = append(records, logRecord{At: c.at})
	}
	for _, g := range c.groups {
		records = append(records, logRecord{At: c.at, Entries: g.IDs})
	}
	var data bytes.Buffer
	for _, r := range records {
		if err := json.NewEncoder(&data).Encode(r); err != nil {
			return err
		}
	}
	dir, name := filepath.Split(c.path)
	if err := errors.Join(c.close(), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	if err := atomicfile.Write(dir, name, data.Bytes(), atomicfile.Options{Mode: 0o666, Sync: true}); err != nil {
		return fmt.Errorf("%s: %w", c.path, err)
	}
	c.dropped = 0
	c.log, err = os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (c *checkpoint) close() (err error) {
	if c != nil && c.log != nil {
		err, c.log = c.log.Close(), nil
	}
	return err
}
