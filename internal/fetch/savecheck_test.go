package fetch

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crawlrun/internal/web"
)

func TestWhatIsNotSavedAsAFile(t *testing.T) {
	const pdf, page = "%PDF-1.7\n", "\ufeff<!-- gate -->\n<!DOCTYPE html><title>Sign in</title>"
	for _, c := range []struct {
		name, old, contentType, body string
		saved                        bool
	}{
		{"a.pdf", "", "application/pdf", "", false},
		{"a.html", "<p>old", "text/html", "", false},
		{"a.PDF", "", "application/pdf", page, false},
		{"a.pdf", pdf, "text/html", "Please sign in", false},
		{"a.png", "", "application/json", `{"error":"expired"}`, false},
		{"a.csv", "a,b\n", "text/csv", page, false},
		{"a", pdf, "text/html", page, false},
		{"a.pdf", "<p>old", "text/html", pdf, true},
		{"a.csv", "", "text/html", "a,b\n", true},
		{"a.xml", "", "text/html", `<?xml version="1.0"?><!-- x --><product><title>a</title></product>`, true},
		{"a.html", "<p>old", "text/html", page, true},
		{"a.php", "", "text/html", page, true},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if c.old != "" {
			must(t, os.WriteFile(path, []byte(c.old), 0o600))
		}
		resp := &web.Response{Header: http.Header{"Content-Type": {c.contentType}}, Body: []byte(c.body)}
		err := (&Client{maxBody: 1 << 20}).Keep(resp, path, time.Time{})
		want := map[bool]string{true: c.body, false: c.old}[c.saved]
		if got, _ := os.ReadFile(path); string(got) != want || (err == nil) != c.saved {
			t.Errorf("%+v: the file holds %q, and the error is %v", c, got, err)
		}
		if info, err := os.Stat(path); c.old != "" && (err != nil || info.Mode() != 0o600) {
			t.Errorf("%+v: the old mode is gone", c)
		}
	}
}
