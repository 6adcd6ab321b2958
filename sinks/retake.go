package sinks

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
)

// This file replaces the rows of a task that a run has crawled again. The new rows are appended like any
// others, and the earlier ones are taken out when the run finishes. So a task that stores nothing loses nothing.

// A Replacer is a Destination that does so.
type Replacer interface {
	// Irreplaceable gives those of the tasks whose rows it could not take out, and why. It changes nothing.
	Irreplaceable(ctx context.Context, opts Options, tasks []string) (kept []string, why string, _ error)
}

// Irreplaceable implements Replacer.
func (d Object) Irreplaceable(ctx context.Context, opts Options, tasks []string) ([]string, string, error) {
	return d.local(opts).Irreplaceable(ctx, opts, tasks)
}

// Irreplaceable implements Replacer.
func (d File) Irreplaceable(ctx context.Context, opts Options, tasks []string) (kept []string, why string, _ error) {
	const unknown = "there is no record here of which they are, as when an earlier run, an older crawlrun or another machine wrote them"
	redone, err := opts.Redone(ctx)
	if redone == nil {
		return tasks, unknown, err
	}
	state, err := readCheckpoint(d.Name, opts)
	if err != nil || state.run != opts.Run.ID || state.at == nil {
		return tasks, unknown, err
	}
	if !d.Format.CanAppend() {
		d.Path = statePath(d.Name, opts) + spoolSuffix
	}
	// After a crash it is for Open to say whether the file is the run's own.
	if same, err := (&output{extent: *state.at}).isAt(d.Path); err != nil || !same && state.pending == nil && state.shrunk == nil {
		return tasks, "it has been edited, moved or deleted", err
	}
	parts, err := state.rows().read(state.at.End, anySpan)
	// Rows that a finished run has kept beside later ones were meant to stay.
	replaced := replacedAmong(slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.start >= state.settled }))
	known := map[string]bool{}
	for _, p := range parts {
		soFar, seen := known[p.task]
		known[p.task] = (soFar || !seen) && p.take != "" && (p.start >= state.settled || !replaced(p))
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(id string) bool { return known[id] }), unknown, err
}

func anySpan(*loggedWrite, span, int64) bool { return true }

// replacedAmong says of each of the parts whether a later crawl of its task has rows among them.
func replacedAmong(parts []part) func(part) bool {
	last := map[string]string{}
	for _, p := range parts {
		if p.take != "" {
			last[p.task] = p.take
		}
	}
	return func(p part) bool { return p.take != "" && p.take != last[p.task] }
}

// takeOutReplaced moves to NAME.abandoned the earlier rows of the tasks that are redone.
func (f *fileSink) takeOutReplaced(ctx context.Context) error {
	at, log := *f.state.at, f.state.rows()
	if f.opts.Redone == nil || at.End == f.state.settled {
		return nil
	}
	redone, err := f.opts.Redone(ctx)
	if redone == nil {
		return sinkError(err)
	}
	parts, err := log.read(at.End, func(_ *loggedWrite, s span, _ int64) bool { return redone(s.Task) })
	replaced := replacedAmong(parts)
	if parts = slices.DeleteFunc(parts, func(p part) bool { return !replaced(p) }); err != nil || len(parts) == 0 {
		return err
	}
	err = f.takeOut(parts, "took out the earlier rows of the tasks that were crawled again", func(staying []part) error {
		staying[0].start = at.Start
		sum := crc32.New(castagnoli)
		size, err := io.Copy(sum, f.readParts(staying))
		if err = errors.Join(err, f.logWithout(parts)); err != nil {
			return err
		}
		return errors.Join(f.state.append(logRecord{Shrunk: &extent{at.Start, at.Start + size, sum.Sum32()}}), f.state.log.Sync())
	})
	if err != nil {
		return err
	}
	return f.load(ctx) // it goes on as it would after a crash
}

// logWithout writes the next rowLog, for the file less some of its parts.
func (f *fileSink) logWithout(gone []part) error {
	const spansInLine = 1000
	log := f.state.rows()
	parts, err := log.read(f.state.at.End, anySpan)
	if err = errors.Join(err, log.next().remove()); err != nil {
		return err
	}
	var writes []loggedWrite
	var shift, end int64
	for _, p := range parts {
		if len(gone) > 0 && gone[0] == p {
			shift, gone = shift+p.end-p.start, gone[1:]
			continue
		}
		if len(writes) == 0 || p.start-shift != end || len(writes[len(writes)-1].Spans) == spansInLine {
			writes = append(writes, loggedWrite{Start: p.start - shift, Batch: f.opts.Run.BatchID, First: make([]byte, idSize)})
		}
		writes[len(writes)-1].add(span{Size: p.end - p.start, Task: p.task, Take: p.take})
		end = p.end - shift
	}
	return log.next().append(writes...)
}

// resolveShrunk takes up the extent and the rowLog of a shorter copy, if that has taken the file's place.
func (f *fileSink) resolveShrunk(size int64) error {
	state, shrunk := f.state, f.state.shrunk
	if state.shrunk = nil; shrunk == nil || size != shrunk.End {
		return nil
	}
	if same, err := shrunk.matches(f.out); !same || err != nil {
		return err
	}
	state.at, state.settled = shrunk, shrunk.End
	return ignoreMissing(os.Rename(state.rows().next().path, state.rows().path))
}
