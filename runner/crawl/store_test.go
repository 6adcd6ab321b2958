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

// As when a deployment swaps folders under a process that runs. A new store would know of no
// earlier run, and its folder would stand in the way of the real one.
func TestNoStoreIsMadeWhileTheFolderOfTheSpecIsGone(t *testing.T) {
	plan := &Plan{Spec: &schema.Spec{Name: "tides", Dir: filepath.Join(t.TempDir(), "specs")}}
	st, err := plan.OpenStore(t.Context(), "", true)
	if err == nil {
		defer st.Close()
	}
	if want := "the folder " + plan.Spec.Dir + " is gone"; err == nil || err.Error() != want {
		t.Errorf("the error is %v, want %s", err, want)
	}
	if _, err := os.Stat(plan.Spec.Dir); err == nil {
		t.Error("the folder was made again")
	}
}
