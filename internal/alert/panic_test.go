package alert

import (
	"strings"
	"testing"

	"crawlrun/internal/secret"
)

func TestAChannelThatPanicsHasFailed(t *testing.T) {
	s := &Sender{secrets: new(secret.Set), channels: []namedChannel{{nil, "the first"}}}
	if err := s.Send(t.Context(), Alert{}); err == nil || !strings.HasPrefix(err.Error(), "the first: a bug in crawlrun") {
		t.Errorf("got %v", err)
	}
}
