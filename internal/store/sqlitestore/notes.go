package sqlitestore

import (
	"bytes"
	"context"
	"strings"
	"time"

	"crawlrun/internal/store"
)

func (s *sqliteStore) Notes(ctx context.Context, prefix string) ([]store.Note, error) {
	var notes []store.Note
	err := s.read(ctx, func(t *tx) {
		for r := range t.query(`SELECT name, value FROM notes WHERE name >= ? AND coalesce(expires > ?, 1) ORDER BY name`, prefix, t.now) {
			name := r.text()
			if !strings.HasPrefix(name, prefix) {
				return
			}
			notes = append(notes, store.Note{Name: name, Value: noteValue(r)})
		}
	})
	return notes, err
}

func (s *sqliteStore) PutNote(ctx context.Context, name string, value []byte, ttl time.Duration) error {
	return s.write(ctx, func(t *tx) { t.putNote(name, value, ttl) })
}

func (s *sqliteStore) SwapNote(ctx context.Context, name string, old, value []byte, ttl time.Duration) (bool, error) {
	var holds bool
	err := s.write(ctx, func(t *tx) {
		var current []byte
		for r := range t.query(`SELECT value FROM notes WHERE name = ? AND coalesce(expires > ?, 1)`, name, t.now) {
			current = noteValue(r)
		}
		if sameNote(current, old) {
			t.putNote(name, value, ttl)
			current = value
		}
		holds = sameNote(current, value)
	})
	return holds && err == nil, err
}

func (t *tx) putNote(name string, value []byte, ttl time.Duration) {
	if value == nil {
		t.exec(`DELETE FROM notes WHERE name = ?`, name)
	} else {
		t.exec(`REPLACE INTO notes VALUES (?, ?, ?)`, name, t.expiry(ttl), value)
	}
}

// noteValue is never nil, since nil stands for an absent note.
func noteValue(r *row) []byte { return append([]byte{}, r.blob()...) }

func sameNote(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
