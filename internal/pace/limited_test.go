package pace

import (
	"testing"
	"time"
)

func TestOnly429sAreAnOutageUntilAPageWorks(t *testing.T) {
	r := newRig()
	limited := func(retried bool, want Outage) {
		t.Helper()
		r.Answered("h", Answer{Status: 429, Began: r.now, Retried: retried})
		if got, _ := r.Limited("h", time.Time{}); got != want {
			t.Fatalf("got verdict %d, want %d", got, want)
		}
		r.sync()
	}
	r.answer(200)
	for try := range 5 {
		limited(try > 0, Retry) // one page says nothing of its host
	}
	for range 2 {
		r.answer(200)
		limited(false, Retry)
		limited(false, Retry)
		limited(false, Wait)
		r.now = r.now.Add(50 * time.Second)
		limited(false, Wait)
	}
	r.now = r.now.Add(10 * time.Second)
	limited(false, GiveUp)
	if cause, dead := r.Dead("h", time.Time{}); !dead || cause != LimitedCause {
		t.Errorf("dead is %v, for %q", dead, cause)
	}
}
