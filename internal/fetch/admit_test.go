package fetch

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"crawlrun/schema"
)

func TestRobotsIsFetchedOnceADayAndObeyedAtEveryHop(t *testing.T) {
	s := serve(t, routes{
		"/robots.txt": redirectTo("/moved.txt"),
		"/moved.txt":  reply(200, compress("\uFEFFUser-agent: *\nCrawl-delay: 2\nDisallow: /cart", "gzip"), "Content-Encoding", "gzip"),
		"/buy":        redirectTo("/cart"),
	})
	c := newClient(t, obeyRobots)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if delay, err := c.Admit(t.Context(), get(s.URL+"/a")); delay != 2*time.Second || err != nil {
				t.Errorf("Admit gave %s, %v", delay, err)
			}
		})
	}
	all.Wait()
	wantError(t, c, get(s.URL+"/cart"), Disallowed, "robots.txt")
	wantError(t, c, get(s.URL+"/buy"), Disallowed, "robots.txt")
	if robots, cart := len(s.requests("/robots.txt")), len(s.requests("/cart")); robots != 1 || cart != 0 {
		t.Errorf("%d requests for robots.txt, and %d forbidden ones", robots, cart)
	}
	age(c.rules, robotsTTL)
	if mustDo(t, c, get(s.URL+"/a")); len(s.requests("/robots.txt")) != 2 {
		t.Error("robots.txt was not fetched again after a day")
	}
}

func TestRobotsThatIsMissingAllowsAll(t *testing.T) {
	const forbidAll = "User-agent: *\nDisallow: /"
	for _, h := range []http.HandlerFunc{reply(404, forbidAll), reply(403, forbidAll), redirectTo("/robots.txt"), reply(200, strings.Repeat("#\n", 1<<20)+forbidAll)} {
		wantBody(t, newClient(t, obeyRobots), get(serve(t, routes{"/robots.txt": h}).URL+"/a"), "/a")
	}
}

func TestRobotsThatIsDownHoldsTheHost(t *testing.T) {
	var status atomic.Int32
	s := serve(t, routes{"/robots.txt": func(w http.ResponseWriter, r *http.Request) { reply(int(status.Load()), "", "Retry-After", "3")(w, r) }})
	c, req := newClient(t, obeyRobots), get(s.URL+"/a")
	for _, code := range []int32{429, 503} {
		status.Store(code)
		if e := wantError(t, c, req, RobotsUnavailable, "robots.txt unavailable"); e.Wait != 3*time.Second || len(s.requests("/a")) != 0 {
			t.Errorf("waits %s, after %d requests", e.Wait, len(s.requests("/a")))
		}
	}
	status.Store(200)
	wantBody(t, c, req, "/a")
}

func TestRobotsGroupFollowsTheUserAgent(t *testing.T) {
	s := serve(t, routes{"/robots.txt": reply(200, "User-agent: crawlrun\nDisallow: /a\nUser-agent: mybot\nDisallow: /b")})
	for agent, forbidden := range map[string]string{"": "/a", "Mozilla/5.0 (X11)": "/a", "MyBot/1.0": "/b", "Mozilla/5.0 (compatible; mybot/1.0)": "/b"} {
		c := newClient(t, obeyRobots, func(s *schema.Spec) { s.HTTP.UserAgent = []schema.Setting{schema.Fixed(agent)} })
		wantError(t, c, get(s.URL+forbidden), Disallowed, "robots.txt")
	}
}

func TestProbe(t *testing.T) {
	s := serve(t, routes{"/robots.txt": reply(404, "")})
	c, req, before := newClient(t), get(s.URL+"/a"), time.Now()
	for range 2 {
		if !c.Probe(t.Context(), req, before) || len(s.requests("")) != 1 {
			t.Fatalf("a host that answers is down, after %d requests", len(s.requests("")))
		}
		age(c.probes, -time.Hour)
	}
	s.Close()
	if c.Probe(t.Context(), req, time.Now()) {
		t.Error("an answer from before the failure counted")
	}
	if c.Probe(t.Context(), get(serve(t, routes{"/robots.txt": reply(502, "")}).URL+"/"), before) {
		t.Error("status 502 counted as an answer")
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	date := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	for _, c := range []struct {
		value, date string
		want        time.Duration
		ok          bool
	}{
		{"0", "", 0, true}, {"3", "", 3 * time.Second, true}, {"999999", "", 15 * time.Minute, true}, {"99999999999999999999", "", 15 * time.Minute, true},
		{date(time.Minute), "", time.Minute, true}, {date(-time.Minute), "", 0, true}, {date(-time.Minute), date(-2 * time.Minute), time.Minute, true},
		{"", "", 0, false}, {"-1", "", 0, false}, {"soon", "", 0, false},
	} {
		if got, ok := RetryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, now); got != c.want || ok != c.ok {
			t.Errorf("%q gives %s, %v", c.value, got, ok)
		}
	}
}

// age takes d off the life of each cached value.
func age[V any](c *lookupCache[V], d time.Duration) {
	for key, item := range c.items.Items() {
		if left := item.TTL() - d; left > 0 {
			c.items.Set(key, item.Value(), left)
		} else {
			c.items.Delete(key)
		}
	}
}

func TestLookupCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	c := newLookupCache(t.Context(), newLookups[int](100))
	for key := range 1000 {
		_, _ = c.get(t.Context(), strconv.Itoa(key), func(context.Context) (lookup[int], error) { return lookup[int]{ttl: time.Hour, cost: 1}, nil })
		if _, ok := c.cached("0"); !ok || c.items.Len() > 100 {
			t.Fatalf("after %d keys it holds %d, the first among them: %v", key, c.items.Len(), ok)
		}
	}
}

func TestLookupOutlivesItsCallerAndExpiresEvenInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, loads := newLookupCache(t.Context(), newLookups[int](100)), 0
		load := func(ctx context.Context) (lookup[int], error) {
			time.Sleep(2 * time.Second)
			loads++
			return lookup[int]{value: loads, ttl: time.Minute, cost: 1}, ctx.Err()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.get(impatient, "a", load); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("the caller that gave up got %v", err)
		}
		for _, want := range []int{1, 1, 2} {
			if got, err := c.get(t.Context(), "a", load); got != want || err != nil {
				t.Fatalf("got load %d, %v; want load %d", got, err, want)
			}
			time.Sleep(40 * time.Second)
		}
	})
}
