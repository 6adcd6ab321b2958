package fetch

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"crawlrun/internal/web"
)

func refreshTo(url string) string { return `<meta http-equiv="refresh" content="0; url=` + url + `">` }

func TestARefreshIsARedirect(t *testing.T) {
	s := serve(t, routes{
		"/a":    htmlPage(refreshTo("/b"), "Set-Cookie", "seen=1"),
		"/b":    reply(http.StatusOK, "wait", "Refresh", "0;url=/c"),
		"/c":    redirectTo("/d"),
		"/d":    reply(http.StatusOK, "here"),
		"/ping": htmlPage(refreshTo("/pong")),
		"/pong": redirectTo("/ping"),
	})
	c := newClient(t)
	if resp := wantBody(t, c, get(s.URL+"/a"), "here"); resp.URL != s.URL+"/d" || resp.Redirects != 3 {
		t.Errorf("got %s after %d redirects", resp.URL, resp.Redirects)
	}
	if got := s.requests("/d")[0].Header.Get("Cookie"); got != "seen=1" {
		t.Errorf("the stub's cookie was lost: %q", got)
	}
	wantError(t, c, get(s.URL+"/ping"), Refused, reasonLoop)

	download := get(s.URL + "/a")
	download.SpoolDir = t.TempDir()
	saved, err := os.ReadFile(mustDo(t, c, download).Spooled)
	if left, _ := os.ReadDir(download.SpoolDir); err != nil || string(saved) != "here" || len(left) != 1 {
		t.Errorf("saved %q in one of %d files: %v", saved, len(left), err)
	}
}

func TestASavedPageMayRefreshToAnother(t *testing.T) {
	dir := savePages(t, map[string]string{"index.html": refreshTo("b.html"), "b.html": "here", "away.html": refreshTo("http://127.0.0.1/")})
	c := newClient(t)
	wantBody(t, c, get(web.FileURL(filepath.Join(dir, "index.html"))), "here")
	wantError(t, c, get(web.FileURL(filepath.Join(dir, "away.html"))), Refused, reasonBadRedirect)
}

func TestAWWWTwinIsTrusted(t *testing.T) {
	req := &web.Request{Trusted: []string{"http://a.example", "https://www.b.example", "https://www.github.io"}}
	for url, want := range map[string]bool{
		"http://www.a.example/": true, "https://www.a.example/": true, "https://b.example/": true,
		"http://b.example/": false, "http://www.a.example:81/": false, "http://cdn.a.example/": false, "https://github.io/": false,
	} {
		if got := trusts(req, url); got != want {
			t.Errorf("%s: got %v", url, got)
		}
	}
}
