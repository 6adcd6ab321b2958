package lasting

import (
	"encoding/binary"
	"path/filepath"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/store/sqlitestore"
)

// The rules are also tested on random sites, on each store, by package storetest.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lead(t testing.TB) store.Leader {
	s, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), sqlitestore.Options{Create: true})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	l, err := s.Lead(t.Context(), 0)
	must(t, err)
	return Settling(l)
}

// deliver stores a group, and returns the content of the items that were not repeats.
func deliver(t testing.TB, l store.Leader, g ...Entry) (stored string) {
	must(t, Group(g).Sift(t.Context(), l, []string{"a", "b"}))
	var ack store.Ack
	Group(g).Record(&ack)
	must(t, l.Ack(t.Context(), ack))
	for _, e := range g {
		for _, item := range e.Items {
			if !item.Repeat {
				stored += string(item.Content)
			}
		}
	}
	return stored
}

func TestKeyedItemsAreSiftedAlikeInAnyGroups(t *testing.T) {
	const prices, want = "oaabbaoc", "abaoc"
	for size := 1; size <= len(prices); size++ {
		l, got := lead(t), ""
		// Format 1 stored the price o.
		must(t, l.Ack(t.Context(), store.Ack{Marks: []store.LastingMark{{Key: dedup.Key{'o'}}}}))
		for at := 0; at < len(prices); at += size {
			var group []Entry
			for _, price := range []byte(prices[at:min(at+size, len(prices))]) {
				fingerprint := dedup.Key{price}
				group = append(group, Entry{Items: []Item{{Mark: store.LastingMark{Key: dedup.Key{1}, Value: string(fingerprint[:])}, Content: []byte{price}}}})
			}
			got += deliver(t, l, group...)
		}
		if got != want {
			t.Errorf("in groups of %d: stored %s, want %s", size, got, want)
		}
	}
}

func TestAPageThatHasExpiredIsStoredAnewWithAllUnderIt(t *testing.T) {
	l := lead(t)
	id, reviewID, missingID := dedup.Key{1}, dedup.Key{2}, dedup.Key{3}
	product := Page{}.Child(id, dedup.Mark{Lasting: id, TTL: time.Hour})
	run := func(name, want string, withReview bool) {
		t.Helper()
		must(t, l.Begin(t.Context(), store.Run{ID: name}))
		visit := NewVisit(Followed, 2).Link(reviewID, dedup.Mark{}).Link(missingID, dedup.Mark{})
		got := deliver(t, l, Entry{Page: product, Visit: visit, Items: []Item{{Content: []byte("p")}}})
		if withReview {
			got += deliver(t, l, Entry{Page: product.Child(reviewID, dedup.Mark{}), Items: []Item{{Content: []byte("r")}}})
		}
		if got != want {
			t.Errorf("%s: stored %q, want %q", name, got, want)
		}
	}
	run("first", "pr", true)
	run("again", "", true)
	must(t, l.Ack(t.Context(), store.Ack{Forget: []dedup.Key{id}}))
	run("expired, and the review fails", "p", false)
	run("the review is back", "r", true)
}

func TestADamagedTrailIsRefused(t *testing.T) {
	whole := step{page: Page{ID: dedup.Key{1}}, visit: NewVisit(Followed, 1).Link(dedup.Key{2}, dedup.Mark{Lasting: dedup.Key{3}})}.append(nil)
	l := lead(t)
	for size := 1; size < len(whole); size++ {
		must(t, l.Reset(t.Context(), store.Parts{Seen: true}))
		must(t, l.Ack(t.Context(), store.Ack{Trail: whole[:size]}))
		if Settle(t.Context(), l) == nil {
			t.Errorf("%d of %d bytes were accepted", size, len(whole))
		}
	}
}

// BenchmarkSettle has 100,000 products of 9 reviews each. One review in a thousand is missing.
func BenchmarkSettle(b *testing.B) {
	l := lead(b)
	key := func(n int) dedup.Key { return dedup.Of(binary.AppendUvarint(nil, uint64(n))) }
	var group []Entry
	for n := 0; n < 1_000_000; n += 10 {
		product := Entry{Page: Page{}.Child(key(n), dedup.Mark{Lasting: key(n)}), Visit: NewVisit(Followed, 9)}
		for r := n + 1; r < n+10; r++ {
			if product.Visit = product.Visit.Link(key(r), dedup.Mark{}); r%1000 != 1 {
				group = append(group, Entry{Page: product.Page.Child(key(r), dedup.Mark{})})
			}
		}
		if group = append(group, product); (n+10)%2000 == 0 {
			deliver(b, l, group...)
			group = nil
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		must(b, Settle(b.Context(), l))
	}
}
