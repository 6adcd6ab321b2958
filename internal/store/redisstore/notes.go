package redisstore

import (
	"context"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/store"
)

var (
	notesScript = newScript(readOnly, "notes")
	// Notes may be written to a full server: they are small, and the alert about it needs one.
	putNoteScript = newScript(allowOOM, "put_note")
)

func (s *redisStore) Notes(ctx context.Context, prefix string) ([]store.Note, error) {
	a, err := s.run(ctx, notesScript, "", pack().text(prefix))
	if err != nil {
		return nil, err
	}
	var notes []store.Note
	for a.more() {
		notes = append(notes, store.Note{Name: a.text(), Value: []byte(a.text())})
	}
	slices.SortFunc(notes, func(a, b store.Note) int { return strings.Compare(a.Name, b.Name) })
	return notes, nil
}

func (s *redisStore) PutNote(ctx context.Context, name string, value []byte, ttl time.Duration) error {
	_, err := s.run(ctx, putNoteScript, "", pack().text(name).optional(value).duration(ttl))
	return err
}

func (s *redisStore) SwapNote(ctx context.Context, name string, old, value []byte, ttl time.Duration) (bool, error) {
	a, err := s.run(ctx, putNoteScript, "", pack().text(name).optional(value).duration(ttl).optional(old))
	return err == nil && a.bool(), err
}
