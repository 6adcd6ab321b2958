package sqlitestore

import (
	"context"
	"encoding/binary"

	"crawlrun/internal/store"
)

// addEntry appends a stored output to the outbox or, if page is nil, the end of the task.
func (t *tx) addEntry(taskName string, page []byte) (seq int64) {
	seq, size := t.newID(), int64(len(taskName)+len(page))
	t.newEntries.add(t.conn, seq, size, taskName, page)
	t.outbox++
	t.outboxBytes += size
	return seq
}

func (t *tx) addOutput(p *store.Output, taskName string) {
	size := len(p.ID) + binary.MaxVarintLen32 + len(p.Meta)
	for _, item := range p.Items {
		size += binary.MaxVarintLen32 + len(item.Payload)
	}
	page := store.AppendOutputHead(make([]byte, 0, size), p.ID, p.Meta)
	for _, item := range p.Items {
		if t.markIfNew(runScope, item.Mark) {
			page = store.AppendPart(page, item.Payload)
		} else {
			t.tallies[tally{countTally, store.DuplicateItems}]++
		}
	}
	t.addEntry(taskName, page)
}

// removeEntries deletes the entries from first to last, and returns the tasks that they end.
func (t *tx) removeEntries(first, last int64) (ended []string) {
	for r := range t.query(`SELECT size, coalesce(length(page), 0) = 0, task FROM outbox WHERE seq BETWEEN ? AND ?`, first, last) {
		t.outboxBytes -= r.int64()
		if r.bool() {
			ended = append(ended, r.text())
		}
	}
	t.outbox -= t.exec(`DELETE FROM outbox WHERE seq BETWEEN ? AND ?`, first, last)
	return ended
}

func (l *leader) Peek(ctx context.Context, limit int, maxBytes int64) ([]store.Entry, error) {
	var entries []store.Entry
	err := l.store.read(ctx, l.leading(func(t *tx) {
		var bytes int64
		for r := range t.query(`SELECT seq, size, task, page FROM outbox ORDER BY seq`) {
			if len(entries) >= limit || bytes > maxBytes {
				return
			}
			e := store.Entry{Seq: formatID(r.int64())}
			bytes += r.int64()
			e.Task = r.text()
			if page := r.blob(); len(page) > 0 {
				t.fail(e.ReadOutput(page))
			} else {
				e.End = t.taskEnd(e.Task)
			}
			entries = append(entries, e)
		}
	}))
	if err == nil && len(entries) > 0 {
		err = l.store.sync()
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (l *leader) Ack(ctx context.Context, ack store.Ack) error {
	return l.writeDurably(ctx, func(t *tx) {
		before := t.outbox
		var ended []string
		for _, s := range t.spans(ack.Seqs) {
			ended = append(ended, t.removeEntries(s.first, s.last)...)
		}
		if len(ack.Seqs) > 0 && t.outbox == before {
			return
		}
		t.count(ack.Counts)
		t.remember(&ack)
		t.saveSightings(ack.Sightings)
		for _, rejection := range ack.Rejected {
			f := failure{Failure: rejection.Failure, request: store.Request{Payload: rejection.Payload}}
			f.Kind = store.FailedItem
			t.addFailure(f)
		}
		for _, name := range ended {
			if k := t.task(name); k != nil {
				if k.ending = 0; k.failures == 0 {
					t.forgetTask(k)
				}
			}
		}
	})
}

type span struct{ first, last int64 }

// spans groups the named entries into stretches of the outbox. There is usually one.
func (t *tx) spans(seqs []string) []span {
	named, last := make(map[int64]bool, len(seqs)), int64(0)
	for _, s := range seqs {
		seq := parseID(s)
		named[seq], last = true, max(last, seq)
	}
	var spans []span
	inSpan := false
	for r := range t.query(`SELECT seq FROM outbox WHERE seq <= ? ORDER BY seq`, last) {
		seq := r.int64()
		if named[seq] && inSpan {
			spans[len(spans)-1].last = seq
		} else if named[seq] {
			spans = append(spans, span{seq, seq})
		}
		inSpan = named[seq]
	}
	return spans
}
