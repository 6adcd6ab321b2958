package loop

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/sinks"
)

// Start runs a loop in a goroutine. stop cancels it, and waits for it to return.
func Start(ctx context.Context, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() { cancel(); running.Wait() }
}

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// WithGrace returns a context that ends grace after parent does.
func WithGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// A Wakeup ends one loop's wait from another. It has a buffer of one.
type Wakeup chan struct{}

// Send never blocks. Several sends before a receive count as one.
func (w Wakeup) Send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Transient reports whether err is an outage, which waiting may cure.
func Transient(err error) bool {
	return errors.Is(err, store.ErrUnavailable) || errors.Is(err, sinks.ErrUnavailable) || sqldb.Transient(err)
}

// An Outage paces and logs the tries to reach something that is down.
type Outage struct {
	Log           *slog.Logger
	began, logged time.Time
}

// Failed records a failed try, and returns how long to wait before the next.
func (o *Outage) Failed(err error) time.Duration {
	const shortestWait, longestWait = 100 * time.Millisecond, 3 * time.Second
	now := time.Now()
	if o.began = cmp.Or(o.began, now); now.Sub(o.logged) > time.Minute {
		o.logged = now
		o.Log.Warn("waiting out an outage; nothing is lost", "error", err)
	}
	return min(max(now.Sub(o.began)/2, shortestWait), longestWait)
}

// Over records a try that worked.
func (o *Outage) Over() {
	if !o.began.IsZero() {
		o.Log.Info("the outage is over", "lasted", time.Since(o.began).Round(time.Millisecond))
		*o = Outage{Log: o.Log}
	}
}

// Retry repeats a call to the store for as long as the store is unavailable.
func Retry(ctx context.Context, log *slog.Logger, call func() error) error {
	outage := Outage{Log: log}
	for {
		err := call()
		if err == nil {
			outage.Over()
		}
		if !errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil || !Sleep(ctx, outage.Failed(err)) {
			return err
		}
	}
}

// RetryValue is Retry for a call that has a result.
func RetryValue[T any](ctx context.Context, log *slog.Logger, call func() (T, error)) (result T, err error) {
	err = Retry(ctx, log, func() error { result, err = call(); return err })
	return result, err
}

// Snapshot reads the state of the store, waiting out an outage.
func Snapshot(ctx context.Context, log *slog.Logger, st store.Inspector) (store.Snapshot, error) {
	return RetryValue(ctx, log, func() (store.Snapshot, error) { return st.Snapshot(ctx) })
}
