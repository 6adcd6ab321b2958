package worker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/download"
	"crawlrun/internal/panics"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

const (
	loginExpired = "the site asks for a login"

	sessionNote   = "login/session"
	loginLockNote = "login/lock"
	loginPoll     = 50 * time.Millisecond
	// loginLockTTL frees the lock of a worker that died while it logged in.
	loginLockTTL = 10 * time.Second
	// A random part of nonceSize tells two logins' notes apart, even if their cookies are the same.
	nonceSize = 8
)

// login shares one session among all workers, through the store's notes.
type login struct {
	id     []byte
	plan   *crawl.Plan
	store  *crawl.Store
	client *download.Downloader
	log    *slog.Logger
	latest atomic.Pointer[session]

	mu sync.Mutex
	// refused is the answer to a login that the site turned down. It is not
	// asked again, since repeats can lock an account, until the run is reopened.
	refused   error
	refusedIn time.Time
	// unanswered is how the last try failed, for the requests that were waiting on it.
	unanswered   error
	unansweredAt time.Time
}

var noSession = &session{}

func (l *login) current(ctx context.Context, run value.Run, opened time.Time) (*session, error) {
	if l.plan.Spec.Login == nil {
		return noSession, nil
	}
	s := l.latest.Load()
	if s == nil || s.run != run.ID {
		s = noSession
	} else if !s.expired.Load() {
		return s, nil
	}
	return l.renew(ctx, run, opened, s)
}

// renew gives a session other than stale: another worker's if there is one,
// else a new one.
func (l *login) renew(ctx context.Context, run value.Run, opened time.Time, stale *session) (*session, error) {
	asked := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.latest.Load(); s != nil && s != stale && s.run == run.ID {
		return s, nil
	}
	if l.refused != nil && l.refusedIn.Equal(opened) {
		return nil, l.refused
	}
	if l.unansweredAt.After(asked) {
		return nil, l.unanswered
	}
	s, err := loop.RetryValue(ctx, l.log, func() (*session, error) { return l.shareOrLogIn(ctx, run, stale) })
	if _, refused := errors.AsType[*crawl.StoppedError](err); refused {
		l.refused, l.refusedIn = err, opened
	} else if retriable(err) {
		l.unanswered, l.unansweredAt = err, time.Now()
	} else if err == nil {
		s.inherit(stale)
		l.latest.Store(s)
	}
	return s, err
}

func (l *login) shareOrLogIn(ctx context.Context, run value.Run, stale *session) (*session, error) {
	for locked := false; ; {
		note, err := l.store.Note(ctx, sessionNote)
		if err != nil {
			return nil, err
		}
		if rest, ok := bytes.CutPrefix(note, []byte(run.ID)); ok && !bytes.Equal(note, stale.note) {
			shared, err := extract.ReadSession(rest[min(len(rest), nonceSize):])
			for _, secret := range shared.Secrets() {
				l.plan.Spec.Secrets().Add(secret)
			}
			return newSession(shared, run.ID, note), err
		}
		if locked {
			return l.logIn(ctx, run)
		}
		if locked, err = l.store.SwapNote(ctx, loginLockNote, nil, l.id, loginLockTTL); err != nil {
			return nil, err
		}
		if locked {
			defer l.holdLock(ctx)()
		} else if !loop.Sleep(ctx, loginPoll) {
			return nil, ctx.Err()
		}
	}
}

// holdLock renews the lock until the function that it returns gives it up.
func (l *login) holdLock(ctx context.Context) (unlock func()) {
	stop := loop.Start(ctx, func(held context.Context) {
		panics.Log(l.log, "the lock on the login is no longer renewed", func() {
			for loop.Sleep(held, loginLockTTL/4) {
				_, _ = l.store.SwapNote(ctx, loginLockNote, l.id, l.id, loginLockTTL) // at worst, a second login
			}
		})
	})
	return func() {
		stop()
		_, _ = l.store.SwapNote(ctx, loginLockNote, l.id, nil, 0) // else it expires
	}
}

func (l *login) logIn(ctx context.Context, run value.Run) (*session, error) {
	made, err := l.client.Login(ctx, run)
	if err != nil {
		if ctx.Err() != nil || retriable(err) {
			return nil, err
		}
		return nil, &crawl.StoppedError{Reason: l.plan.Redact(err.Error())}
	}
	l.log.Info("logged in")
	note := noteOf(made, run.ID)
	return newSession(made, run.ID, note), l.store.PutNote(ctx, sessionNote, note, 0)
}

func noteOf(s extract.Session, run string) []byte {
	return s.Append([]byte(run + rand.Text()[:nonceSize]))
}

// keepRenewed takes the session's cookies that an answer has replaced, and once they are shared, gives
// them to the other workers too.
func (l *login) keepRenewed(ctx context.Context, a *attempt) {
	s := a.session
	if s == noSession || !s.answered(a.visit, a.Response.Jar.Without(a.Sent.Jar)) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	note := noteOf(s.renewedSession(), s.run)
	if swapped, _ := l.store.SwapNote(ctx, sessionNote, s.note, note, 0); swapped { // at worst, another login
		s.note = note
	}
}
