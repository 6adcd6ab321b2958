package sqlitestore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *sqliteStore {
	t.Helper()
	s, err := Open(t.Context(), path, Options{Create: true})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s.(*sqliteStore)
}

func wantFinal(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || errors.Is(err, store.ErrUnavailable) || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want a final error with %q", err, word)
		}
	}
}

func TestAMissingStoreIsNotCreatedByLooking(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "empty.db"), nil, 0o600))
	for _, name := range []string{"missing.db", "missing/store.db", "empty.db"} {
		if _, err := Open(t.Context(), filepath.Join(dir, name), Options{}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder now has %v", files)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for change, want := range map[string]string{"user_version = 3": "format 3", "application_id = 0": "not a crawlrun store"} {
		s := open(t, filepath.Join(t.TempDir(), "store.db"))
		s.conn.exec("PRAGMA " + change)
		_, err := Open(t.Context(), s.path, Options{Create: true})
		wantFinal(t, err, want, s.path)
	}
	path := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(path, []byte(strings.Repeat("some text\n", 100)), 0o600))
	_, err := Open(t.Context(), path, Options{Create: true})
	wantFinal(t, err, "not a crawlrun store", path)
}

func TestRunsThatStartTogetherShareOneNewStore(t *testing.T) {
	for range 10 {
		path := filepath.Join(t.TempDir(), "store.db")
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				s, err := Open(t.Context(), path, Options{Create: true})
				if err == nil {
					err = s.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	s := c.Store.(*sqliteStore)
	c.Add(storetest.Requests("a")...)
	outcome := storetest.Done(c.Claim(1)[0], storetest.Requests("b")...)
	outcome.Output.Meta = make([]byte, 1<<20)
	turn := c.Turn(0, outcome)

	s.conn.exec(`PRAGMA max_page_count = 100`)
	_, err := s.Exchange(t.Context(), turn)
	wantFinal(t, err, "the disk is full", s.path)
	if snap := c.Snapshot(); snap.Pending != 1 || snap.Leased != 1 || snap.Outbox != 0 {
		t.Fatalf("the failed turn left %+v", snap)
	}
	s.conn.exec(`PRAGMA max_page_count = 100000`)
	if reply := c.Send(turn); len(reply.Lost) != 0 || len(c.Drain()) != 1 {
		t.Fatalf("the turn sent again gave %+v", reply)
	}
}

func TestADeletedFileDeposesItsLeader(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	must(t, os.Remove(c.Store.(*sqliteStore).path))
	if err := c.Leader.Renew(t.Context()); !errors.Is(err, store.ErrNotLeader) {
		t.Fatalf("got %v", err)
	}
}

func TestOnlookersNeverKeepARunFromLeading(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	s, onlooker := open(t, path), open(t, path)
	var group sync.WaitGroup
	defer group.Wait()
	done := make(chan struct{})
	defer close(done)
	group.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if _, err := onlooker.hasLeader(); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for range 200 {
		l, err := s.Lead(t.Context(), 0)
		must(t, err)
		must(t, l.Resign(t.Context()))
	}
}

func TestUpkeepLeavesNothingBehind(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	var ack store.Ack
	requests := make([]store.Request, store.UpkeepStep+1)
	for i := range requests {
		key := dedup.Of([]byte(strconv.Itoa(i)))
		requests[i] = store.Request{Host: strconv.Itoa(i % 50), Mark: dedup.Mark{Run: key, TTL: time.Second}}
		ack.Marks = append(ack.Marks, store.LastingMark{Key: key, TTL: time.Second})
	}
	must(t, c.Leader.Ack(t.Context(), ack))
	must(t, c.Leader.Begin(t.Context(), store.Run{ID: "next"}))
	c.Seed(store.Seed{Task: "t", Requests: requests[:1]})
	c.Add(requests...)
	must(t, c.Leader.Begin(t.Context(), store.Run{ID: "last"}))
	must(t, c.Store.PutNote(t.Context(), "note", []byte("value"), time.Second))
	c.Advance(store.WorkerMemory)
	must(t, c.Leader.Renew(t.Context()))
	wantEmpty(t, c, "lasting", "hosts", "notes", "workers")
}

func TestAFinishedCrawlLeavesNothingBehind(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	requests := storetest.Requests("a b")
	requests[0].Mark, requests[1].Mark = dedup.Mark{Run: dedup.Of(), TTL: time.Second}, dedup.Mark{Run: dedup.Of(nil)}
	c.Seed(store.Seed{Task: "t", Requests: requests}, store.Seed{Requests: requests[:1]})
	for _, l := range c.Claim(3) {
		outcome := storetest.Done(l)
		outcome.Update = []byte("update")
		c.Claim(0, outcome)
	}
	c.Drain()
	c.Advance(store.HostMemory)
	must(t, c.Leader.Renew(t.Context()))
	wantEmpty(t, c, "requests", "ready", "leases", "hosts", "seen", "kept", "tasks", "updates", "outbox")
}

func wantEmpty(t *testing.T, c *storetest.Crawl, tables ...string) {
	t.Helper()
	conn := c.Store.(*sqliteStore).conn
	for _, table := range tables {
		if n := conn.number("SELECT count(*) FROM " + table); n != 0 || conn.err != nil {
			t.Errorf("%s has %d rows (%v)", table, n, conn.err)
		}
	}
}

// A turn's cost must not grow with the queue, so its statements may scan only small tables.
func TestTurnsScanNoLargeTable(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	conn := c.Store.(*sqliteStore).conn
	for query, s := range conn.statements {
		must(t, s.Close())
		delete(conn.statements, query)
	}
	requests := storetest.Requests("a b c d")
	requests[0].Mark = dedup.Mark{Run: dedup.Of(), Lasting: dedup.Of()}
	c.Seed(store.Seed{Task: "t", Requests: requests})
	l := c.Claim(4)
	c.Claim(1, storetest.Done(l[0]), store.Outcome{Ticket: l[1].Ticket, Ending: store.Retry, Delay: time.Second},
		store.Outcome{Ticket: l[2].Ticket, Ending: store.Fail})
	c.Advance(time.Minute)
	c.Claim(4)
	must(t, c.Leader.Renew(t.Context()))
	c.Snapshot()

	var queries []string
	for query := range conn.statements {
		queries = append(queries, query)
	}
	for _, query := range queries {
		for r := range conn.query("EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "?"))...) {
			step := r.values[3].(string)
			table, scans := strings.CutPrefix(step, "SCAN ")
			small := slices.Contains(strings.Fields("run totals tallies leases notes workers"), table) ||
				strings.Contains(table, "VALUES") || strings.Contains(table, "CONSTANT")
			if scans && !small || strings.Contains(step, "TEMP B-TREE") {
				t.Errorf("%s\n\t%s", query, step)
			}
		}
	}
	must(t, conn.err)
}
