package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/store/sqlitestore"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

var errCrash = errors.New("crash")

// A rig is a Tracker on a real store. It is its own sink, which skips entries that it has had.
type rig struct {
	testing.TB
	store.Leader
	tracker Tracker
	rows    []string
	had     map[dedup.Key]bool
	pages   int
	// crashes, if not nil, says whether an Ack is lost. rejects picks the rows that the sink refuses.
	crashes func() bool
	rejects func(row string) bool
}

func newRig(t testing.TB, deferred bool, compared ...string) *rig {
	st, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "s.db"), sqlitestore.Options{Create: true})
	r := &rig{TB: t, had: map[dedup.Key]bool{}}
	r.ok(err)
	t.Cleanup(func() { _ = st.Close() })
	r.Leader, err = st.Lead(t.Context(), time.Minute)
	r.ok(err)
	kind := NewKind("out", "p", []string{"id"}, []string{"id", "price", "note"}, compared)
	feed := Feed{Route: sinks.Route{Name: "out", Items: []string{"p"}}, Deferred: deferred, Kinds: []Kind{kind}}
	r.tracker = Tracker{Feeds: []Feed{feed}, Run: "first", Definition: "one", Store: r, Sinks: r}
	return r
}

func (r *rig) ok(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) Ack(ctx context.Context, ack store.Ack) error {
	if r.crashes != nil && r.crashes() {
		return errCrash
	}
	return r.Leader.Ack(ctx, ack)
}

func (r *rig) Acked() {}

func (r *rig) WriteChanges(_ context.Context, _ string, entries []sinks.Entry) (rejections []sinks.Rejection, _ error) {
	for i, e := range entries {
		for j, item := range e.Items {
			if row := string(item.AppendJSON(nil)); r.rejects != nil && r.rejects(row) {
				rejections = append(rejections, sinks.Rejection{Entry: i, Item: j})
			} else if !r.had[e.ID] {
				r.rows = append(r.rows, row)
			}
		}
		r.had[e.ID] = true
	}
	return rejections, nil
}

func product(id string, pairs ...any) value.Item {
	item := value.Item{Name: "p", Fields: []value.Field{{Name: "id", Value: id}}}
	for pair := range slices.Chunk(pairs, 2) {
		item.Fields = append(item.Fields, value.Field{Name: pair[0].(string), Value: pair[1]})
	}
	return item
}

// drain stores a page for each item. After a crash it cuts a smaller group.
func (r *rig) drain(items ...value.Item) (rejected []sinks.Rejection) {
	var pages []sinks.Entry
	for _, item := range items {
		r.pages++
		pages = append(pages, sinks.Entry{ID: dedup.Of([]byte(strconv.Itoa(r.pages))), Items: []value.Item{item}})
	}
	for n := len(pages); len(pages) > 0; n = min(n, len(pages)) {
		var ack store.Ack
		rejections, err := r.tracker.Write(r.Context(), pages[:n], &ack)
		r.ok(err)
		if err := r.Ack(r.Context(), ack); errors.Is(err, errCrash) {
			n = (n + 1) / 2
		} else {
			r.ok(err)
			pages, rejected = pages[n:], append(rejected, rejections...)
		}
	}
	return rejected
}

// end surveys the run, reports it if it has passed, and gives the counts of the last try.
func (r *rig) end(passed bool, unseen string) runstate.Changes {
	for {
		survey, err := r.tracker.Survey(r.Context(), func(string) string { return unseen })
		if err == nil && passed {
			err = r.tracker.Report(r.Context(), survey)
		}
		if !errors.Is(err, errCrash) {
			r.ok(err)
			return survey[0]
		}
	}
}

// gave checks the rows since it was last called, and begins another run.
func (r *rig) gave(want ...string) {
	if r.Helper(); !slices.Equal(r.rows, want) {
		r.Errorf("run %s gave %q, want %q", r.tracker.Run, r.rows, want)
	}
	r.rows, r.tracker.Run = nil, r.tracker.Run+"+"
}

func line(change, id string, price any, before string) string {
	return fmt.Sprintf(`{"_change":%q,"id":%q,"price":%v,"note":null,"_before":%s}`, change, id, price, before)
}

func TestRandomRunsWithCrashesGiveTheDifferences(t *testing.T) {
	for seed := range uint64(4) {
		random, deferred := rand.New(rand.NewPCG(seed, 1)), seed%2 == 0
		r := newRig(t, deferred, "price")
		r.crashes = func() bool { return random.IntN(3) == 0 }
		seen, told := map[string]int{}, map[string]int{}
		for range 30 {
			passed, sawAll, now := random.IntN(3) > 0, random.IntN(3) > 0, map[string]bool{}
			var items []value.Item
			var want []string
			tell := func(id string) {
				if old, known := told[id]; !known {
					want = append(want, line("new", id, seen[id], "null"))
				} else if old != seen[id] {
					want = append(want, line("changed", id, seen[id], fmt.Sprintf(`{"price":%d}`, old)))
				}
				told[id] = seen[id]
			}
			for range 8 {
				id := strconv.Itoa(random.IntN(8))
				seen[id], now[id] = random.IntN(2), true
				if items = append(items, product(id, "price", seen[id])); !deferred {
					tell(id)
				}
			}
			var gone int64
			for _, id := range slices.Sorted(maps.Keys(seen)) {
				isGone := sawAll && !now[id]
				if isGone {
					gone++
				}
				if passed {
					if tell(id); isGone {
						want = append(want, line("gone", id, seen[id], "null"))
						delete(seen, id)
						delete(told, id)
					}
				}
			}
			r.drain(items...)
			unseen := map[bool]string{false: "partial"}[sawAll]
			first, again := r.end(passed, unseen), r.end(passed, unseen)
			if first.Held, again.Held = 0, 0; first != again || first.Gone != gone {
				t.Errorf("the counts are %v and then %v, want %d gone", first, again, gone)
			}
			r.gave(want...)
		}
	}
}

func TestOnlyAnotherValueOfAComparedFieldIsAChange(t *testing.T) {
	decimal := func(s string) any { d, _ := value.ParseDecimal(s); return d }
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		a, b any
		same bool
	}{
		{decimal("20.50"), decimal("20.5"), true}, {decimal("100.0"), 100, true}, {decimal("100"), decimal("10"), false},
		{noon, noon.In(time.FixedZone("", 3600)), true}, {nil, "", false}, {[]any{"a", "b"}, []any{"a,b"}, false},
		{value.Object{{Name: "b", Value: 1}, {Name: "a", Value: 2}}, map[string]any{"a": 2, "b": 1}, true},
	} {
		if same := canonical(c.a) == canonical(c.b); same != c.same {
			t.Errorf("%v and %v: same is %t", c.a, c.b, same)
		}
	}
	r := newRig(t, false, "price")
	r.drain(product("a", "price", 1), product("a", "note", "x"), product("a", "price", 2))
	r.gave(line("new", "a", 1, "null"), `{"_change":"changed","id":"a","price":2,"note":"x","_before":{"price":1}}`)
}

func TestAKeyIsGoneOnlyUnderADefinitionThatSawIt(t *testing.T) {
	r := newRig(t, true, "price")
	r.drain(product("a", "price", 1))
	r.end(true, "")
	r.gave(line("new", "a", 1, "null"))
	r.tracker.Definition = "two"
	r.end(true, "")
	r.gave()
	r.drain(product("a", "price", 1))
	r.gave()
	r.tracker.Definition = "one"
	r.end(true, "")
	r.gave(line("gone", "a", 1, "null"))
}

func TestARejectedRowComesAgain(t *testing.T) {
	r := newRig(t, false, "price")
	r.drain(product("a", "price", 1))
	r.gave(line("new", "a", 1, "null"))
	r.rejects = func(string) bool { return true }
	if got := r.drain(product("a", "price", 1), product("b", "price", 1)); len(got) != 1 || got[0].Entry != 1 {
		t.Errorf("the rejections are %v", got)
	}
	r.gave()
	survey, err := r.tracker.Survey(t.Context(), func(string) string { return "" })
	r.ok(err)
	if r.tracker.Report(t.Context(), survey) == nil {
		t.Error("a gone row was rejected in silence")
	}
	r.rejects = nil
	r.drain(product("b", "price", 1))
	r.end(true, "")
	r.gave(line("new", "b", 1, "null"), line("gone", "a", 1, "null"))
}

// meter is a sink that keeps nothing but the most heap that it has seen in use.
type meter struct{ rows, peak uint64 }

func (m *meter) WriteChanges(_ context.Context, _ string, entries []sinks.Entry) ([]sinks.Rejection, error) {
	m.rows += uint64(len(entries))
	return nil, nil
}

func (m *meter) Acked() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	m.peak = max(m.peak, stats.HeapInuse)
}

// BenchmarkTwoRuns makes a run in which every key is new, and one in which 1% have changed and 1% are gone.
func BenchmarkTwoRuns(b *testing.B) {
	for _, keys := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(keys), func(b *testing.B) {
			for b.Loop() {
				r, m := newRig(b, true, "price"), new(meter)
				r.tracker.Sinks = m
				for run := range 2 {
					var items []value.Item
					for i := range keys {
						price := 1
						if i%100 == 1 {
							price += run
						}
						if run == 0 || i%100 != 0 {
							items = append(items, product(strconv.Itoa(i), "price", price, "note", "a kettle of stainless steel"))
						}
						if len(items) == 10_000 || i == keys-1 {
							r.drain(items...)
							m.Acked()
							items = nil
						}
					}
					r.end(true, "")
					r.gave()
				}
				if want := uint64(keys + keys/50); m.rows != want {
					b.Fatalf("%d rows, want %d", m.rows, want)
				}
				b.ReportMetric(float64(m.peak)/(1<<20), "peak-heap-MB")
			}
		})
	}
}
