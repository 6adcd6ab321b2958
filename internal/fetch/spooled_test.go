package fetch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/web"
)

func TestOnlyTextIsReadBackFromTheSpool(t *testing.T) {
	const size = 100_000
	for start, want := range map[string]int{"%PDF-": web.SniffSize, "<html": size} {
		resp := &web.Response{Spooled: filepath.Join(t.TempDir(), "part")}
		if err := os.WriteFile(resp.Spooled, []byte(start+strings.Repeat(" ", size-len(start))), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := ReadSpooled(resp, size); err != nil || len(resp.Body) != want {
			t.Errorf("%s: read %d bytes, want %d: %v", start, len(resp.Body), want, err)
		}
	}
}
