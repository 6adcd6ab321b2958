package runner

import (
	"context"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// The outbox is drained in groups, since each costs a sync or a few statements
// whatever its size.
const (
	groupEntries = 2000
	groupBytes   = 4 << 20
	groupAge     = 500 * time.Millisecond
)

func (s *shift) drainIsDue(snap store.Snapshot) bool {
	return snap.Outbox > 0 && (snap.Pending == 0 || snap.Outbox >= groupEntries ||
		snap.OutboxBytes >= groupBytes || time.Since(s.drained) >= groupAge)
}

// A page is an outbox entry with items, unpacked.
type page struct {
	envelope
	task   string
	finals []store.LastingMark
	// rejected marks the items that some sink refused.
	rejected map[int]bool
}

// drain stores one group of entries: items first, then the ends of tasks, and
// only then does the group leave the outbox. Each step may be repeated.
func (s *shift) drain(ctx context.Context) (int, error) {
	s.drained = time.Now()
	var entries []store.Entry
	err := s.write(ctx, func() (err error) {
		entries, err = s.leader.Peek(ctx, groupEntries, groupBytes)
		return err
	})
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	ack, err := s.storeItems(ctx, entries)
	if err != nil {
		return 0, err
	}
	if err := s.endTasks(ctx, entries, ack.Rejected); err != nil {
		return 0, err
	}
	if err := s.write(ctx, func() error { return s.leader.Ack(ctx, ack) }); err != nil {
		return 0, err
	}
	s.sinks.Acked()
	return len(entries), nil
}

func (s *shift) storeItems(ctx context.Context, entries []store.Entry) (store.Ack, error) {
	ack := store.Ack{Seqs: make([]string, len(entries))}
	var pages []page
	var group []sinks.Entry
	for i, entry := range entries {
		ack.Seqs[i] = entry.Seq
		if entry.End != nil {
			continue
		}
		p, out, err := unpack(entry)
		if err != nil {
			return ack, err
		}
		pages, group = append(pages, p), append(group, out)
	}
	if len(group) == 0 {
		return ack, nil
	}
	rejections, err := s.sinks.Write(ctx, group)
	if err != nil {
		return ack, err
	}
	for _, r := range rejections {
		ack.Rejected = append(ack.Rejected, s.reject(&pages[r.Entry], group[r.Entry].Items[r.Item], r))
	}
	stored := tally{}
	for i, p := range pages {
		if p.rejected == nil {
			ack.Marks = appendFinal(ack.Marks, p.final)
		}
		for j, item := range group[i].Items {
			if !p.rejected[j] {
				ack.Marks = appendFinal(ack.Marks, p.finals[j])
				stored.add(item)
			}
		}
	}
	ack.Counts = stored.counters()
	return ack, nil
}

func unpack(entry store.Entry) (p page, out sinks.Entry, err error) {
	p = page{task: entry.Task, finals: make([]store.LastingMark, len(entry.Items))}
	out = sinks.Entry{ID: entry.ID, Items: make([]value.Item, len(entry.Items))}
	if len(entry.Meta) > 0 {
		if p.envelope, _, err = openEnvelope(entry.Meta); err != nil {
			return p, out, err
		}
	}
	for i, payload := range entry.Items {
		var e envelope
		if e, out.Items[i], err = unpackItem(payload); err != nil {
			return p, out, err
		}
		p.finals[i], out.Only = e.final, e.label
	}
	return p, out, nil
}

func (s *shift) reject(p *page, item value.Item, r sinks.Rejection) store.Rejection {
	if p.rejected == nil {
		p.rejected = map[int]bool{}
	}
	p.rejected[r.Item] = true
	detail := runstate.Detail{Time: time.Now(), URL: p.label, Sink: r.Sink, Item: item.Name, Values: s.redact(string(item.AppendJSON(nil)))}
	failure := store.Failure{Task: p.task, Reason: r.Reason, Message: s.redact(r.Message), Detail: detail.Bytes()}
	s.failures.report(failure, "url", p.label)
	return store.Rejection{Failure: failure, Payload: packItem(envelope{final: p.finals[r.Item], label: r.Sink}, item)}
}

func appendFinal(finals []store.LastingMark, f store.LastingMark) []store.LastingMark {
	if f.Key.IsZero() {
		return finals
	}
	return append(finals, f)
}

// A tally counts stored items, under an empty field name, and their fields that have a value.
type tally map[[2]string]int64

func (t tally) add(item value.Item) {
	t[[2]string{item.Name}]++
	for _, f := range item.Fields {
		if list, isList := f.Value.([]any); f.Value != nil && f.Value != "" && (!isList || len(list) > 0) {
			t[[2]string{item.Name, f.Name}]++
		}
	}
}

func (t tally) counters() map[string]int64 {
	counters := make(map[string]int64, len(t))
	for key, n := range t {
		if key[1] == "" {
			counters[runstate.Items.Counter(key[0])] = n
		} else {
			counters[runstate.Filled.Counter(key[0]+"."+key[1])] = n
		}
	}
	return counters
}
