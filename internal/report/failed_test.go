package report

import (
	"context"
	"errors"
	"io"
	"testing"

	"crawlrun/internal/store"
)

// tornStore fails part of the way through a page of failures, as a damaged file does.
type tornStore struct{ store.Inspector }

func (tornStore) Failures(context.Context, string, int) ([]store.Failure, error) {
	return []store.Failure{{ID: "1"}}, io.ErrUnexpectedEOF
}

func TestFailuresEndAtAnError(t *testing.T) {
	if _, err := SampleFailures(t.Context(), tornStore{}, store.Snapshot{}, 1, 10); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
