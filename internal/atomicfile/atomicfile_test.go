package atomicfile

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestConcurrentWritersLeaveOneWholeFile(t *testing.T) {
	const size = 64 << 10
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range byte(8) {
		writers.Go(func() {
			if err := Write(dir, "sub/a", bytes.Repeat([]byte{i}, size), Options{Mode: 0o600, Sync: true, Concurrent: true}); err != nil {
				t.Error(err)
			}
			if got, err := os.ReadFile(filepath.Join(dir, "sub/a")); err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
				t.Errorf("read %d bytes that are not one writer's: %v", len(got), err)
			}
		})
	}
	writers.Wait()
	if names, _ := os.ReadDir(filepath.Join(dir, "sub")); len(names) != 1 {
		t.Errorf("the folder holds %v", names)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"link/a", "folder"} {
		if Write(dir, name, []byte("x"), Options{Mode: 0o600}) == nil {
			t.Errorf("wrote %s", name)
		}
	}
	inside, _ := os.ReadDir(dir)
	if escaped, _ := os.ReadDir(outside); len(inside) != 2 || len(escaped) != 0 {
		t.Errorf("left %v and %v", inside, escaped)
	}
}
