package fetch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/web"
)

func TestSpool(t *testing.T) {
	text, dir := longText(), t.TempDir()
	s := serve(t, routes{
		"/file": reply(200, compress(text, "gzip"), "Content-Encoding", "gzip"),
		"/cut":  reply(200, text, "Content-Length", "999999"),
		"/big":  reply(200, strings.Repeat("x", 2<<20)),
		"/gone": reply(404, "gone"),
	})
	c := newClient(t)
	save := func(path string) *web.Request {
		req := get(s.URL + path)
		req.SpoolDir = dir
		return req
	}
	abandoned := filepath.Join(dir, ".crawlrun-1.part")
	must(t, os.WriteFile(abandoned, nil, 0o600))
	must(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-2*partMaxAge)))

	resp := wantBody(t, c, save("/file"), "")
	if must(t, ReadSpooled(resp, 1<<20, nil)); string(resp.Body) != text {
		t.Errorf("read back %d bytes", len(resp.Body))
	}
	if e, ok := errors.AsType[*Error](c.Keep(resp, filepath.Join(dir, strings.Repeat("n", 300)), time.Time{})); !ok || e.Kind != Refused {
		t.Errorf("an overlong name gave %v", e)
	}
	must(t, c.Keep(resp, filepath.Join(dir, "sub", "file"), time.Time{}))
	c.Release(resp)
	must(t, c.Keep(wantBody(t, c, save("/gone"), "gone"), filepath.Join(dir, "sub", "gone"), time.Time{}))
	c.Release(mustDo(t, c, save("/file")))
	wantError(t, c, save("/cut"), Broken, "cut-off body")
	wantError(t, c, save("/big"), Refused, "max_body")

	for name, want := range map[string]string{"file": text, "gone": "gone"} {
		if got, err := os.ReadFile(filepath.Join(dir, "sub", name)); string(got) != want {
			t.Errorf("%s has %d bytes, %v", name, len(got), err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestOnlyTextIsReadBackFromTheSpool(t *testing.T) {
	const size = 100_000
	for start, want := range map[string]int{"%PDF-": web.SniffSize, "<html": size} {
		resp := &web.Response{Spooled: filepath.Join(t.TempDir(), "part")}
		if err := os.WriteFile(resp.Spooled, []byte(start+strings.Repeat(" ", size-len(start))), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := ReadSpooled(resp, size, nil); err != nil || len(resp.Body) != want {
			t.Errorf("%s: read %d bytes, want %d: %v", start, len(resp.Body), want, err)
		}
	}
}
