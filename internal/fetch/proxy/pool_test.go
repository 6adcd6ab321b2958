package proxy

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/panics"
)

func stopClock(p *Pool) *time.Time {
	now := time.Unix(1e9, 0)
	p.now = func() time.Time { return now }
	return &now
}

func picks(t *testing.T, p *Pool, n int) (hosts string) {
	t.Helper()
	for range n {
		m, err := p.Pick(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		hosts += m.URL.Hostname()
	}
	return hosts
}

func TestFailingProxyIsRested(t *testing.T) {
	p := NewPool([]*url.URL{{Host: "a"}, {Host: "b"}}, nil)
	now, a, b := stopClock(p), p.members[0], p.members[1]
	expect := func(when, want string) {
		t.Helper()
		if got := picks(t, p, len(want)); got != want {
			t.Fatalf("%s: picked %s, want %s", when, got, want)
		}
	}
	p.Failed(a, false)
	p.Failed(a, false)
	expect("in doubt", "abab")
	p.Failed(a, false)
	expect("resting", "bbb")
	*now = now.Add(firstCooldown)
	expect("rested", "ab")
	p.Failed(a, true)
	*now = now.Add(firstCooldown)
	expect("resting for twice as long", "bb")
	*now = now.Add(time.Second)
	p.Failed(b, true)
	expect("all resting", "aa")
	p.Succeeded(b)
	expect("mended", "bb")
}

func TestProvider(t *testing.T) {
	list, failure := "<html>over quota</html>", error(nil)
	p := NewPool(nil, &Provider{Refresh: time.Hour, Fetch: func() ([]byte, error) { return []byte(list), failure }})
	now := stopClock(p)
	if _, err := p.Pick(t.Context()); err == nil || !strings.Contains(err.Error(), "no host:port line") {
		t.Fatalf("an answer with no proxy gave %v", err)
	}
	for _, c := range []struct {
		list    string
		failure error
		want    string
	}{{"\uFEFFa:1\r\n\r\n", nil, "a"}, {"", errors.New("down"), "a"}, {"a:1\nb:1", nil, "b"}} {
		list, failure, *now = c.list, c.failure, now.Add(minRefreshGap)
		if got := picks(t, p, 1); got != c.want {
			t.Fatalf("from %q, picked %s, want %s", c.list, got, c.want)
		}
		p.Failed(p.members[0], true)
	}

	list, *now = "c:1", now.Add(time.Hour)
	for picks(t, p, 1) != "c" { // a refresh does not hold up requests
		time.Sleep(time.Millisecond)
	}
}

func TestParse(t *testing.T) {
	d := Defaults{Scheme: "socks5", User: url.UserPassword("me", "p@ss")}
	for text, want := range map[string]string{"a.test:1080": "socks5://me:p%40ss@a.test:1080", "https://u:p@a.test/": "https://u:p@a.test/"} {
		if u, err := d.Parse(text); err != nil || u.String() != want {
			t.Errorf("%s gives %v, %v", text, u, err)
		}
	}
	for _, text := range []string{"a.test", "ftp://u:hunter2@a.test:1", "http://u:hunter2#@a.test:1", "a.test:1:u:hunter2"} {
		if _, err := d.Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAPanicInARefreshIsAnError(t *testing.T) {
	p := NewPool(nil, &Provider{Refresh: time.Hour, Fetch: func() ([]byte, error) { panic("oops") }})
	if _, err := p.Pick(t.Context()); !errors.Is(err, panics.ErrBug) {
		t.Fatalf("got %v", err)
	}
}
