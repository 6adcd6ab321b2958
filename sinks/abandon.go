package sinks

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/dedup"
	"crawlrun/internal/xslices"
)

// Redo says what a new run will store again of the work of one that never finished: every item,
// but those of an earlier batch or of a task that has ended, and those that lasting dedup remembers.
type Redo struct {
	// Tasks lists the tasks that have yet to end. It is called only if rows came of tasks.
	Tasks func(ctx context.Context, each func(id string)) error
	// Unacked has the entries that were still in the outbox, so that dedup remembers nothing of them.
	Unacked map[dedup.Key]bool
}

// withoutEnded leaves out the parts whose task has ended, unless they have been replaced.
func (r *Redo) withoutEnded(ctx context.Context, parts []part, replaced func(part) bool) (_ []part, err error) {
	ended := map[string]bool{}
	for _, p := range parts {
		if p.task != "" {
			ended[p.task] = true
		}
	}
	if len(ended) > 0 {
		err = r.Tasks(ctx, func(id string) { delete(ended, id) })
	}
	return slices.DeleteFunc(parts, func(p part) bool { return ended[p.task] && !replaced(p) }), sinkError(err)
}

// takeOutRedone moves to NAME.abandoned the rows of the last, unfinished run that this one will write
// again. The file is open, and as that run left it. It is replaced whole, so a crash leaves it either
// as it was, or so changed that the checkpoint no longer matches and nothing more is taken out.
func (f *fileSink) takeOutRedone(ctx context.Context) error {
	batch := f.opts.Run.BatchID
	parts, err := f.state.rows().read(f.state.at.End, func(w *loggedWrite, s span, start int64) bool {
		// What the run had when it last finished stays, but that a batch has each task's rows once.
		return w.Batch == batch && (start >= f.state.settled || batch != 0 && s.Take != "") && (!s.Remembered || f.opts.Redo.Unacked[dedup.Key(w.First)])
	})
	if err == nil {
		replaced := replacedAmong(parts)
		parts, err = f.opts.Redo.withoutEnded(ctx, parts, func(p part) bool { return batch != 0 && replaced(p) })
	}
	if err != nil || len(parts) == 0 {
		return err
	}
	return f.takeOut(parts, "took out the unfinished run's rows that this one will write again", func([]part) error { return nil })
}

// takeOut moves parts of the open file to NAME.abandoned, and closes it. prepare
// is given the parts that stay, just before a copy of those takes the file's place.
func (f *fileSink) takeOut(parts []part, message string, prepare func(staying []part) error) (err error) {
	var between []part
	var at int64
	for _, p := range parts {
		between, at = append(between, part{start: at, end: p.start}), p.end
	}
	between = append(between, part{start: at, end: f.state.at.End})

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
	if err := prepare(between); err != nil {
		return err
	}
	if err := errors.Join(f.closeFiles(), os.Rename(staged, f.path)); err != nil {
		return err
	}
	f.opts.log().Info(message, "file", f.path, "moved_to", f.path+abandonedSuffix)
	return atomicfile.SyncDir(filepath.Dir(f.path))
}

// copyParts writes head, and then parts of the open file, to a file that has its mode.
func (f *fileSink) copyParts(path string, head []byte, parts []part) error {
	file, err := f.createLike(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.MultiReader(bytes.NewReader(head), f.readParts(parts)))
	return errors.Join(err, file.Sync(), file.Close())
}

func (f *fileSink) readParts(parts []part) io.Reader {
	return io.MultiReader(xslices.Map(parts, func(p part) io.Reader { return io.NewSectionReader(f.out, p.start, p.end-p.start) })...)
}
