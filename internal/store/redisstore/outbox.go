package redisstore

import (
	"context"

	"crawlrun/internal/store"
)

var ackScript = newScript(allowOOM, "ack", "tasks", "lasting")

func (l *leader) Ack(ctx context.Context, ack store.Ack) error {
	p := pack().counts(ack.Counts).list(3 * len(ack.Seqs))
	for _, seq := range ack.Seqs {
		h := readHandle(seq)
		if p.text(seq).int64(h.size); h.isEnd {
			p.text(h.task)
		} else {
			p.bool(false)
		}
	}
	p.list(len(ack.Rejected))
	for i := range ack.Rejected {
		r := &ack.Rejected[i]
		p.list(3).text(r.Failure.Task).failure(&r.Failure).bytes(store.AppendPart(nil, r.Payload))
	}
	_, err := l.run(ctx, ackScript, p.memory(&ack).sightings(ack.Sightings))
	return err
}
