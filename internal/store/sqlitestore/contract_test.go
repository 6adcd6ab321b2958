package sqlitestore

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
)

var backend = storetest.Backend{
	Embedded: true,
	New: func(t testing.TB, now func() time.Time) func() store.Store {
		path := filepath.Join(t.TempDir(), "a ?#%20 folder", "store.db")
		if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		return func() store.Store {
			s, err := Open(t.Context(), path, Options{Create: true})
			if err != nil {
				t.Fatal(err)
			}
			s.(*sqliteStore).clock = now
			return s
		}
	},
}

func TestContract(t *testing.T) { storetest.Run(t, backend) }
