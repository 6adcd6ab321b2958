package report

import (
	"testing"
	"time"

	"crawlrun/internal/store"
)

func TestNoRateOrTimeLeftWithNoWorker(t *testing.T) {
	s := Status{RunID: "r", Rate: 5, Finish: time.Now().Add(time.Hour)}
	s.explain(store.Snapshot{Run: store.Run{Open: true}, HasLeader: true, Pending: 9})
	if s.State != Running || s.Rate != 0 || s.TimeLeft() != "" {
		t.Errorf("%v at %v a second, with %q left", s.State, s.Rate, s.TimeLeft())
	}
}
