package fetch

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

func cacheIn(dir string) func(*schema.Spec) {
	return func(s *schema.Spec) { s.Dir, s.HTTP.Cache = dir, schema.Fixed("cache") }
}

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
	must(t, os.Truncate(entries(t, dir)[0], int64(len(cacheVersion))+12))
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
	entry, err := os.ReadFile(entries(t, dir)[0])
	must(t, err)
	for _, secret := range []string{"hunter2", "session7", "token9"} {
		if strings.Contains(string(entry), secret) {
			t.Errorf("the entry holds %s", secret)
		}
	}
	s.Close()
	if resp := wantBody(t, c, req, body); resp.URL != s.URL+"/in?key=hunter2" {
		t.Errorf("replayed %s", resp.URL)
	}
}
