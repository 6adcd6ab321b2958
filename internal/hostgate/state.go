package hostgate

import (
	"math/rand/v2"
	"time"

	"crawlrun/internal/store"
)

const (
	stateFormat = 1
	// linger is how long a spec counts as at work on a host after its next request could have begun.
	linger = 3 * time.Second
	// A process that has requests open or waiting says so each refreshEvery. After silentLimit it is taken for dead.
	refreshEvery, silentLimit = time.Second, 4 * time.Second
)

// An instant is a Unix time in microseconds, by the clock of the state that it is in.
type instant int64

func instantOf(t time.Time) instant               { return instant(t.UnixMicro()) }
func (i instant) add(d time.Duration) instant     { return i + instant(d.Microseconds()) }
func (i instant) sub(j instant) time.Duration     { return time.Duration(i-j) * time.Microsecond }
func (i instant) roundUp(d time.Duration) instant { return (i - i%instant(d.Microseconds())).add(d) }

// state is all that is known of one host. On a board it is JSON.
type state struct {
	Format int `json:"format"`
	// Last is the latest start that has been dealt, and Draw the part of the jitter that follows it.
	Last        instant `json:"last"`
	Draw        float64 `json:"draw"`
	PausedUntil instant `json:"paused_until"`
	// Users has the visitors that are at work on the host, by their ids.
	Users map[string]*user `json:"users"`
	// Dealt counts the starts.
	Dealt int64 `json:"dealt"`
}

// A user is a visitor as the others see it.
type user struct {
	Spec string `json:"spec"`
	// Its limits apply until Until, and its counts until Alive.
	PerHost int           `json:"per_host"`
	Gap     time.Duration `json:"gap"`
	Jitter  time.Duration `json:"jitter"`
	Until   instant       `json:"until"`
	Alive   instant       `json:"alive"`
	Waiting int           `json:"waiting"`
	// Open includes Starts, which have been dealt to it and which its process has yet to collect.
	Open   int       `json:"open"`
	Starts []instant `json:"starts,omitempty"`
	// Served is its place in the line: Dealt, as of its last start or its arrival.
	Served int64 `json:"served"`
}

// A report is what one process knows of a host, by its own clock.
type report struct {
	last, pausedUntil time.Time
	visits            []visitReport
}

type visitReport struct {
	id, spec      string
	limits        store.Limits
	waiting, open int
	// until is when its limits lapse. It is zero if it has left.
	until time.Time
}

// update takes in a report, deals all the starts that are due, and gives those of
// the report's visitors. Other processes collect theirs when they next report.
func (s *state) update(r report, local time.Time, skew time.Duration) (starts map[string][]instant) {
	now := instantOf(local.Add(skew))
	s.Format = stateFormat
	// A skew that has been measured again must not move a time that was converted before.
	const noise = 5 * time.Millisecond
	if last := instantOf(r.last.Add(skew)); last > s.Last.add(noise) {
		s.Last = last
	}
	s.PausedUntil = max(s.PausedUntil, instantOf(r.pausedUntil.Add(skew)))
	if s.Users == nil {
		s.Users = map[string]*user{}
	}
	for _, v := range r.visits {
		u := s.Users[v.id]
		if u == nil {
			u = &user{Spec: v.spec, Served: s.Dealt}
			s.Users[v.id] = u
		}
		// Rounding lets a process that only polls leave the value as it is, so that no other's swap fails.
		u.Until, u.Alive = instantOf(v.until.Add(skew)).roundUp(refreshEvery), now.add(silentLimit).roundUp(refreshEvery)
		u.PerHost, u.Gap, u.Jitter = v.limits.PerHost, v.limits.Gap, v.limits.Jitter
		u.Starts = u.Starts[:min(len(u.Starts), v.waiting)]
		u.Open, u.Waiting = v.open+len(u.Starts), v.waiting-len(u.Starts)
	}
	for id, u := range s.Users {
		if u.Alive < now {
			u.Open, u.Waiting, u.Starts = 0, 0, nil
		}
		if u.Until < now {
			delete(s.Users, id)
		}
	}
	s.deal(now, len(s.Users) > len(r.visits))
	starts = map[string][]instant{}
	for _, v := range r.visits {
		if u := s.Users[v.id]; u != nil {
			starts[v.id], u.Starts = u.Starts, nil
		}
	}
	return starts
}

// deal gives each start to the waiting user that has gone longest without one.
// remote says that some users are in other processes.
func (s *state) deal(now instant, remote bool) {
	earliest := now
	if remote && s.gap() > 0 {
		// A start that was collected after its time would come too close to the next.
		earliest = now.add(pollEvery)
	}
	for !s.full() && s.nextStart() <= now.add(store.Lookahead) {
		var first *user
		for _, u := range s.Users {
			if u.Waiting > 0 && (first == nil || u.Served < first.Served) {
				first = u
			}
		}
		if first == nil {
			return
		}
		s.Last, s.Draw, s.Dealt = max(earliest, s.nextStart()), rand.Float64(), s.Dealt+1
		first.Waiting, first.Open, first.Served = first.Waiting-1, first.Open+1, s.Dealt
		first.Starts = append(first.Starts, s.Last)
	}
}

// gap is the longest that any user asks for after the last start.
func (s *state) gap() (gap time.Duration) {
	for _, u := range s.Users {
		gap = max(gap, u.Gap+time.Duration(s.Draw*float64(u.Jitter)))
	}
	return gap
}

func (s *state) nextStart() instant {
	if gap := s.gap(); gap > 0 {
		return max(s.Last.add(gap), s.PausedUntil)
	}
	return s.PausedUntil
}

// full reports whether the host has as many requests open as any user allows. The
// store of a spec that has the host to itself has counted already, and more exactly.
func (s *state) full() bool {
	open, most := 0, 0
	for _, u := range s.Users {
		if open += u.Open; u.PerHost > 0 && (most == 0 || u.PerHost < most) {
			most = u.PerHost
		}
	}
	return most > 0 && open >= most && s.contended()
}

// contended reports whether the users are of more than one spec.
func (s *state) contended() bool {
	var first *user
	for _, u := range s.Users {
		if first == nil {
			first = u
		} else if u.Spec != first.Spec {
			return true
		}
	}
	return false
}

// end is when nothing in the state will matter any more.
func (s *state) end(now instant) instant {
	end := max(now.add(linger), s.PausedUntil)
	for _, u := range s.Users {
		end = max(end, u.Until)
	}
	return end
}
