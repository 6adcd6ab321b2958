package sqlitestore

import (
	"fmt"
	"path/filepath"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

func TestFormat1IsMigratedByItsNextLeader(t *testing.T) {
	path, key := filepath.Join(t.TempDir(), "store.db"), dedup.Key{1}
	must(t, create(path))
	c, err := connect(path)
	must(t, err)
	useWAL(c)
	c.exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = 1; UPDATE run SET number = 3", format1, applicationID))
	c.exec(`INSERT INTO lasting VALUES (?, 1, NULL)`, key[:])
	must(t, c.err)
	defer c.close()

	s := open(t, path)
	_, err = s.Snapshot(t.Context())
	must(t, err)
	if version := c.number(`PRAGMA user_version`); version != 1 {
		t.Errorf("reading the store took it to format %d", version)
	}
	leader, err := s.Lead(t.Context(), 0)
	must(t, err)
	marks, err := leader.Marks(t.Context(), []dedup.Key{key})
	must(t, err)
	if version := c.number(`PRAGMA user_version`); version != format || marks[key] != (store.StoredMark{Age: 2}) {
		t.Errorf("got format %d and the marks %v", version, marks)
	}
}
