package sinks

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"crawlrun/internal/dedup"
)

const (
	checkpointFormat = 1
	headBytes        = 256
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// extent is the part of a file that one run wrote, and its checksum.
type extent struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Sum   uint32 `json:"sum"`
}

func (x extent) plus(data []byte) extent {
	return extent{x.Start, x.End + int64(len(data)), crc32.Update(x.Sum, castagnoli, data)}
}

// holds reports whether a file has the extent's bytes.
func (x extent) holds(file io.ReaderAt) (bool, error) {
	sum := crc32.New(castagnoli)
	n, err := io.Copy(sum, io.NewSectionReader(file, x.Start, x.End-x.Start))
	return n == x.End-x.Start && sum.Sum32() == x.Sum, err
}

// step is one line of a checkpoint's file. The first has Format and Run.
type step struct {
	Format int    `json:"format,omitempty"`
	Run    string `json:"run,omitempty"`
	// Next announces a write, of bytes that begin with Head.
	Next *extent `json:"next,omitempty"`
	Head []byte  `json:"head,omitempty"`
	// At says that the file is synced that far, which completes an announced write.
	At      *extent `json:"at,omitempty"`
	Entries []byte  `json:"entries,omitempty"`
}

// checkpoint is what a file sink knows of its file, kept as a log of steps.
//
// Each write is announced before it is made. So after a crash, bytes past the
// recorded end can be told from those that someone else added, which are never cut.
type checkpoint struct {
	applied
	path string
	run  string
	// at is nil until the run has moved the old file aside or chosen to append.
	at *extent
	// pending is a write that was announced and may not have been made.
	pending *step

	log       *os.File
	forgotten int
}

// readCheckpoint gives one with no run if the sink has none on this machine.
func readCheckpoint(s *sink, opts Options) (*checkpoint, error) {
	id := dedup.Of([]byte(opts.Name), []byte(s.name))
	c := &checkpoint{path: filepath.Join(opts.StateDir, "sinks", hex.EncodeToString(id[:8])+".checkpoint")}
	data, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var st step
		// A crash can tear the last line. Damage further up shows as a file that does not match.
		if json.Unmarshal(line, &st) != nil {
			break
		}
		if st.Format > checkpointFormat {
			return nil, fmt.Errorf("%s was written by a newer crawlrun; use that version", c.path)
		}
		if err := c.apply(st); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; delete it, and start over with --fresh", c.path, err)
		}
	}
	return c, nil
}

func (c *checkpoint) apply(st step) error {
	switch {
	case st.Format != 0:
		c.run = st.Run
	case st.Next != nil:
		c.pending = &st
	case st.At != nil:
		if c.pending != nil {
			st.Entries = c.pending.Entries
		}
		ids, err := unpackIDs(st.Entries)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			c.add(group{ids: ids})
		}
		c.at, c.pending = st.At, nil
	}
	return nil
}

// announce records, durably, that data is about to be appended.
func (c *checkpoint) announce(data []byte, ids []dedup.Key) error {
	if c.forgotten += c.trim(); c.forgotten >= compactAfter {
		if err := c.rewrite(); err != nil {
			return err
		}
	}
	next := c.at.plus(data)
	if err := c.record(step{Next: &next, Head: bytes.Clone(data[:min(len(data), headBytes)]), Entries: packIDs(ids)}); err != nil {
		return err
	}
	return c.log.Sync()
}

// complete needs no sync: a resume finds the announced bytes in the file.
func (c *checkpoint) complete() error { return c.record(step{At: c.pending.Next}) }

func (c *checkpoint) record(st step) error {
	if err := json.NewEncoder(c.log).Encode(st); err != nil {
		return err
	}
	return c.apply(st)
}

// rewrite atomically replaces the log with a short one, which has no pending write.
func (c *checkpoint) rewrite() error {
	steps := []step{{Format: checkpointFormat, Run: c.run}}
	if c.at != nil {
		steps = append(steps, step{At: c.at})
	}
	for _, g := range c.groups {
		steps = append(steps, step{At: c.at, Entries: packIDs(g.ids)})
	}
	var data bytes.Buffer
	for _, st := range steps {
		if err := json.NewEncoder(&data).Encode(st); err != nil {
			return err
		}
	}
	err := c.close()
	if err == nil {
		err = replaceFile(c.path, data.Bytes())
	}
	if err == nil {
		c.log, err = os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	c.forgotten = 0
	return err
}

func (c *checkpoint) close() error {
	if c.log == nil {
		return nil
	}
	log := c.log
	c.log = nil
	return log.Close()
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return syncFolder(path)
}

// syncFolder makes a file's name survive a power cut. Windows has no such call.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
