package fetch

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

func cacheIn(dir string) func(*schema.Spec) {
	return func(s *schema.Spec) { s.Dir, s.HTTP.Cache = dir, &schema.Cache{Dir: schema.Fixed("cache")} }
}

// alwaysAsking follows cacheIn.
func alwaysAsking(s *schema.Spec) { s.HTTP.Cache.MaxAge = new(time.Duration) }

func entries(t *testing.T, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "cache", "*", "*"))
	must(t, err)
	return paths
}

func TestCrawlIsReplayedWithNoNetwork(t *testing.T) {
	s := serve(t, routes{
		"/robots.txt": reply(200, "User-agent: *\nDisallow: /cart"),
		"/old":        redirectTo("/new"),
		"/new":        reply(200, "\xB2\xE8", "Content-Type", "text/html; charset=gbk"),
		"/gone":       reply(404, "gone"),
		"/busy":       reply(503, "busy"),
	})
	dir := t.TempDir()
	file := get(s.URL + "/file")
	file.SpoolDir = t.TempDir()
	for _, req := range []*web.Request{get(s.URL + "/old"), get(s.URL + "/gone"), get(s.URL + "/busy"), file} {
		mustDo(t, newClient(t, obeyRobots, cacheIn(dir)), req)
	}
	s.Close()

	c := newClient(t, obeyRobots, cacheIn(dir))
	if resp := wantBody(t, c, get(s.URL+"/old"), "\xB2\xE8"); resp.URL != s.URL+"/new" || resp.Header.Get("Content-Type") != "text/html; charset=gbk" {
		t.Errorf("replayed %s with %v", resp.URL, resp.Header)
	}
	if resp := wantBody(t, c, get(s.URL+"/gone"), "gone"); resp.Status != 404 {
		t.Errorf("replayed status %d", resp.Status)
	}
	if saved, err := os.ReadFile(mustDo(t, c, file).Spooled); string(saved) != "/file" {
		t.Errorf("spooled %q, %v", saved, err)
	}
	wantError(t, c, get(s.URL+"/cart"), Disallowed, "robots.txt")
	if !c.Cached(get(s.URL+"/old")) || c.Cached(get(s.URL+"/busy")) {
		t.Error("Cached is wrong")
	}
}

func TestFreshReplacesABlockPageAndDamageIsFetchedAgain(t *testing.T) {
	var visits atomic.Int32
	s := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		reply(200, []string{"blocked", "page", "page again"}[visits.Add(1)-1])(w, r)
	}})
	dir := t.TempDir()
	c, req, retry := newClient(t, cacheIn(dir)), get(s.URL+"/"), get(s.URL+"/")
	retry.Fresh = true
	wantBody(t, c, req, "blocked")
	wantBody(t, c, req, "blocked")
	wantBody(t, c, retry, "page")
	wantBody(t, c, req, "page")
	if c.Cached(retry) {
		t.Error("a fresh request counts as cached")
	}
	must(t, os.Truncate(entries(t, dir)[0], 60))
	wantBody(t, c, req, "page again")
}

// withKey makes a spec whose requests read env.KEY.
func withKey(t *testing.T, value string) func(*schema.Spec) {
	return func(s *schema.Spec) {
		s.Globals = eval.NewGlobals(nil, func(string) (string, bool) { return value, true })
		var diags schema.Diagnostics
		if diags.Expr(schema.Expr{Text: schema.Text{Value: "env.KEY", Pos: schema.Pos{Line: 1}}}, s.Names(eval.NameTask|eval.NameEnv)); diags.Failed() {
			t.Fatal(diags.List)
		}
	}
}

func TestAPageWithASecretThatCannotBeMaskedIsNotCached(t *testing.T) {
	const body = `{"key": "hunter2\u003d"}`
	s := serve(t, routes{"/escaped": reply(200, body), "/plain": reply(200, `{"key": "hunter2=", "note": "\n"}`)})
	dir := t.TempDir()
	c := newClient(t, cacheIn(dir), withKey(t, "hunter2="))
	wantBody(t, c, get(s.URL+"/escaped"), body)
	mustDo(t, c, get(s.URL+"/plain"))
	if len(entries(t, dir)) != 1 || !c.Cached(get(s.URL+"/plain")) {
		t.Errorf("the cache holds %v, want the plain page alone", entries(t, dir))
	}
}

func TestCacheHoldsNoSecrets(t *testing.T) {
	const body = `<a href="/next?key=hunter2">`
	s := serve(t, routes{"/": redirectTo("/in?key=hunter2"), "/in": reply(200, body, "Set-Cookie", "sid=session7", "Link", "</?key=hunter2>")})
	dir := t.TempDir()
	c := newClient(t, cacheIn(dir), withKey(t, "hunter2"))
	req := get(s.URL + "/?key=hunter2")
	req.Header = http.Header{"X-Token": {"token9"}}
	mustDo(t, c, req)
	file, err := os.ReadFile(entries(t, dir)[0])
	must(t, err)
	const zstdMagic = "\x28\xb5\x2f\xfd"
	entry, err := zstd.DecodeTo(nil, file[bytes.Index(file, []byte(zstdMagic)):len(file)-4])
	must(t, err)
	for _, secret := range []string{"hunter2", "session7", "token9"} {
		if bytes.Contains(append(entry, file...), []byte(secret)) {
			t.Errorf("the entry holds %s", secret)
		}
	}
	s.Close()
	if resp := wantBody(t, c, req, body); resp.URL != s.URL+"/in?key=hunter2" {
		t.Errorf("replayed %s", resp.URL)
	}
}

func TestAStaleEntryIsRevalidated(t *testing.T) {
	edited := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	var edition atomic.Int32
	content := func(w http.ResponseWriter, r *http.Request) {
		n := edition.Load()
		if r.URL.Path == "/tagged" {
			w.Header().Set("ETag", fmt.Sprintf(`W/"%d"`, n))
		}
		w.Header().Set("X-Asked", strconv.FormatBool(r.Header.Get("If-None-Match")+r.Header.Get("If-Modified-Since") != ""))
		w.Header().Set("Set-Cookie", "sid=1")
		http.ServeContent(w, r, "page.html", edited.Add(time.Duration(n)*time.Hour), strings.NewReader(fmt.Sprint("edition ", n)))
	}
	s := serve(t, routes{"/tagged": content, "/dated": content, "/moved": redirectTo("/tagged")})
	for _, path := range []string{"/tagged", "/dated", "/moved"} {
		edition.Store(0)
		c, req := newClient(t, cacheIn(t.TempDir()), alwaysAsking), get(s.URL+path)
		if wantBody(t, c, req, "edition 0").Unchanged || c.Cached(req) {
			t.Errorf("%s: a first answer counts as unchanged, or a stale one as cached", path)
		}
		resp := wantBody(t, c, req, "edition 0")
		if !resp.Unchanged || resp.Status != 200 || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") || resp.Header.Get("X-Asked") != "true" || len(resp.Jar) != 1 {
			t.Errorf("%s: after a 304 the response is %+v", path, resp)
		}
		req.SpoolDir = t.TempDir()
		if saved, err := os.ReadFile(mustDo(t, c, req).Spooled); string(saved) != "edition 0" {
			t.Errorf("%s: spooled %q, %v", path, saved, err)
		}
		edition.Store(1)
		wantBody(t, c, get(s.URL+path), "edition 1")
		if !wantBody(t, c, get(s.URL+path), "edition 1").Unchanged {
			t.Errorf("%s: the new edition was not kept", path)
		}
	}
	for _, r := range s.requests("/moved") {
		if r.Header.Get("If-None-Match") != "" {
			t.Error("the ETag of one URL was sent to another")
		}
	}
}

func TestAnEntryThatGoesDuringItsRevalidationIsFetchedInFull(t *testing.T) {
	dir := t.TempDir()
	s := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == "" {
			reply(200, "page", "ETag", `"1"`)(w, r)
			return
		}
		_ = os.RemoveAll(filepath.Join(dir, "cache"))
		reply(304, "", "Content-Encoding", "gzip")(w, r)
	}})
	c := newClient(t, cacheIn(dir), alwaysAsking)
	wantBody(t, c, get(s.URL+"/"), "page")
	if wantBody(t, c, get(s.URL+"/"), "page").Unchanged {
		t.Error("there was no copy to confirm")
	}
}

func TestAReplaySendsNothing(t *testing.T) {
	s, dir := serve(t, routes{"/robots.txt": reply(200, "User-agent: *\nDisallow: /cart")}), t.TempDir()
	mustDo(t, newClient(t, obeyRobots, cacheIn(dir), alwaysAsking), get(s.URL+"/kept"))
	unseen, asked := serve(t, nil), len(s.requests(""))

	c := newClient(t, obeyRobots, cacheIn(dir), alwaysAsking, func(s *schema.Spec) { s.HTTP.Cache.Replay = true })
	retry := get(s.URL + "/kept")
	retry.Fresh = true
	wantBody(t, c, retry, "/kept")
	wantError(t, c, get(s.URL+"/cart"), Disallowed, "robots.txt")
	wantError(t, c, get(s.URL+"/new"), Refused, reasonNotCached)
	wantError(t, c, get(unseen.URL+"/"), Refused, reasonNotCached)
	if len(s.requests("")) > asked || len(unseen.requests("")) > 0 {
		t.Error("it sent a request")
	}
}
