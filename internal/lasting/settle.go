package lasting

import (
	"context"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// settleStep is the most marks that one call to the store changes.
const settleStep = 5000

// Settling returns a leader that calls Settle before each call that drops the trail, and adds
// the versions of start requests to the trail.
func Settling(l store.Leader) store.Leader { return settling{l} }

type settling struct{ store.Leader }

func (l settling) Begin(ctx context.Context, run store.Run) error {
	if err := Settle(ctx, l.Leader); err != nil {
		return err
	}
	return l.Leader.Begin(ctx, run)
}

func (l settling) Seed(ctx context.Context, step int64, seeds []store.Seed, position []byte) (added int, err error) {
	if piece := startVersions(seeds); piece != nil {
		if err := l.Ack(ctx, store.Ack{Trail: piece}); err != nil {
			return 0, err
		}
	}
	return l.Leader.Seed(ctx, step, seeds, position)
}

func (l settling) NewRound(ctx context.Context) error {
	if err := Settle(ctx, l.Leader); err != nil {
		return err
	}
	return l.Leader.NewRound(ctx)
}

func (l settling) Reset(ctx context.Context, parts store.Parts) error {
	if parts.Queue && !parts.Seen {
		if err := Settle(ctx, l.Leader); err != nil {
			return err
		}
	}
	return l.Leader.Reset(ctx, parts)
}

// Settle brings the lasting marks into line with what the current run has finished so far.
// Its time and memory grow with the pages and links of that run.
func Settle(ctx context.Context, l store.Leader) error {
	s, err := survey(ctx, l)
	if err != nil {
		return err
	}
	s.judgeOwners()
	s.noteOwed()
	s.noteStored()
	return s.write(ctx, l)
}

// survey finds the pages of the current run that are unfinished.
func survey(ctx context.Context, memory store.Memory) (*settlement, error) {
	g, err := readGraph(ctx, memory)
	s := &settlement{graph: g, owners: map[dedup.Key]owner{}, versions: map[dedup.Key]*versions{}}
	for _, find := range []func(context.Context, store.Memory) error{s.findSeenLists, s.findOwed, s.findVersions, s.findDead} {
		if err == nil {
			err = find(ctx, memory)
		}
	}
	g.spreadUp()
	return s, err
}

// A settlement works out the changes that Settle makes.
type settlement struct {
	*graph
	// owners has the lasting keys whose state may change.
	owners map[dedup.Key]owner
	// versions has, in a run with versions, the lasting keys that are on record.
	versions map[dedup.Key]*versions
	// listed has those marks of the run's chains, and of their entries, that exist.
	listed map[dedup.Key]store.StoredMark
	ack    store.Ack
}

// An owner sums up the requests that share a lasting key.
type owner struct {
	unfinished bool
	// wrote says that this run stored all the items of one of them.
	wrote bool
	// versions, if not empty, replaces the list in the mark.
	versions string
}

// findOwed finds the pages that are not stored, but for those that lasting dedup had reason to drop.
func (s *settlement) findOwed(ctx context.Context, memory store.Memory) error {
	var asked []int32
	for i := range s.nodes {
		n := &s.nodes[i]
		if n.owed = !n.isStored(); !n.read && n.Own {
			asked = append(asked, int32(i))
		}
	}
	for some := range slices.Chunk(asked, settleStep) {
		var keys []dedup.Key
		for _, i := range some {
			if keys = append(keys, s.nodes[i].Owner); !s.formers[i].IsZero() {
				keys = append(keys, s.formers[i])
			}
		}
		marks, err := memory.Marks(ctx, keys)
		if err != nil {
			return err
		}
		for _, i := range some {
			n := &s.nodes[i]
			mark, found := marks[n.Owner]
			if s.versioned {
				s.versions[n.Owner] = &versions{earlier: mark.Value}
			}
			if !found {
				mark, found = marks[s.formers[i]]
				n.owed, n.Own = !found || mark.State != store.Plain, false // it has no mark to change
				continue
			}
			n.owed = mark.State == store.Unfinished || mark.State == store.Finished && mark.Age == 0
			if mark.Age > 0 {
				n.flags = stepAgain
			}
		}
	}
	return nil
}

// judgeOwners decides the state of each lasting key that is unfinished now, or may be on record as such.
func (s *settlement) judgeOwners() {
	for i := range s.nodes {
		if n := &s.nodes[i]; n.Own && (n.unfinished || s.mayBeUnfinished(n)) {
			o := s.owners[n.Owner]
			o.unfinished = o.unfinished || n.unfinished || n.kind == Skipped
			s.owners[n.Owner] = o
		}
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		if o, judged := s.owners[n.Owner]; judged && n.Own && n.isStored() && n.kind != Skipped && n.flags&stepLinksOnly == 0 {
			o.wrote = true
			s.owners[n.Owner] = o
			if s.mayBeUnfinished(n) {
				s.ack.Forget = append(s.ack.Forget, n.statusKeys()...)
			}
		}
	}
	for key, v := range s.versions {
		if list := v.kept(); v.stored && list != v.recorded {
			o := s.owners[key]
			o.versions = list
			s.owners[key] = o
		}
	}
	for key, o := range s.owners {
		change := store.MarkChange{Key: key, State: store.Finished, Value: o.versions}
		if o.unfinished {
			change.State = store.Unfinished
		}
		s.ack.Changes = append(s.ack.Changes, change)
	}
}

// noteOwed marks the pages whose items a later run must store, although their lasting key is on record.
func (s *settlement) noteOwed() {
	for i := range s.nodes {
		switch n := &s.nodes[i]; {
		case !n.Own || !n.owed:
		case s.owners[n.Owner].wrote:
			s.ack.Marks = append(s.ack.Marks, store.LastingMark{Key: owedKey(n.ID), TTL: n.TTL})
		case n.flags&stepAgain == 0:
			s.ack.Marks = append(s.ack.Marks, store.LastingMark{Key: owedKey(n.Owner), TTL: n.TTL})
		}
	}
}

// noteStored marks the stored pages that have no lasting key, for as long as an unfinished page leads to them.
func (s *settlement) noteStored() {
	again := s.visitedAgain(func(key dedup.Key) bool { return s.owners[key].unfinished })
	for i := range s.nodes {
		switch n := &s.nodes[i]; {
		case n.Own || !n.isStored() || n.kind == Skipped:
		case again[i]:
			s.ack.Marks = append(s.ack.Marks, store.LastingMark{Key: storedKey(n.ID), TTL: n.TTL})
		case n.flags&stepLinksOnly != 0:
			s.ack.Forget = append(s.ack.Forget, storedKey(n.ID))
		}
	}
}

// write makes the changes in the order of an Ack.
func (s *settlement) write(ctx context.Context, outbox store.Outbox) error {
	if len(s.owners) == 0 {
		return nil
	}
	steps := []store.Ack{{Trail: step{flags: stepSettled}.append(nil)}}
	for some := range slices.Chunk(s.ack.Forget, settleStep) {
		steps = append(steps, store.Ack{Forget: some})
	}
	for some := range slices.Chunk(s.ack.Marks, settleStep) {
		steps = append(steps, store.Ack{Marks: some})
	}
	for some := range slices.Chunk(s.ack.Changes, settleStep) {
		steps = append(steps, store.Ack{Changes: some})
	}
	for _, ack := range steps {
		if err := outbox.Ack(ctx, ack); err != nil {
			return err
		}
	}
	return nil
}
