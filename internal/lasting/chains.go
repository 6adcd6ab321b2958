package lasting

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// That a page's links are stored says nothing of the pages behind it: the run that stored them may have failed
// further down, or have found them in another list. So a chain with `until_seen` ends by marks of its own, one for
// each entry. An entry is marked only when a run has passed, and its page is finished, with all the pages after it.
// No failure has to undo a mark: it leaves new entries unmarked, and the next run reads on past them.

// Listing is what one page of such a chain lists.
type Listing struct {
	// Chain is the same for all the pages of a chain, in every run. Next is the ID of the next page, if there is one.
	Chain, Next dedup.Key
	// Entries are the keys that the store checks as the next page's UnlessSeen. Each is made from Chain.
	Entries []dedup.Key
	// TTL is the shortest of their links and items.
	TTL time.Duration
}

// Add adds an entry whose link or item lasting dedup remembers for ttl.
func (l *Listing) Add(entry dedup.Key, ttl time.Duration) {
	if l.Entries = append(l.Entries, entry); ttl > 0 && (l.TTL == 0 || ttl < l.TTL) {
		l.TTL = ttl
	}
}

// Append adds the stored form of l to the Visit that b ends with.
func (l *Listing) Append(b []byte) []byte {
	b = append(append(append(b, isListing), l.Chain[:]...), l.Next[:]...)
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(l.TTL)), uint64(len(l.Entries)))
	for i := range l.Entries {
		b = append(b, l.Entries[i][:]...)
	}
	return b
}

type listPage struct {
	*Listing
	node int32
	// seen says that earlier runs have marked all its entries.
	seen bool
}

// findSeenLists takes out of the graph the links to next pages that the store had reason to drop.
func (s *settlement) findSeenLists(ctx context.Context, memory store.Memory) (err error) {
	var keys []dedup.Key
	for _, page := range s.lists {
		keys = append(append(keys, page.Chain), page.Entries...)
	}
	s.listed, err = readMarks(ctx, memory, keys)
	for i := range s.lists {
		page := &s.lists[i]
		page.seen = len(page.Entries) > 0 && !slices.ContainsFunc(page.Entries, func(key dedup.Key) bool { return s.listed[key].Age == 0 })
		if next, linked := s.byID[page.Next]; page.seen && linked && !s.nodes[next].read {
			n := &s.nodes[page.node]
			n.links = slices.DeleteFunc(n.links, func(to int32) bool { return to == next })
		}
	}
	return err
}

// listMarks gives the marks that the chains have earned, in a run that has passed and has taken so long.
//
// A chain has a mark too. If a chain that was read before comes to its end without a page that is seen, the site
// may have cut it short. Its mark then becomes Unfinished, and its entries wait for another run to read it.
// A chain of one page earns none: it has no request to spare, and its page may have come without its pager.
func (s *settlement) listMarks(took time.Duration) (marks []store.LastingMark) {
	reached, paged := map[dedup.Key]bool{}, map[dedup.Key]bool{}
	for _, page := range s.lists {
		paged[page.Chain] = paged[page.Chain] || !page.Next.IsZero()
		reached[page.Chain] = reached[page.Chain] || page.seen
	}
	add := func(mark store.LastingMark) {
		// A mark that exists keeps its age and its expiry.
		if old, found := s.listed[mark.Key]; !found || old.State != mark.State {
			marks, s.listed[mark.Key] = append(marks, mark), store.StoredMark{State: mark.State}
		}
	}
	for _, page := range s.lists {
		// An entry must not outlast the mark of its link or item, which may be as old as the run.
		ttl := max(page.TTL-took, 0)
		if s.nodes[page.node].unfinished || !paged[page.Chain] || len(page.Entries) == 0 || ttl == 0 && page.TTL > 0 {
			continue
		}
		chain := s.listed[page.Chain]
		if !reached[page.Chain] && (chain.State == store.Finished && chain.Age > 0 || chain.State == store.Unfinished && chain.Age == 0) {
			add(store.LastingMark{Key: page.Chain, TTL: ttl, State: store.Unfinished})
			continue
		}
		add(store.LastingMark{Key: page.Chain, TTL: ttl, State: store.Finished})
		for _, entry := range page.Entries {
			add(store.LastingMark{Key: entry, TTL: ttl})
		}
	}
	return marks
}
