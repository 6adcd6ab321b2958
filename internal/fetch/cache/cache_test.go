package cache

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const day = 24 * time.Hour

// newCache gives a cache, and the clock that it reads.
func newCache(t testing.TB, maxAge *time.Duration) (*Cache, *time.Time) {
	now := time.Now()
	spec := schema.Spec{Globals: eval.NewGlobals(nil, nil)}
	return &Cache{Dir: t.TempDir(), MaxAge: maxAge, Secrets: spec.Secrets(), Now: func() time.Time { return now }}, &now
}

func get(path string) *web.Request {
	return &web.Request{Method: http.MethodGet, URL: "http://tides.example" + path, CacheKey: path}
}

func keep(t testing.TB, c *Cache, req *web.Request, resp web.Response) (path string) {
	t.Helper()
	resp.URL = req.URL
	must(t, c.Store(req, &resp))
	return c.path(req.CacheKey, req)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhenAnEntryAnswers(t *testing.T) {
	page, week := web.Response{Status: 200}, new(7*day)
	for name, tc := range map[string]struct {
		maxAge *time.Duration
		path   string
		kept   web.Response
		later  time.Duration
		change func(*web.Request)
		want   State
	}{
		"young":                     {maxAge: week, kept: page, later: 6 * day, want: Fresh},
		"old":                       {maxAge: week, kept: page, later: 7 * day, want: Stale},
		"from the future":           {maxAge: week, kept: page, later: -time.Hour, want: Stale},
		"max_age 0":                 {maxAge: new(time.Duration), kept: page, want: Stale},
		"robots.txt after a day":    {maxAge: week, path: "/robots.txt", kept: page, later: day, want: Stale},
		"an error":                  {maxAge: week, kept: web.Response{Status: 403}, want: Stale},
		"sets a cookie":             {maxAge: week, kept: web.Response{Status: 200, Header: http.Header{"Set-Cookie": {"a=b"}}}, want: Stale},
		"a redirect set a cookie":   {maxAge: week, kept: web.Response{Status: 200, RedirectSetCookie: true}, want: Stale},
		"another date in its URL":   {maxAge: week, kept: page, change: func(r *web.Request) { r.URL += "?day=2" }, want: Absent},
		"another date in its body":  {maxAge: week, kept: page, change: func(r *web.Request) { r.Body = []byte("day=2") }, want: Absent},
		"another version":           {maxAge: week, kept: page, change: func(r *web.Request) { r.Version = "2" }, want: Stale},
		"a page that always asks":   {maxAge: week, kept: page, change: func(r *web.Request) { r.AlwaysAsk = true }, want: Stale},
		"a retry":                   {maxAge: week, kept: page, change: func(r *web.Request) { r.Fresh = true }, want: Absent},
		"bare, and ancient":         {kept: web.Response{Status: 404}, later: 1000 * day, change: func(r *web.Request) { r.URL += "?sign=2" }, want: Fresh},
		"bare, and another version": {kept: page, change: func(r *web.Request) { r.Version = "2" }, want: Stale},
	} {
		c, now := newCache(t, tc.maxAge)
		req := get(cmp.Or(tc.path, "/"))
		req.Version = "1"
		keep(t, c, req, tc.kept)
		if *now = now.Add(tc.later); tc.change != nil {
			tc.change(req)
		}
		if got := c.Find(req).State; got != tc.want {
			t.Errorf("%s: state %d, want %d", name, got, tc.want)
		}
	}
}

func TestAnEntryOfFormat1StillAnswers(t *testing.T) {
	c, _ := newCache(t, nil)
	old, req := get("/old"), get("/old")
	req.CacheKey, req.FormerCacheKey = "/old with headers", "/old"
	path := keep(t, c, old, web.Response{Status: 200})
	if c.Find(req).State != Absent {
		t.Error("an entry that was fetched with no headers answers a request that has them")
	}
	const content = "\x00\xc8\x00" + "\x03\x00" + "\x03\x04page" + "\x03\x04Etag" + "\x03\x03\"1\""
	must(t, os.WriteFile(path, binary.BigEndian.AppendUint32([]byte(format1Line+content), crc32.ChecksumIEEE([]byte(content))), 0o600))
	for _, r := range []*web.Request{old, req} {
		if e := c.Find(r); e.State != Fresh || string(c.Load(e, r).Body) != "page" {
			t.Errorf("the entry is %+v", e)
		}
	}
	c.MaxAge = new(day)
	if v := c.Validator(c.Find(req), req); v == nil || v.Value != `"1"` {
		t.Errorf("its age is unknown, so the site must be asked; the validator is %v", v)
	}
}

func TestEntriesAreSmallAndDamageIsNeverRead(t *testing.T) {
	c, _ := newCache(t, nil)
	req, body := get("/"), strings.Repeat("<li>high water</li>", 1000)
	path := keep(t, c, req, web.Response{Status: 200, Body: []byte(body)})
	whole, err := os.ReadFile(path)
	must(t, err)
	if len(whole) > len(body)/10 || string(c.Load(c.Find(req), req).Body) != body {
		t.Fatalf("the entry has %d bytes, or another body", len(whole))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range whole {
		flipped := []byte(string(whole))
		flipped[i] ^= byte(1 + random.IntN(255))
		for _, damaged := range [][]byte{whole[:i], flipped} {
			must(t, os.WriteFile(path, damaged, 0o600))
			if resp := c.Load(c.Find(req), req); resp != nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestSweepRemovesOnlyUnusedEntries(t *testing.T) {
	c, now := newCache(t, new(10*day))
	aged := func(path string, age time.Duration) string {
		must(t, os.Chtimes(path, time.Time{}, now.Add(-age)))
		return path
	}
	unused := aged(keep(t, c, get("/unused"), web.Response{Status: 200}), 41*day)
	used := aged(keep(t, c, get("/used"), web.Response{Status: 200}), 39*day)
	users := filepath.Join(filepath.Dir(unused), "notes.txt")
	must(t, os.WriteFile(users, nil, 0o600))
	aged(users, 400*day)

	bare := *c
	if bare.MaxAge = nil; bare.Sweep(t.Context(), *now) != 0 || c.Sweep(t.Context(), *now) != 1 {
		t.Error("only a cache with max_age removes entries, and here just one")
	}
	for path, want := range map[string]bool{unused: false, used: true, users: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestCopiesOutliveTheirEntryUntilTheyAreSwept(t *testing.T) {
	c, now := newCache(t, new(time.Duration))
	req := get("/feed")
	for _, body := range []string{"a at noon", "b", "a at night", "c"} {
		*now = now.Add(time.Hour)
		keep(t, c, req, web.Response{Status: 200, Body: []byte(body)})
		must(t, c.KeepCopy(req, body[:1]))
	}
	var bodies []string
	for _, e := range c.Copies(req) {
		bodies = append(bodies, string(c.Load(e, req).Body))
	}
	if got := strings.Join(bodies, ", "); got != "a at night, b" {
		t.Errorf("the earlier copies are %q", got)
	}
	if n := c.Sweep(t.Context(), now.Add(31*day)); n != 4 {
		t.Errorf("removed %d files of an entry and its three copies", n)
	}
}
