package sinks

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/dedup"
)

// Redo says what a new run will store again of the work of one that never finished: every item,
// but those of a task that has ended, and those that lasting dedup remembers.
type Redo struct {
	// Tasks gives the tasks that have begun and not ended.
	Tasks func(context.Context) (map[string]bool, error)
	// Unacked has the entries that were still in the outbox, so that dedup remembers nothing of them.
	Unacked map[dedup.Key]bool
}

// A rowLog lies beside the checkpoint of an appended file while its run is unfinished. It says where
// the run's rows came from, so that a run which abandons this one can take out those that it will
// write again. It has a line for each write, which is synced before that write is made.
type rowLog struct{ path string }

// loggedWrite is a line of a rowLog. It cancels what earlier lines say of the bytes from Start on,
// since those writes were torn and cut off.
type loggedWrite struct {
	Start int64 `json:"start"`
	// First is the ID of the first entry. The entries of a write leave the outbox together.
	First []byte `json:"first"`
	Spans []span `json:"spans"`
}

// span is adjacent rows of one origin. It begins where the span before it ends.
type span struct {
	Size       int64  `json:"size"`
	Task       string `json:"task,omitempty"`
	Remembered bool   `json:"remembered,omitempty"`
}

func (w *loggedWrite) add(s span) {
	if n := len(w.Spans) - 1; n >= 0 && w.Spans[n].Task == s.Task && w.Spans[n].Remembered == s.Remembered {
		w.Spans[n].Size += s.Size
	} else {
		w.Spans = append(w.Spans, s)
	}
}

func (c *checkpoint) rows() rowLog {
	return rowLog{strings.TrimSuffix(c.path, checkpointSuffix) + ".rows"}
}

func (l rowLog) append(w loggedWrite) error {
	line, err := json.Marshal(w)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	// The line break comes first, to end a line that a crash tore.
	_, err = file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, file.Sync(), file.Close())
}

func (l rowLog) remove() error { return ignoreMissing(os.Remove(l.path)) }

// redone gives, in order, the parts of the file below end that a new run will write again.
func (l rowLog) redone(ctx context.Context, redo *Redo, end int64) (parts []extent, _ error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer file.Close()
	unended, err := redo.Tasks(ctx)
	for lines := bufio.NewReader(file); err == nil; {
		var line []byte
		var w loggedWrite
		if line, err = lines.ReadBytes('\n'); json.Unmarshal(line, &w) != nil || len(w.First) != idSize {
			continue
		}
		for len(parts) > 0 && parts[len(parts)-1].Start >= w.Start {
			parts = parts[:len(parts)-1]
		}
		at, unacked := w.Start, redo.Unacked[dedup.Key(w.First)]
		for _, s := range w.Spans {
			if at+s.Size <= end && (s.Task == "" || unended[s.Task]) && (!s.Remembered || unacked) {
				parts = append(parts, extent{Start: at, End: at + s.Size})
			}
			at += s.Size
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, sinkError(err)
	}
	return parts, nil
}

// takeOutRedone moves to NAME.abandoned the rows of the last, unfinished run that this one will write
// again. The file is open, and as that run left it. It is replaced whole, so a crash leaves it either
// as it was, or so changed that the checkpoint no longer matches and nothing more is taken out.
func (f *fileSink) takeOutRedone(ctx context.Context) error {
	end := f.state.at.End
	parts, err := f.state.rows().redone(ctx, f.opts.Redo, end)
	if err != nil || len(parts) == 0 {
		return err
	}
	var between []extent
	var at int64
	for _, part := range parts {
		between, at = append(between, extent{Start: at, End: part.Start}), part.End
	}
	between = append(between, extent{Start: at, End: end})

	var header []byte
	if f.encoder.format != JSONLines {
		if header, err = firstLine(f.out); err != nil {
			return err
		}
	}
	staged := f.path + ".part"
	defer os.Remove(staged)
	if err := f.copyParts(f.path+abandonedSuffix, header, parts); err != nil {
		return err
	}
	if err := f.copyParts(staged, nil, between); err != nil {
		return err
	}
	if err := errors.Join(f.closeFiles(), os.Rename(staged, f.path)); err != nil {
		return err
	}
	f.opts.log().Info("took out the unfinished run's rows that this one will write again", "file", f.path, "moved_to", f.path+abandonedSuffix)
	return atomicfile.SyncDir(filepath.Dir(f.path))
}

// copyParts writes head, and then parts of the open file, to a file that has its mode.
func (f *fileSink) copyParts(path string, head []byte, parts []extent) error {
	mode, _ := f.oldMode()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_ = file.Chmod(mode) // to undo the umask; some file systems have no modes
	all := []io.Reader{bytes.NewReader(head)}
	for _, part := range parts {
		all = append(all, io.NewSectionReader(f.out, part.Start, part.End-part.Start))
	}
	_, err = io.Copy(file, io.MultiReader(all...))
	return errors.Join(err, file.Sync(), file.Close())
}
