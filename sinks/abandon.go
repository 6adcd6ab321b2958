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
	"slices"
	"strings"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/dedup"
)

// Redo says what a new run will store again of the work of one that never finished: every item,
// but those of an earlier batch or of a task that has ended, and those that lasting dedup remembers.
type Redo struct {
	// Tasks lists the tasks that have yet to end. It is called only if rows came of tasks.
	Tasks func(ctx context.Context, each func(id string)) error
	// Unacked has the entries that were still in the outbox, so that dedup remembers nothing of them.
	Unacked map[dedup.Key]bool
}

// A rowLog lies beside the checkpoint of an appended file until its run finishes, or finishes again. It says where
// the rows came from, so that a run which abandons this one can take out those that it will
// write again. It has a line for each write, which is synced before that write is made.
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
	return rowLog{strings.TrimSuffix(c.path, checkpointSuffix) + rowLogSuffix}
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

// part is the bytes of a span, and its task.
type part struct {
	start, end int64
	task       string
}

// unremembered gives, in order, the parts of the file below end that belong to the
// run's batch, if any, and that lasting dedup would let the run write again.
func (l rowLog) unremembered(opts Options, end int64) (parts []part, _ error) {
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
		at, unacked := w.Start, opts.Redo.Unacked[dedup.Key(w.First)]
		for _, s := range w.Spans {
			if at+s.Size <= end && w.Batch == opts.Run.BatchID && (!s.Remembered || unacked) {
				parts = append(parts, part{at, at + s.Size, s.Task})
			}
			at += s.Size
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return parts, nil
}

// withoutEnded leaves out the parts whose task has ended.
func (r *Redo) withoutEnded(ctx context.Context, parts []part) (_ []part, err error) {
	ended := map[string]bool{}
	for _, p := range parts {
		if p.task != "" {
			ended[p.task] = true
		}
	}
	if len(ended) > 0 {
		err = r.Tasks(ctx, func(id string) { delete(ended, id) })
	}
	return slices.DeleteFunc(parts, func(p part) bool { return ended[p.task] }), sinkError(err)
}

// takeOutRedone moves to NAME.abandoned the rows of the last, unfinished run that this one will write
// again. The file is open, and as that run left it. It is replaced whole, so a crash leaves it either
// as it was, or so changed that the checkpoint no longer matches and nothing more is taken out.
func (f *fileSink) takeOutRedone(ctx context.Context) error {
	end := f.state.at.End
	parts, err := f.state.rows().unremembered(f.opts, end)
	if err == nil {
		parts, err = f.opts.Redo.withoutEnded(ctx, parts)
	}
	if err != nil || len(parts) == 0 {
		return err
	}
	var between []part
	var at int64
	for _, p := range parts {
		between, at = append(between, part{start: at, end: p.start}), p.end
	}
	between = append(between, part{start: at, end: end})

	var header []byte
	if f.encoder.layout.hasHeader() {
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
func (f *fileSink) copyParts(path string, head []byte, parts []part) error {
	file, err := f.createLike(path)
	if err != nil {
		return err
	}
	all := []io.Reader{bytes.NewReader(head)}
	for _, p := range parts {
		all = append(all, io.NewSectionReader(f.out, p.start, p.end-p.start))
	}
	_, err = io.Copy(file, io.MultiReader(all...))
	return errors.Join(err, file.Sync(), file.Close())
}
