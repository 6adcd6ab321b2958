package lasting

import (
	"context"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/xslices"
)

// End is how a run or a round has ended.
type End struct {
	Passed bool
	Took   time.Duration
	// Dead has the IDs of the pages that failed in a way that need not keep a run from passing, such as dead links.
	Dead []dedup.Key
	// HasLists says that some chain has `until_seen`.
	HasLists bool
}

// Conclude writes the marks that depend on a run's verdict. It may be repeated, and leaving it out loses nothing.
func Conclude(ctx context.Context, l store.Leader, end End) error {
	marks, err := deadMarks(ctx, l, end)
	if err == nil {
		err = writeMarks(ctx, l, marks)
	}
	if err != nil || !end.Passed || !end.HasLists {
		return err
	}
	s, err := survey(ctx, l)
	if err != nil {
		return err
	}
	return writeMarks(ctx, l, s.listMarks(end.Took))
}

func writeMarks(ctx context.Context, outbox store.Outbox, marks []store.LastingMark) error {
	for some := range slices.Chunk(marks, settleStep) {
		if err := outbox.Ack(ctx, store.Ack{Marks: some}); err != nil {
			return err
		}
	}
	return nil
}

// deadKey marks a page that a run has found dead. A site may list a page before it serves it, or lose many
// for a day, so the page is let go only once it has been dead in two runs, one of which passed.
func deadKey(id dedup.Key) dedup.Key { return dedup.Of([]byte("dead"), id[:]) }

// The states of such a mark. letGo counts only for the run that wrote it.
const (
	deadInFailedRun = store.Unfinished
	deadInPassedRun = store.Plain
	letGo           = store.Finished
)

func deadMarks(ctx context.Context, memory store.Memory, end End) (marks []store.LastingMark, err error) {
	keys := xslices.Map(end.Dead, deadKey)
	before, err := readMarks(ctx, memory, keys)
	for _, key := range keys {
		switch old, found := before[key]; {
		case old.Age > 0 && (end.Passed || old.State != deadInFailedRun):
			marks = append(marks, store.LastingMark{Key: key, State: letGo})
		case end.Passed && old.State != letGo:
			marks = append(marks, store.LastingMark{Key: key, State: deadInPassedRun})
		case !found:
			marks = append(marks, store.LastingMark{Key: key, State: deadInFailedRun})
		}
	}
	return marks, err
}

// findDead keeps the pages that this run has let go from holding others back.
func (s *settlement) findDead(ctx context.Context, memory store.Memory) error {
	var missing []*node
	for i := range s.nodes {
		if n := &s.nodes[i]; !n.read && (n.owed || n.outdated) {
			missing = append(missing, n)
		}
	}
	for some := range slices.Chunk(missing, settleStep) {
		keys := xslices.Map(some, func(n *node) dedup.Key { return deadKey(n.ID) })
		marks, err := memory.Marks(ctx, keys)
		if err != nil {
			return err
		}
		for i, n := range some {
			if mark := marks[keys[i]]; mark.State == letGo && mark.Age == 0 {
				n.owed, n.outdated = false, false
			}
		}
	}
	return nil
}
