package redisstore

import (
	"context"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// marksStep is how many marks one script reads.
const marksStep = 5000

var (
	marksScript = newScript(readOnly, "marks", "lasting")
	trailScript = newScript(readOnly, "trail")
)

func (l *leader) Marks(ctx context.Context, keys []dedup.Key) (map[dedup.Key]store.StoredMark, error) {
	marks := map[dedup.Key]store.StoredMark{}
	for step := range slices.Chunk(keys, marksStep) {
		a, err := l.run(ctx, marksScript, pack().keys(step))
		if err != nil {
			return nil, err
		}
		for a.more() {
			key := step[a.int()]
			marks[key] = store.StoredMark{State: store.MarkState(a.int()), Value: a.text(), Age: a.int64()}
		}
	}
	return marks, nil
}

func (l *leader) Trail(ctx context.Context, n int) ([]byte, error) {
	a, err := l.run(ctx, trailScript, pack().int(n))
	if err != nil {
		return nil, err
	}
	return a.bytes(), nil
}

func (p *packer) keys(keys []dedup.Key) *packer {
	p.list(len(keys))
	for i := range keys {
		p.bytes(keys[i][:])
	}
	return p
}

// memory writes an Ack's changes to the store's Memory, as four arguments of ack.lua.
func (p *packer) memory(ack *store.Ack) *packer {
	p.keys(ack.Forget).list(4 * len(ack.Marks))
	for _, mark := range ack.Marks {
		p.bytes(mark.Key[:]).duration(mark.TTL).int(int(mark.State)).text(mark.Value)
	}
	p.list(3 * len(ack.Changes))
	for _, change := range ack.Changes {
		p.bytes(change.Key[:]).int(int(change.State)).text(change.Value)
	}
	return p.bytes(ack.Trail)
}
