package supervisor

import (
	"errors"
	"testing"
	"time"

	"crawlrun/runner/crawl"
)

func TestAFailedSpecWaitsForABackoffOrItsSchedule(t *testing.T) {
	now := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	fault, stop := errors.New("down"), &crawl.StoppedError{Reason: "banned"}
	for _, c := range []struct {
		failures        int
		err             error
		scheduled, want time.Duration
	}{
		{1, fault, 0, 10 * time.Second},
		{4, fault, 0, 80 * time.Second},
		{100000, fault, 0, time.Hour},
		{4, fault, time.Minute, time.Minute},
		{4, fault, 24 * time.Hour, 80 * time.Second},
		{1, stop, 0, time.Hour},
		{1, stop, time.Minute, time.Minute},
		{1, stop, 24 * time.Hour, 24 * time.Hour},
	} {
		var scheduled time.Time
		if c.scheduled > 0 {
			scheduled = now.Add(c.scheduled)
		}
		if got := tryAgainAt(now, c.failures, c.err, scheduled).Sub(now); got != c.want {
			t.Errorf("%+v: waits %s", c, got)
		}
	}
}
