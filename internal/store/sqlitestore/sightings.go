package sqlitestore

import (
	"context"

	"crawlrun/internal/store"
)

func (t *tx) saveSightings(sightings []store.Sighting) {
	for _, s := range sightings {
		if len(s.Value) == 0 {
			t.exec(`DELETE FROM sightings WHERE key = ?`, []byte(s.Key))
		} else {
			t.exec(`REPLACE INTO sightings VALUES (?, ?)`, []byte(s.Key), s.Value)
		}
	}
}

func (l *leader) Sightings(ctx context.Context, keys []string) ([][]byte, error) {
	values := make([][]byte, len(keys))
	err := l.store.read(ctx, l.leading(func(t *tx) {
		for i, key := range keys {
			for r := range t.query(`SELECT value FROM sightings WHERE key = ?`, []byte(key)) {
				values[i] = r.blob()
			}
		}
	}))
	return values, err
}

func (l *leader) ScanSightings(ctx context.Context, after, before string, limit int, maxBytes int64) (found []store.Sighting, err error) {
	err = l.store.read(ctx, l.leading(func(t *tx) {
		var bytes int64
		for r := range t.query(`SELECT key, value FROM sightings WHERE key > ? AND key < ? ORDER BY key`, []byte(after), []byte(before)) {
			if len(found) >= limit || bytes > maxBytes {
				return
			}
			s := store.Sighting{Key: string(r.blob()), Value: r.blob()}
			found, bytes = append(found, s), bytes+int64(len(s.Value))
		}
	}))
	return found, err
}
