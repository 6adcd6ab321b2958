package pace

import (
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/web"
)

// rig plays the store's part for one host, on a clock that the test moves.
type rig struct {
	*Governor
	now   time.Time
	state store.Host
}

func newRig() *rig {
	r := &rig{now: time.Unix(1e9, 0)}
	r.Governor = New(time.Minute, func() time.Time { return r.now })
	return r
}

func (r *rig) sync() {
	for _, c := range r.Changes() {
		if until := r.now.Add(c.Pause); until.After(r.state.PausedUntil) {
			r.state.PausedUntil = until
		}
		if c.Pace != nil && c.Version == r.state.Version {
			r.state.Pace = *c.Pace
			r.state.Version++
		}
	}
	r.Observe(map[string]store.Host{"h": r.state}, r.now)
}

func (r *rig) answer(status int) {
	r.now = r.now.Add(time.Millisecond)
	r.Answered("h", Answer{Status: status, Began: r.now})
	r.sync()
}

func TestSettlesBelowAHostsRate(t *testing.T) {
	for _, limit := range []int{2, 50, 400} {
		r := newRig()
		var second int64
		var inSecond, sent, refused int
		start := r.now
		for ; r.now.Sub(start) < 5*time.Minute; sent++ {
			r.now = r.now.Add(max(r.state.Gap, time.Millisecond))
			if r.now.Before(r.state.PausedUntil) {
				r.now = r.state.PausedUntil
			}
			if r.now.Unix() != second {
				second, inSecond = r.now.Unix(), 0
			}
			inSecond++
			r.state.Recent = inSecond
			a := Answer{Status: 200, Began: r.now}
			if inSecond > limit {
				a.Status, a.RetryAfter = 429, time.Second
				refused++
			}
			r.Answered("h", a)
			r.sync()
		}
		if refused*10 > sent || (sent-refused)*10 < limit*300*6 {
			t.Errorf("limit %d/s: %d sent in 300 s, %d refused; want under 10%% refused and 60%% of the limit used", limit, sent, refused)
		}
	}
}

func TestSpeedsUpAgain(t *testing.T) {
	r := newRig()
	r.answer(429)
	if r.state.Gap == 0 {
		t.Fatal("a 429 did not slow the host")
	}
	for range 60 {
		r.now = r.now.Add(time.Second)
		r.answer(200)
	}
	if r.state.Gap != 0 {
		t.Errorf("gap is still %v after a quiet minute", r.state.Gap)
	}
}

func TestOnlyFrequent503sSlowAHost(t *testing.T) {
	for every, slowed := range map[int]bool{50: false, 3: true} {
		r := newRig()
		for i := range 200 {
			if i%every == 0 {
				r.answer(503)
			} else {
				r.answer(200)
			}
		}
		if got := r.state.Gap > 0; got != slowed {
			t.Errorf("one 503 in %d: slowed = %v", every, got)
		}
	}
}

func TestRetryAfterPausesAHost(t *testing.T) {
	r := newRig()
	r.Answered("h", Answer{Status: 429, Began: r.now, RetryAfter: time.Minute})
	r.sync()
	if got := r.state.PausedUntil.Sub(r.now); got != time.Minute {
		t.Errorf("paused for %v", got)
	}
}

func TestOutageIsWaitedOutForABoundedTime(t *testing.T) {
	r := newRig()
	opened := r.now
	r.answer(200)
	if v, began := r.Down("h", "refused", false); v != Wait || !began {
		t.Fatalf("first failure: %v, %v", v, began)
	}
	r.sync()
	if r.state.Slots != 1 || !r.state.PausedUntil.After(r.now) {
		t.Errorf("a host that is down is not paused and probed: %+v", r.state)
	}
	r.now = r.now.Add(time.Minute)
	if v, _ := r.Down("h", "refused", false); v != GiveUp {
		t.Errorf("after the bound: %v", v)
	}
	r.sync()
	if cause, dead := r.Dead("h", opened); !dead || cause != "refused" {
		t.Errorf("Dead = %q, %v", cause, dead)
	}
	if _, dead := r.Dead("h", r.now.Add(time.Second)); dead {
		t.Error("a run opened later inherits the verdict")
	}
	r.answer(200)
	if r.state.Slots != 0 || Describe(r.state, r.now) != "" {
		t.Errorf("an answer did not end the outage: %+v", r.state)
	}
}

func TestHostThatNeverAnsweredFailsFast(t *testing.T) {
	r := newRig()
	if v, _ := r.Down("h", "refused", false); v != Retry {
		t.Errorf("first failure: %v", v)
	}
	r.sync()
	r.now = r.now.Add(neverAnswered)
	if v, _ := r.Down("h", "refused", false); v != GiveUp {
		t.Errorf("later: %v", v)
	}
}

func TestOneBurstOf429sSlowsAHostOnce(t *testing.T) {
	r := newRig()
	r.state.Recent = 70
	r.sync()
	r.answer(429)
	first := r.state.Gap
	for range 30 {
		r.answer(429)
	}
	if r.state.Gap != first {
		t.Errorf("the gap went from %v to %v", first, r.state.Gap)
	}
}

func TestRobotsCannotEndAnOutageThatAPageFound(t *testing.T) {
	r := newRig()
	page := &web.Request{}
	r.Answered("h", Answer{Status: 200, Began: r.now, Repeatable: page})
	for range suspectAfter {
		if r.ProbePage("h") != nil {
			t.Fatal("a stray failure costs a page's probe")
		}
		r.Failed("h")
	}
	if r.ProbePage("h") != page || r.Probed("h", true, false) {
		t.Fatal("the page that worked was not asked, or its failure did not count")
	}
	r.Down("h", "status 502", false)
	r.sync()
	newcomer := New(time.Minute, r.clock)
	newcomer.Observe(map[string]store.Host{"h": r.state}, r.now)
	if newcomer.Probed("h", false, true) {
		t.Error("a worker that knows no page ended the outage")
	}
	if r.answer(200); !r.Probed("h", false, true) {
		t.Error("the outage outlasts a good page")
	}
}
