package loop

import (
	"log/slog"
	"strings"
	"testing"
)

func TestAPanicInTheHeartbeatIsLogged(t *testing.T) {
	var log strings.Builder
	p := &Presence{log: slog.New(slog.NewTextHandler(&log, nil))} // it has no store to write to
	Start(t.Context(), p.Heartbeat)()
	if got := log.String(); !strings.Contains(got, "the heartbeat has stopped") || !strings.Contains(got, "a bug in crawlrun") {
		t.Errorf("the log has %q", got)
	}
}
