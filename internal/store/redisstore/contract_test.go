package redisstore

import (
	"crypto/rand"
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
	"crawlrun/internal/testserver"
)

// backend keeps each store under key, or with "" under a key of its own.
func backend(url, key string) storetest.Backend {
	return storetest.Backend{New: func(t testing.TB, now func() time.Time) func() store.Store {
		key := key
		if key == "" {
			key = "{" + rand.Text() + "}"
		}
		return func() store.Store {
			s, err := open(t, url, key)
			if err != nil {
				t.Fatal(err)
			}
			s.(*redisStore).clock = now
			return s
		}
	}}
}

func TestContract(t *testing.T) {
	t.Parallel()
	storetest.Run(t, backend(testserver.Redis(t).URL(), ""))
}
