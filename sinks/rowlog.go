package sinks

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
)

// A rowLog lies beside a file's checkpoint until the next run. It says where the rows came from, so that those
// which are written again can be taken out: by a run that abandons this one, or by this one if it crawls a task
// again. It has a line for each write, which is synced before that write is made.
type rowLog struct{ path string }

// loggedWrite is a line of a rowLog. It cancels what earlier lines say of the bytes from Start on,
// since those writes were torn and cut off.
type loggedWrite struct {
	Start int64 `json:"start"`
	Batch int   `json:"batch,omitempty"`
	// First is the ID of the first entry. The entries of a write leave the outbox together.
	First []byte `json:"first"`
	Spans []span `json:"spans"`
}

// span is adjacent rows of one origin. It begins where the span before it ends.
type span struct {
	Size       int64  `json:"size"`
	Task       string `json:"task,omitempty"`
	Take       string `json:"take,omitempty"`
	Remembered bool   `json:"remembered,omitempty"`
}

func (w *loggedWrite) add(s span) {
	if n := len(w.Spans) - 1; n >= 0 && w.Spans[n].Task == s.Task && w.Spans[n].Take == s.Take && w.Spans[n].Remembered == s.Remembered {
		w.Spans[n].Size += s.Size
	} else {
		w.Spans = append(w.Spans, s)
	}
}

func (c *checkpoint) rows() rowLog {
	return rowLog{strings.TrimSuffix(c.path, checkpointSuffix) + rowLogSuffix}
}

// next is the log of a shorter copy of the file, until that has taken its place.
func (l rowLog) next() rowLog { return rowLog{l.path + ".next"} }

func (l rowLog) append(writes ...loggedWrite) error {
	var lines []byte
	for _, w := range writes {
		line, _ := json.Marshal(w) // it holds nothing that can fail
		// The line break comes first, to end a line that a crash tore.
		lines = append(append(lines, '\n'), line...)
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}

func (l rowLog) remove() error { return ignoreMissing(os.Remove(l.path)) }

// part is the bytes of a span, and where they came from.
type part struct {
	start, end int64
	task, take string
}

// read gives, in order, the parts of the file below end that are wanted.
func (l rowLog) read(end int64, wanted func(w *loggedWrite, s span, start int64) bool) (parts []part, _ error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer file.Close()
	for lines := bufio.NewReader(file); err == nil; {
		var line []byte
		var w loggedWrite
		if line, err = lines.ReadBytes('\n'); json.Unmarshal(line, &w) != nil || len(w.First) != idSize {
			continue
		}
		for len(parts) > 0 && parts[len(parts)-1].start >= w.Start {
			parts = parts[:len(parts)-1]
		}
		at := w.Start
		for _, s := range w.Spans {
			if at+s.Size <= end && wanted(&w, s, at) {
				parts = append(parts, part{at, at + s.Size, s.Task, s.Take})
			}
			at += s.Size
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return parts, nil
}
