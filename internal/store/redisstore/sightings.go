package redisstore

import (
	"context"
	"slices"

	"crawlrun/internal/store"
)

var (
	sightingsScript     = newScript(readOnly, "sightings")
	scanSightingsScript = newScript(readOnly, "scan_sightings")
)

func (l *leader) Sightings(ctx context.Context, keys []string) ([][]byte, error) {
	values := make([][]byte, 0, len(keys))
	for step := range slices.Chunk(keys, marksStep) {
		p := pack().list(len(step))
		for _, key := range step {
			p.text(key)
		}
		a, err := l.run(ctx, sightingsScript, p)
		if err != nil {
			return nil, err
		}
		for range step {
			values = append(values, a.bytes())
		}
	}
	return values, nil
}

func (l *leader) ScanSightings(ctx context.Context, after, before string, limit int, maxBytes int64) (found []store.Sighting, _ error) {
	a, err := l.run(ctx, scanSightingsScript, pack().text(after).text(before).int(limit).int64(maxBytes))
	if err != nil {
		return nil, err
	}
	for a.more() {
		found = append(found, store.Sighting{Key: a.text(), Value: a.bytes()})
	}
	return found, nil
}

// sightings writes {key, value, key, value...}.
func (p *packer) sightings(all []store.Sighting) *packer {
	p.list(2 * len(all))
	for _, s := range all {
		p.text(s.Key).bytes(s.Value)
	}
	return p
}
