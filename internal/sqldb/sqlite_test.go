package sqldb

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"
)

func TestAFileThatAnotherIsCreatingIsWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	other := must(sql.Open("sqlite", path+"?_txlock=immediate"))
	defer other.Close()
	creating := must(other.Begin())
	time.AfterFunc(200*time.Millisecond, func() { _ = creating.Rollback() })
	wantJournal(t, "sqlite:"+path, "wal")
}

func TestAUsersFileKeepsItsJournalMode(t *testing.T) {
	url := "sqlite:" + filepath.Join(t.TempDir(), "a.db")
	run(t, open(t, url, Options{}), "PRAGMA journal_mode = DELETE")
	wantJournal(t, url, "delete")
}

func wantJournal(t *testing.T, url, want string) {
	t.Helper()
	if got := query(t, open(t, url, Options{}), "PRAGMA journal_mode")[0]["journal_mode"]; got != want {
		t.Errorf("the journal mode is %v, want %s", got, want)
	}
}
