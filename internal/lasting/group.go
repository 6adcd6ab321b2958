package lasting

import (
	"context"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// Group is outbox entries, in their order, on their way to the sinks.
type Group []Entry

// Entry is a page's items, or one rejected item that is sent again.
type Entry struct {
	Page  Page
	Visit Visit
	// Mark is that of a request which format 1 queued, and which therefore has no Page.
	Mark    store.LastingMark
	Retried bool
	// Sink is the one sink that a Retried item goes to.
	Sink  string
	Items []Item

	// again and linksOnly are as the flags of a step say.
	again, linksOnly bool
	// ownerAge is the Age of the Owner's mark.
	ownerAge int64
	// earlier lists the versions that the page's own mark had.
	earlier string
	// partial has the itemKey marks that an earlier run left for the page.
	partial []dedup.Key
}

// Item is what lasting dedup knows of an item.
type Item struct {
	// Mark is zero without lasting dedup of items. For an item with a key, its Key stands for that key,
	// and its Value is the fingerprint of the compared fields. The store has dropped the repeats of other items.
	Mark store.LastingMark
	// Content is the item's stored form.
	Content []byte
	// Repeat is set by Sift, and says that the sinks must not get the item.
	Repeat bool
	// StoredIn is set by Sift, and names the sinks that must not get it, since they took it when another did not.
	StoredIn []string
	// RefusedBy names the sinks that rejected the item. The caller sets it before Record.
	RefusedBy []string

	share *share
	// settled says that every sink has it.
	settled bool
}

// Remembered says, for each item that is no Repeat, whether later runs will know that it was stored. It is nil if none is.
func (e *Entry) Remembered() (all []bool) {
	byPage := !e.Page.Owner.IsZero() || !e.Mark.Key.IsZero()
	if !byPage && !slices.ContainsFunc(e.Items, func(item Item) bool { return !item.Mark.Key.IsZero() }) {
		return nil
	}
	for _, item := range e.Items {
		if !item.Repeat {
			all = append(all, byPage || !item.Mark.Key.IsZero())
		}
	}
	return all
}

// Sift finds the items that are stored already, in all the sinks or in some. What it finds does not depend on
// how the outbox is cut into groups, so a group that a crash repeats comes out the same.
func (g Group) Sift(ctx context.Context, memory store.Memory, sinks []string) error {
	if err := g.siftPages(ctx, memory); err != nil {
		return err
	}
	if err := g.siftKeyed(ctx, memory); err != nil {
		return err
	}
	return g.siftShares(ctx, memory, sinks)
}

func readMarks(ctx context.Context, memory store.Memory, keys []dedup.Key) (map[dedup.Key]store.StoredMark, error) {
	if len(keys) == 0 {
		return map[dedup.Key]store.StoredMark{}, nil
	}
	return memory.Marks(ctx, keys)
}

// siftPages finds the repeats on pages that are visited again because their Owner is unfinished.
func (g Group) siftPages(ctx context.Context, memory store.Memory) error {
	var keys []dedup.Key
	for _, e := range g {
		if !e.Page.Owner.IsZero() && !e.Retried {
			keys = append(keys, e.Page.Owner)
		}
	}
	owners, err := readMarks(ctx, memory, keys)
	if err != nil {
		return err
	}
	keys = nil
	for i := range g {
		e, owner := &g[i], owners[g[i].Page.Owner]
		if e.Page.Own {
			e.earlier = owner.Value
		}
		if e.again = !e.Retried && owner.State == store.Unfinished && owner.Age > 0 && e.Page.Version.In(owner.Value); e.again {
			e.ownerAge = owner.Age
			keys = append(keys, e.Page.statusKeys()...)
			for _, item := range e.Items {
				keys = append(keys, itemKey(e.Page, item.Content))
			}
		}
	}
	marks, err := readMarks(ctx, memory, keys)
	for i := range g {
		if e := &g[i]; e.again {
			e.siftAgain(func(key dedup.Key) bool {
				mark, found := marks[key]
				return found && mark.Age > 0 && mark.Age <= e.ownerAge
			})
		}
	}
	return err
}

// statusKeys lists the marks that say whether the page's items are stored: see owedKey and storedKey.
func (p Page) statusKeys() []dedup.Key {
	if p.Own {
		return []dedup.Key{owedKey(p.ID), owedKey(p.Owner)}
	}
	return []dedup.Key{storedKey(p.ID)}
}

func (e *Entry) siftAgain(isMarked func(dedup.Key) bool) {
	e.linksOnly = slices.ContainsFunc(e.Page.statusKeys(), isMarked) != e.Page.Own
	for i := range e.Items {
		item := &e.Items[i]
		if key := itemKey(e.Page, item.Content); isMarked(key) {
			item.Repeat, e.partial = true, append(e.partial, key)
		}
		item.Repeat = item.Repeat || e.linksOnly
	}
}

// siftKeyed finds the items that equal the last one under their key. Format 1 marked such an item
// by its fingerprint alone, which is looked for where a key has no mark.
func (g Group) siftKeyed(ctx context.Context, memory store.Memory) error {
	var keys []dedup.Key
	for _, e := range g {
		for _, item := range e.Items {
			if item.isKeyed() {
				keys = append(keys, item.Mark.Key)
			}
		}
	}
	last, err := readMarks(ctx, memory, keys)
	if err != nil {
		return err
	}
	keys = nil
	for _, e := range g {
		for _, item := range e.Items {
			if _, found := last[item.Mark.Key]; item.isKeyed() && !found {
				keys = append(keys, item.fingerprint())
			}
		}
	}
	former, err := readMarks(ctx, memory, keys)
	for _, e := range g {
		for i := range e.Items {
			item := &e.Items[i]
			if !item.isKeyed() {
				continue
			}
			mark, found := last[item.Mark.Key]
			_, unchanged := former[item.fingerprint()]
			if found {
				unchanged = mark.Value == item.Mark.Value
			}
			if item.Repeat = unchanged && !e.Retried; !item.Repeat {
				last[item.Mark.Key] = store.StoredMark{Value: item.Mark.Value}
			}
		}
	}
	return err
}

func (item *Item) isKeyed() bool { return item.Mark.Value != "" && !item.Repeat }

func (item *Item) fingerprint() (key dedup.Key) {
	copy(key[:], item.Mark.Value)
	return key
}

// Record adds to ack the marks of what the sinks have stored, the counts of repeats, and the group's piece of the trail.
func (g Group) Record(ack *store.Ack) {
	for i := range g {
		e := &g[i]
		rejected := e.recordItems(ack)
		if !e.Mark.Key.IsZero() && rejected == 0 {
			ack.Marks = append(ack.Marks, e.Mark)
		}
		if !e.Page.ID.IsZero() {
			e.recordPage(ack, rejected)
		}
	}
	g.recordShares(ack)
}

func count(ack *store.Ack, counter string) {
	if ack.Counts == nil {
		ack.Counts = map[string]int64{}
	}
	ack.Counts[counter]++
}

func (e *Entry) recordItems(ack *store.Ack) (rejected int) {
	for i := range e.Items {
		item := &e.Items[i]
		item.settled = e.isSettled(item)
		switch rejected += len(item.RefusedBy); {
		case !item.settled && item.isKeyed():
			// Another sink may have taken it, so the next item under this key differs from what some sink has.
			ack.Marks = append(ack.Marks, store.LastingMark{Key: item.Mark.Key, TTL: item.Mark.TTL})
		case item.Repeat:
			count(ack, store.DuplicateItems)
		case item.settled && !item.Mark.Key.IsZero():
			ack.Marks = append(ack.Marks, item.Mark)
		}
	}
	return rejected
}

func (e *Entry) recordPage(ack *store.Ack, rejected int) {
	p := e.Page
	s := step{page: p, rejected: rejected, visit: e.Visit, earlier: e.earlier}
	switch {
	case e.Retried:
		s.flags = stepRetried
	case e.linksOnly:
		s.flags = stepAgain | stepLinksOnly
		count(ack, store.SeenBefore)
	case e.again:
		// The Owner's mark keeps its expiry, so that the page's items are renewed in time.
		s.flags = stepAgain
	case p.Own && e.Visit.kind() != Skipped:
		ack.Marks = append(ack.Marks, store.LastingMark{Key: p.Owner, TTL: p.TTL, State: store.Finished, Value: p.Version.List()})
	}
	ack.Trail = s.append(ack.Trail)

	if rejected == 0 {
		ack.Forget = append(ack.Forget, e.partial...)
	}
	for _, item := range e.Items {
		if (rejected > 0 || e.Retried) && !p.Owner.IsZero() && item.settled && !item.Repeat {
			ack.Marks = append(ack.Marks, store.LastingMark{Key: itemKey(p, item.Content), TTL: p.TTL})
		}
	}
}
