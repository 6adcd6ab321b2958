package sinks

import (
	"errors"
	"slices"

	"crawlrun/internal/dedup"
)

// A sink remembers entries after they have left the outbox, because a Redis
// that fails over may hand out those of its last seconds again. The oldest
// group is forgotten when the rest still reach either of these.
const (
	keepEntries = 1 << 16
	keepGroups  = 1 << 12
)

// compactAfter is how many forgotten groups may wait to be deleted from storage.
const compactAfter = 128

// group is the entries of one atomic write.
type group struct {
	ids []dedup.Key
	// refused is by index into ids.
	refused []refusal
}

// refusal is the stored form of a Rejection.
type refusal struct {
	Entry   int    `json:"entry"`
	Item    int    `json:"item"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func groupOf(entries []Entry) group {
	g := group{ids: make([]dedup.Key, len(entries))}
	for i, e := range entries {
		g.ids[i] = e.ID
	}
	return g
}

func packIDs(ids []dedup.Key) []byte {
	packed := make([]byte, 0, len(ids)*len(dedup.Key{}))
	for _, id := range ids {
		packed = append(packed, id[:]...)
	}
	return packed
}

func unpackIDs(packed []byte) ([]dedup.Key, error) {
	const size = len(dedup.Key{})
	if len(packed)%size != 0 {
		return nil, errors.New("a list of entries is cut short")
	}
	ids := make([]dedup.Key, 0, len(packed)/size)
	for id := range slices.Chunk(packed, size) {
		ids = append(ids, dedup.Key(id))
	}
	return ids, nil
}

// applied is the entries that a sink has stored lately. Its zero value is empty.
type applied struct {
	groups  []group
	ids     map[dedup.Key]struct{}
	refused map[dedup.Key][]refusal
	// settled says that every group has left the outbox.
	settled bool
}

// fresh picks the entries that the sink has yet to store.
func (a *applied) fresh(s *sink, entries []Entry) []Entry {
	var fresh []Entry
	picked := make(map[dedup.Key]bool, len(entries))
	for _, e := range entries {
		if _, stored := a.ids[e.ID]; !stored && !picked[e.ID] && s.wants(e) {
			fresh, picked[e.ID] = append(fresh, e), true
		}
	}
	return fresh
}

func (a *applied) add(g group) {
	if a.ids == nil {
		a.ids, a.refused = map[dedup.Key]struct{}{}, map[dedup.Key][]refusal{}
	}
	for _, id := range g.ids {
		a.ids[id] = struct{}{}
	}
	for _, r := range g.refused {
		a.refused[g.ids[r.Entry]] = append(a.refused[g.ids[r.Entry]], r)
	}
	a.groups, a.settled = append(a.groups, g), false
}

func (a *applied) acked() { a.settled = true }

// trim forgets the groups beyond the margin, and returns their number.
func (a *applied) trim() (dropped int) {
	for a.settled && len(a.groups) > 0 && (len(a.groups) > keepGroups || len(a.ids)-len(a.groups[0].ids) >= keepEntries) {
		for _, id := range a.groups[0].ids {
			delete(a.ids, id)
			delete(a.refused, id)
		}
		a.groups[0] = group{}
		a.groups = a.groups[1:]
		dropped++
	}
	return dropped
}

// rejections gives what was refused of entries when they were stored.
func (a *applied) rejections(s *sink, entries []Entry) []Rejection {
	var all []Rejection
	for i, e := range entries {
		for _, r := range a.refused[e.ID] {
			all = append(all, Rejection{Entry: i, Item: r.Item, Sink: s.name, Reason: r.Reason, Message: r.Message})
		}
	}
	return all
}
