package worker

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"crawlrun/extract"
	"crawlrun/internal/web"
)

const (
	allTurns = math.MaxInt32
	// renewalWait is how long a refused request waits for those under way, which may bring a renewed cookie.
	renewalWait = 2 * time.Second
)

// A session is one login. Its note begins with the id of the run that it is for, and is guarded by login.mu.
//
// A page may replace the login's cookies. The new ones at first stay in that page's chain, since they may
// hold a choice such as a region. Once the site refuses the old ones, all requests share the newest.
// If it then refuses a cookie that was only just replaced, requests are sent one at a time.
type session struct {
	extract.Session
	run  string
	note []byte
	// expired is set once a rule has asked for a new login, and no more is sent with this one.
	expired atomic.Bool
	// A request that is under way holds one of turns, or all of them if it must be alone.
	turns *semaphore.Weighted

	mu sync.Mutex
	// renewed has the newest of the cookies that pages have replaced, and renewals counts those pages.
	renewed  web.Jar
	renewals int
	// sharingWorks says that the site has accepted a shared cookie.
	shared, sharingWorks, oneAtATime bool
}

func newSession(s extract.Session, run string, note []byte) *session {
	return &session{Session: s, run: run, note: note, turns: semaphore.NewWeighted(allTurns)}
}

// A visit is one request's use of a session.
type visit struct {
	extract.Session
	// renewals is how many of the session's renewals the cookies include.
	renewals      int
	shared, alone bool
	// end lets other requests go. It may be called twice.
	end func()
}

var errExpired = errors.New("the session expired while the request waited for its turn")

// begin waits until a request may be sent.
func (s *session) begin(ctx context.Context) (visit, error) {
	if s == noSession {
		return visit{end: func() {}}, nil
	}
	s.mu.Lock()
	v, turns := visit{Session: s.Session, alone: s.oneAtATime}, int64(1)
	s.mu.Unlock()
	if v.alone {
		turns = allTurns
	}
	if err := s.turns.Acquire(ctx, turns); err != nil {
		return v, err
	}
	v.end = sync.OnceFunc(func() { s.turns.Release(turns) })
	if s.expired.Load() {
		v.end()
		return v, errExpired
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shared {
		v.Jar, v.renewals, v.shared = s.Jar.With(s.renewed), s.renewals, true
	}
	return v, nil
}

// answered records the cookies that a page set, and reports whether there are new ones to share.
func (s *session) answered(v visit, set web.Jar) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sharingWorks = s.sharingWorks || v.shared
	if set = set.Replacing(s.Jar); len(set) == 0 {
		return false
	}
	s.renewed = s.renewed.With(set)
	s.renewals++
	return s.shared
}

func (s *session) renewedSession() extract.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return extract.Session{Values: s.Values, Jar: s.Jar.With(s.renewed)}
}

// refused ends a visit that was asked to log in. It reports whether there are newer cookies to try;
// if not, the session has expired.
func (s *session) refused(ctx context.Context, v visit) (tryAgain bool) {
	defer v.end()
	if !v.alone && !s.expired.Load() {
		v.end()
		ctx, cancel := context.WithTimeout(ctx, renewalWait)
		defer cancel()
		if s.turns.Acquire(ctx, allTurns) == nil {
			defer s.turns.Release(allTurns)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expired.Load() || v.renewals == s.renewals {
		s.expired.Store(true)
		return false
	}
	s.shared, s.oneAtATime = true, s.oneAtATime || v.shared
	return true
}

// inherit shares cookies from the start, if that worked for the session before.
func (s *session) inherit(old *session) {
	old.mu.Lock()
	defer old.mu.Unlock()
	s.shared = old.sharingWorks
}
