package redisstore

import (
	"context"
	"fmt"

	"crawlrun/internal/store"
)

var (
	peekScript = newScript(readOnly, "peek", "tasks")
	ackScript  = newScript(allowOOM, "ack", "tasks", "lasting")
)

func (l *leader) Peek(ctx context.Context, limit int, maxBytes int64) ([]store.Entry, error) {
	a, err := l.run(ctx, peekScript, pack().int(limit).int64(maxBytes))
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for a.more() {
		e := store.Entry{Task: a.text(), Seq: a.text()}
		if a.atList() {
			e.End = readTaskEnd(a.list())
		} else if err := e.ReadOutput(a.bytes()); err != nil {
			return nil, fmt.Errorf("%s: %w", l.store.server, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readTaskEnd(a *answer) *store.TaskEnd {
	end := &store.TaskEnd{Failed: a.bool(), Permanent: a.bool(), Error: a.text(), Row: a.bytes()}
	for a.more() {
		end.Updates = append(end.Updates, a.bytes())
	}
	return end
}

func (l *leader) Ack(ctx context.Context, ack store.Ack) error {
	p := pack().counts(ack.Counts).list(len(ack.Seqs))
	for _, seq := range ack.Seqs {
		p.text(seq)
	}
	p.list(len(ack.Rejected))
	for i := range ack.Rejected {
		r := &ack.Rejected[i]
		p.list(3).text(r.Failure.Task).failure(&r.Failure).bytes(store.AppendPart(nil, r.Payload))
	}
	_, err := l.run(ctx, ackScript, p.memory(&ack))
	return err
}
