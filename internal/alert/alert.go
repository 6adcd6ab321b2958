// Package alert delivers an alert to webhooks, chat groups and mail boxes.
// Whether to raise one, and whether it is a repeat, is for the caller to decide.
//
// No alert and no error holds a secret. An alert's text cannot mention anyone,
// or add markup or a mail header. Sending takes a bounded time, and a broken
// channel does not hold up the others.
package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"crawlrun/internal/panics"
	"crawlrun/internal/secret"
	"crawlrun/internal/terminal"
	"crawlrun/internal/xslices"
)

const (
	attempts     = 3
	attemptLimit = 10 * time.Second
	sendLimit    = 30 * time.Second
	firstBackoff = time.Second

	maxTitle = 200
	maxText  = 64 << 10
	maxError = 400
)

// Alert is one notification.
type Alert struct {
	// Spec is the spec's name.
	Spec string
	// Kind is a fixed word for programs, such as "stalled".
	Kind string
	// Title is one line. Text may be several, or empty.
	Title, Text string
	// Time is the time of sending, if left zero.
	Time time.Time
}

// headline always starts with "crawlrun", for chat robots that ask for a keyword.
func (a Alert) headline() string { return "crawlrun " + a.Spec + ": " + a.Title }

func (a Alert) plain() string { return strings.TrimSpace(a.headline() + "\n" + a.Text) }

// A channel is one destination, and is safe for concurrent use.
type channel interface {
	// prepare returns the delivery of a, which is called again after any error but a permanentError.
	prepare(a Alert) delivery
	// secrets lists what would let a reader send to the channel.
	secrets() []string
}

// delivery makes one attempt. Its context ends when it returns.
type delivery func(context.Context) error

// permanentError marks an error that is not worth retrying.
type permanentError struct{ error }

// retryAfterError is an error with the wait that the receiver asked for.
type retryAfterError struct {
	error
	wait time.Duration
}

// Sender sends to all of a spec's channels. It is safe for concurrent use.
type Sender struct {
	channels []namedChannel
	secrets  *secret.Set

	backoff, attemptLimit time.Duration
}

type namedChannel struct {
	channel
	name string
}

// Send tries each channel up to three times, all at once, and returns within
// 30 seconds. The error joins one for each channel that did not take the alert.
// A channel whose answer was lost may get the alert twice.
func (s *Sender) Send(ctx context.Context, a Alert) error {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	a = s.clean(a)
	errs := make([]error, len(s.channels))
	var sending sync.WaitGroup
	for i, c := range s.channels {
		sending.Go(func() {
			if err := panics.Catch(func() error { return s.persist(ctx, c.prepare(a)) }); err != nil {
				// The cause is not wrapped, since it may hold the URL.
				errs[i] = fmt.Errorf("%s: %s", c.name, s.line(err.Error(), maxError))
			}
		})
	}
	sending.Wait()
	return errors.Join(errs...)
}

// Channels is the number of destinations, to compare with the number of errors that Send joins.
func (s *Sender) Channels() int { return len(s.channels) }

func (s *Sender) persist(ctx context.Context, deliver delivery) error {
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		err := s.attempt(ctx, deliver)
		if err == nil || attempt == attempts || errors.As(err, new(permanentError)) {
			return err
		}
		wait := s.backoff << (attempt - 1)
		if asked, ok := errors.AsType[retryAfterError](err); ok {
			wait = max(wait, asked.wait)
		}
		if wait >= time.Until(deadline) {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

func (s *Sender) attempt(ctx context.Context, deliver delivery) error {
	ctx, cancel := context.WithTimeout(ctx, s.attemptLimit)
	defer cancel()
	err := deliver(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("no answer in time")
	}
	return err
}

// clean redacts, escapes and truncates an alert. Redacting comes first, since an escaped or cut secret would not be recognised.
func (s *Sender) clean(a Alert) Alert {
	a.Spec, a.Kind, a.Title = s.line(a.Spec, maxTitle), s.line(a.Kind, maxTitle), s.line(a.Title, maxTitle)
	lines := strings.Split(cut(s.secrets.Redact(a.Text), maxText), "\n")
	a.Text = cut(strings.Join(xslices.Map(lines, terminal.Safe), "\n"), maxText)
	if a.Time.IsZero() {
		a.Time = time.Now()
	}
	return a
}

func (s *Sender) line(text string, limit int) string {
	return cut(terminal.Safe(s.secrets.Redact(text)), limit)
}

const ellipsis = "…"

// cut shortens s to at most limit bytes, between characters, and marks the cut.
func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}
