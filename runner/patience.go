package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"crawlrun/internal/store"
)

const (
	firstOutageWait = 100 * time.Millisecond
	lastOutageWait  = 3 * time.Second
	outageReminder  = time.Minute
)

// An outage paces and logs the tries to reach something that is down.
type outage struct {
	log         *slog.Logger
	began, told time.Time
}

// failed records a failed try, and returns how long to wait before the next.
func (o *outage) failed(err error) time.Duration {
	now := time.Now()
	if o.began.IsZero() {
		o.began = now
	}
	if now.Sub(o.told) > outageReminder {
		o.told = now
		o.log.Warn("waiting out an outage; nothing is lost", "error", err)
	}
	return min(max(now.Sub(o.began)/2, firstOutageWait), lastOutageWait)
}

func (o *outage) over() {
	if !o.began.IsZero() {
		o.log.Info("the outage is over", "lasted", time.Since(o.began).Round(time.Millisecond))
		o.began, o.told = time.Time{}, time.Time{}
	}
}

// patiently repeats a call to the store for as long as the store is unavailable.
func patiently(ctx context.Context, log *slog.Logger, call func() error) error {
	o := outage{log: log}
	for {
		err := call()
		if !errors.Is(err, store.ErrUnavailable) {
			if err == nil {
				o.over()
			}
			return err
		}
		if ctx.Err() != nil || !sleep(ctx, o.failed(err)) {
			return err
		}
	}
}
