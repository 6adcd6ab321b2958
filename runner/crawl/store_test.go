package crawl

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"crawlrun/schema"
)

func TestEmbeddedStoreStaysOutOfGitInAFolderThatExists(t *testing.T) {
	for name, ignored := range map[string]bool{"": true, "chosen": false} {
		plan := &Plan{Spec: &schema.Spec{Name: "tides", Dir: t.TempDir()}}
		dir, flag := filepath.Join(plan.Spec.Dir, cmp.Or(name, ".crawlrun")), ""
		if name != "" {
			flag = dir
		}
		if err := os.MkdirAll(filepath.Join(dir, "sinks"), 0o777); err != nil {
			t.Fatal(err)
		}
		st, err := plan.OpenStore(t.Context(), flag, true)
		if err != nil {
			t.Fatal(err)
		}
		defer st.Close()
		if text, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); (string(text) == "*\n") != ignored {
			t.Errorf("the .gitignore of %s holds %q", dir, text)
		}
	}
}
