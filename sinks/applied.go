package sinks

import (
	"errors"
	"slices"

	"crawlrun/internal/dedup"
)

const (
	// A sink remembers entries after they have left the outbox, because a Redis
	// that fails over may deliver those of its last seconds again. It drops the
	// oldest group when the others reach either of these limits.
	keepEntries = 1 << 16
	keepGroups  = 1 << 12
	// compactAfter is how many dropped groups are deleted from storage at a time.
	compactAfter = 128

	idSize = len(dedup.Key{})
)

// group is the entries of one atomic write, as it is stored.
type group struct {
	// IDs are the entries' IDs, end to end.
	IDs     []byte    `json:"entries"`
	Refused []refusal `json:"refused,omitempty"`
}

// refusal is the stored form of a Rejection. Entry is an index into its group.
type refusal struct {
	Entry   int    `json:"entry"`
	Item    int    `json:"item"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func groupOf(entries []Entry) group {
	ids := make([]byte, 0, len(entries)*idSize)
	for _, e := range entries {
		ids = append(ids, e.ID[:]...)
	}
	return group{IDs: ids}
}

func (g group) size() int { return len(g.IDs) / idSize }

// validate checks a group that was read from storage.
func (g group) validate() error {
	if len(g.IDs)%idSize != 0 {
		return errors.New("a list of entries is cut short")
	}
	if slices.ContainsFunc(g.Refused, func(r refusal) bool { return r.Entry < 0 || r.Entry >= g.size() }) {
		return errors.New("a rejection is of no entry")
	}
	return nil
}

// applied is the entries that a sink has stored lately, by which it skips
// repeats. The sink keeps the groups in storage too. The zero value is empty.
type applied struct {
	groups  []group
	ids     map[dedup.Key]struct{}
	refused map[dedup.Key][]refusal
	// acked says that every group has left the outbox.
	acked bool
	// dropped counts the groups that are gone from here but still in storage.
	dropped int
}

// unwritten picks the entries that the sink has yet to store.
func (a *applied) unwritten(route Route, entries []Entry) (picked []Entry) {
	seen := make(map[dedup.Key]bool, len(entries))
	for _, e := range entries {
		if _, stored := a.ids[e.ID]; !stored && !seen[e.ID] && route.takesAny(e) {
			picked, seen[e.ID] = append(picked, e), true
		}
	}
	return picked
}

func (a *applied) add(g group) {
	if a.ids == nil {
		a.ids, a.refused = map[dedup.Key]struct{}{}, map[dedup.Key][]refusal{}
	}
	for id := range slices.Chunk(g.IDs, idSize) {
		a.ids[dedup.Key(id)] = struct{}{}
	}
	for _, r := range g.Refused {
		id := dedup.Key(g.IDs[r.Entry*idSize:])
		a.refused[id] = append(a.refused[id], r)
	}
	a.groups, a.acked = append(a.groups, g), false
}

func (a *applied) Acked() { a.acked = true }

// trim drops the oldest groups beyond the limits, and reports whether it is time to compact storage.
func (a *applied) trim() bool {
	for a.acked && len(a.groups) > 0 && (len(a.groups) > keepGroups || len(a.ids)-a.groups[0].size() >= keepEntries) {
		for id := range slices.Chunk(a.groups[0].IDs, idSize) {
			delete(a.ids, dedup.Key(id))
			delete(a.refused, dedup.Key(id))
		}
		a.groups[0] = group{}
		a.groups = a.groups[1:]
		a.dropped++
	}
	return a.dropped >= compactAfter
}

// rejections lists the items that were refused when these entries were stored.
func (a *applied) rejections(sink string, entries []Entry) (all []Rejection) {
	for i, e := range entries {
		for _, r := range a.refused[e.ID] {
			all = append(all, Rejection{Entry: i, Item: r.Item, Sink: sink, Reason: r.Reason, Message: r.Message})
		}
	}
	return all
}
