package lasting

import (
	"context"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// A run may meet one page under several versions, as when a feed and a sitemap write its date in different ways.
// It fetches the page once, and Record marks it with that request's version. If the mark stayed so, each run would
// fetch the page for another of them. So Settle adds those which the stored page is known to be no older than.

// versions is what a run has learnt of the versions of one lasting key. Each string is a list.
type versions struct {
	// earlier is what the mark had before the run, and recorded what Record last gave it.
	earlier, recorded string
	// asked has all that the run's requests had, and fetched those that they had by the time that it stored the page.
	asked, fetched  string
	stored, skipped bool
}

func with(list string, v dedup.Version) string {
	if v.In(list) {
		return list
	}
	return list + v.List()
}

func versionsIn(list string) (all []dedup.Version) {
	for size := len(dedup.Version{}); len(list) >= size; list = list[size:] {
		all = append(all, dedup.Version([]byte(list[:size])))
	}
	return all
}

// kept gives the list that the mark should have. A version that first came after the page was stored may
// stand for a later change, so it is left for the next run, unless the page would have no version at all.
func (v *versions) kept() string {
	if !v.stored {
		return v.earlier
	}
	list := v.fetched
	for _, asked := range versionsIn(v.asked) {
		if list == "" || asked.In(v.earlier) {
			list = with(list, asked)
		}
	}
	return list
}

// findVersions reads the trail again, so that of all the start requests it keeps only those of pages in the graph.
func (s *settlement) findVersions(ctx context.Context, memory store.Memory) error {
	if !s.versioned {
		return nil
	}
	for i := range s.nodes {
		if n := &s.nodes[i]; n.Own && n.read {
			s.versions[n.Owner] = new(versions)
		}
	}
	err := readTrail(ctx, memory, func(st step) bool {
		if v := s.versions[st.page.Owner]; v != nil && st.page.Own && st.flags&stepRetried == 0 {
			v.visited(st)
		}
		_, ok := st.visit.read(func(_ dedup.Key, mark dedup.Mark) {
			if v := s.versions[mark.Lasting]; v != nil {
				v.asked = with(v.asked, mark.Version)
			}
		})
		return ok
	})
	for i := range s.nodes {
		n := &s.nodes[i]
		if v := s.versions[n.Owner]; v != nil && !v.skipped && (n.Own || !n.read) {
			kept := v.kept()
			n.outdated = slices.ContainsFunc(versionsIn(v.asked), func(asked dedup.Version) bool { return !asked.In(kept) })
		}
	}
	return err
}

func (v *versions) visited(st step) {
	if !v.stored {
		v.earlier = st.earlier
	}
	switch {
	case st.visit.kind() == Skipped:
		v.skipped = true
	case st.flags&stepAgain == 0:
		v.asked = with(v.asked, st.page.Version)
		v.stored, v.fetched, v.recorded = true, v.asked, st.page.Version.List()
	}
}

// startVersions gives a piece of the trail that has the seeds' versions, or nil if they have none.
func startVersions(seeds []store.Seed) []byte {
	visit := NewVisit(Started, 0)
	for _, seed := range seeds {
		for i := range seed.Requests {
			if m := &seed.Requests[i].Mark; !m.Version.IsZero() {
				visit = visit.Link(m.Lasting, dedup.Mark{Lasting: m.Lasting, Version: m.Version})
			}
		}
	}
	if len(visit) == 1 {
		return nil
	}
	return step{flags: stepStarts, visit: visit}.append(nil)
}
