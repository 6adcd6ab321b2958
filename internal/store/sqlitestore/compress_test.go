package sqlitestore

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestPackedPagesComeBackWhole(t *testing.T) {
	noise := make([]byte, 3*leastCompressed)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	rows := bytes.Repeat([]byte("title price "), 1000)
	path := filepath.Join(t.TempDir(), "store")
	if err := create(path); err != nil {
		t.Fatal(err)
	}
	c, err := connect(path)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	packer := &tx{conn: c}
	if c.exec(`PRAGMA user_version = 1`); !bytes.Equal(packer.packPage(rows), rows) {
		t.Error("a page was compressed in a store of format 1")
	}
	c.exec(`PRAGMA user_version = 2`)
	pages := [][]byte{rows, noise, rows[:leastCompressed-1], rows[1 : leastCompressed+1]}
	var stored [][]byte
	for _, page := range pages {
		stored = append(stored, packer.packPage(page))
	}
	for i, page := range pages {
		if shrank, want := len(stored[i]) < len(page), i == 0 || i == 3; shrank != want {
			t.Errorf("page %d went from %d bytes to %d", i, len(page), len(stored[i]))
		}
		if got, err := unpackPage(stored[i], len(page)); err != nil || !bytes.Equal(got, page) {
			t.Errorf("page %d came back changed: %v", i, err)
		}
	}
	if _, err := unpackPage(stored[0][:len(stored[0])-1], len(rows)); err == nil {
		t.Error("a page that was cut short was read")
	}
}
