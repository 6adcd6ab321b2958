package fetch

import (
	"os"
	"path/filepath"
	"testing"

	"crawlrun/internal/web"
)

// savePages writes files beneath a new folder, and returns that.
func savePages(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func TestSavedPages(t *testing.T) {
	dir := savePages(t, map[string]string{"site/index.html": "home", "site/a b/index.html": "sub", "site/50%-off.html": "sale", "site2/secret": "!", "secret": "!"})
	must(t, os.Symlink(filepath.Join("..", "secret"), filepath.Join(dir, "site", "out")))
	must(t, os.Symlink("index.html", filepath.Join(dir, "site", "in")))
	c, start := newClient(t, obeyRobots), web.FileURL(filepath.Join(dir, "site", "index.html"))
	link := func(ref string) *web.Request {
		abs, err := web.Resolve(start, ref, "")
		must(t, err)
		return linked(start, abs)
	}
	if kind := wantBody(t, c, get(start), "home").Header.Get("Content-Type"); kind != "text/html" {
		t.Errorf("the type is %q", kind)
	}
	wantBody(t, c, link("50%-off.html?x#y"), "sale")
	wantBody(t, c, link("in"), "home")
	if resp := wantBody(t, c, link("a b"), "sub"); resp.URL != link("a b/index.html").URL {
		t.Errorf("a folder's page has the URL %s", resp.URL)
	}
	wantError(t, c, link("none.html"), Refused, "missing file", "none.html")
	wantError(t, c, link("out"), Refused, "unreadable file")
	for _, ref := range []string{"../secret", "..%2Fsecret", "../site2/secret"} {
		wantError(t, c, link(ref), Refused, "outside the folder")
	}

	s := serve(t, routes{"/": redirectTo(start)})
	wantError(t, c, linked(s.URL+"/", start), Refused, "outside the folder")
	wantError(t, c, get(s.URL+"/"), Refused, "bad redirect")
}
