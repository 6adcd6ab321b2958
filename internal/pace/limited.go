package pace

import (
	"net/http"
	"time"
)

// LimitedCause is why a host is down if Limited says so.
const LimitedCause = "every page gets status 429"

// streak counts the answers in a row that were 429, and among them the first attempts at a page.
type streak struct {
	answers, pages int
	announced      bool
}

func (h *host) countLimited(a Answer) {
	if a.Status != http.StatusTooManyRequests {
		h.limited, h.LimitedSince, h.dirty = streak{}, time.Time{}, h.dirty || !h.LimitedSince.IsZero()
		return
	}
	if h.limited.answers++; !a.Retried {
		h.limited.pages++
	}
}

// Limited says what to do with a request that got a 429. It is an outage once several pages in a row have, or
// several tries on a host that has served no page. No probe is sent, as the host has asked for fewer requests.
// opened is when the run was last started or resumed, and began reports whether this is the start of the outage.
func (g *Governor) Limited(name string, opened time.Time) (verdict Outage, began bool) {
	g.update(name, func(h *host, now time.Time) {
		if h.limited.pages < suspectAfter && (h.limited.answers < suspectAfter || !h.lastGood.IsZero()) {
			verdict = Retry
			return
		}
		if h.LimitedSince.IsZero() || h.LimitedSince.Before(opened) {
			h.LimitedSince, h.dirty = now, true
		}
		lasted := now.Sub(h.LimitedSince)
		// A burst of 429s is ordinary throttling, and worth no warning.
		if verdict = Wait; lasted >= neverAnswered && !h.limited.announced {
			h.limited.announced, began = true, true
		}
		if lasted >= g.maxOutage {
			verdict, h.pause = GiveUp, 0
			h.DownSince, h.DeadUntil, h.Cause, h.dirty = h.LimitedSince, now.Add(deadFor), LimitedCause, true
		}
	})
	return verdict, began
}
