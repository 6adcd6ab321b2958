package sqlitestore

import (
	"errors"
	"testing"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
)

func TestAPageThatCanNeverFitIsRefused(t *testing.T) {
	c := storetest.NewCrawl(t, backend)
	s := c.Store.(*sqliteStore)
	c.Add(storetest.Requests("a")...)
	lease := c.Claim(1)[0]
	// The trigger makes SQLite meet a blob past its limit, without the gigabytes that a real one takes.
	s.conn.exec(`CREATE TEMP TRIGGER huge BEFORE INSERT ON outbox WHEN length(new.page) > 1000 BEGIN SELECT zeroblob(2000000000); END`)
	must(t, s.conn.err)
	large := storetest.Done(lease, storetest.Requests("b")...)
	large.Output.Items[0].Payload = make([]byte, 2000)
	turn := c.Turn(1, large)
	if _, err := c.Store.Exchange(t.Context(), turn); !errors.Is(err, store.ErrTooLarge) {
		t.Fatalf("got %v, want ErrTooLarge", err)
	}
	// Nothing of it was applied, so the same turn can carry another outcome.
	turn.Outcomes[0] = storetest.Done(lease)
	if reply, entries := c.Send(turn), c.Drain(); len(reply.Lost) != 0 || len(reply.Leases) != 0 || len(entries) != 1 {
		t.Errorf("got %+v and %d entries, want no lease lost or given, and one entry", reply, len(entries))
	}
}
