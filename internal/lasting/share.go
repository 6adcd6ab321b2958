package lasting

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// A share says which sinks have an item that others have rejected. It is the value
// of a mark, which lasts until no sink's rejection stands.
type share struct {
	// Fingerprint is the Mark.Value of the item, since another may come under its key.
	Fingerprint []byte   `json:"fingerprint,omitempty"`
	Took        []string `json:"took,omitempty"`
	Refused     []string `json:"refused"`

	key dedup.Key
	ttl time.Duration
	// sinks names all the run's sinks. stored says that the store has the mark.
	sinks  []string
	stored bool
}

// shareKey is zero for an item that no later run would know again.
func (e *Entry) shareKey(item *Item) (dedup.Key, time.Duration) {
	known, ttl := item.Mark.Key, item.Mark.TTL
	if known.IsZero() {
		if e.Page.Owner.IsZero() {
			return dedup.Key{}, 0
		}
		known, ttl = itemKey(e.Page, item.Content), e.Page.TTL
	}
	return dedup.Of([]byte("share"), known[:]), ttl
}

// siftShares finds the sinks that have an item already, although it is no Repeat.
func (g Group) siftShares(ctx context.Context, memory store.Memory, sinks []string) error {
	var keys []dedup.Key
	shares := map[dedup.Key]*share{}
	for i := range g {
		e := &g[i]
		for j := range e.Items {
			item := &e.Items[j]
			if item.Repeat {
				continue
			}
			key, ttl := e.shareKey(item)
			if key.IsZero() {
				continue
			}
			if shares[key] == nil {
				shares[key] = &share{key: key, ttl: ttl, sinks: sinks}
			}
			if item.share = shares[key]; e.mayBeShared(item) {
				keys = append(keys, key)
			}
		}
	}
	marks, err := readMarks(ctx, memory, keys)
	if err != nil {
		return err
	}
	for key, mark := range marks {
		if shares[key].stored = true; json.Unmarshal([]byte(mark.Value), shares[key]) != nil {
			return errDamaged
		}
	}
	for i := range g {
		e := &g[i]
		for j := range e.Items {
			item := &e.Items[j]
			switch s := item.share; {
			case s == nil || !s.stored || e.Retried:
			case string(s.Fingerprint) != item.Mark.Value:
				s.Took = nil // this item replaces, in those sinks, the one that they took
			case !item.Mark.Key.IsZero(), e.again && marks[s.key].Age > 0 && marks[s.key].Age <= e.ownerAge:
				item.StoredIn = s.Took
			}
		}
	}
	return nil
}

// mayBeShared spares the store a question about the items of a page that is new.
func (e *Entry) mayBeShared(item *Item) bool { return e.again || e.Retried || !item.Mark.Key.IsZero() }

// isSettled notes what the sinks made of an item, and reports whether none has rejected it, now or before a retry.
func (e *Entry) isSettled(item *Item) bool {
	s := item.share
	if s == nil {
		return len(item.RefusedBy) == 0
	}
	if !e.Retried || string(s.Fingerprint) != item.Mark.Value {
		s.Took, s.Refused = nil, nil
	}
	offered := s.sinks
	if e.Retried {
		offered = []string{e.Sink}
	}
	s.Fingerprint, s.Refused = []byte(item.Mark.Value), append(without(s.Refused, offered), item.RefusedBy...)
	if len(s.Refused) > 0 {
		s.Took = append(without(s.Took, offered), without(offered, item.RefusedBy)...)
	}
	return len(s.Refused) == 0
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// recordShares adds each share to ack, as the last item of the group has left it.
func (g Group) recordShares(ack *store.Ack) {
	done := map[*share]bool{}
	for _, e := range g {
		for _, item := range e.Items {
			switch s := item.share; {
			case s == nil || done[s]:
			case len(s.Refused) > 0:
				value, _ := json.Marshal(s) // it holds only text
				ack.Marks, done[s] = append(ack.Marks, store.LastingMark{Key: s.key, TTL: s.ttl, Value: string(value)}), true
			case s.stored:
				ack.Forget, done[s] = append(ack.Forget, s.key), true
			}
		}
	}
}
