package coordinator

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/testsite"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

func TestDecideEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spec.yaml")
	spec := testsite.APISpec + "checks: ['failed < 5', 'items.book >= previous.items.book']\n"
	if err := os.WriteFile(path, []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, diags := crawl.Load(path, schema.Options{}, crawl.Connections{})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	books := func(n int64) map[string]int64 {
		return map[string]int64{runstate.Pages: 1, runstate.Items.Counter("book"): n}
	}
	good, bad := runstate.FinishedRun{ID: "good", Counts: books(10)}, runstate.FinishedRun{ID: "bad", Counts: books(2), FailedChecks: []string{"few"}}
	accepted := bad
	accepted.Accepted = true

	type effects struct{ publish, runHooks, madeNoRequest, accepted bool }
	usual := effects{publish: true, runHooks: true}
	for name, c := range map[string]struct {
		counts   map[string]int64
		failed   int64
		reopened bool
		history  []runstate.FinishedRun
		want     effects
		// check is part of the one check that fails, if any.
		check string
	}{
		"first run":               {counts: books(1), want: usual},
		"pages, but no items":     {counts: books(0), want: usual},
		"no request":              {want: effects{publish: true, runHooks: true, madeNoRequest: true}},
		"only failures":           {failed: 1, want: effects{runHooks: true}},
		"items and failures":      {counts: books(1), failed: 1, want: usual},
		"too many failures":       {counts: books(1), failed: 5, want: usual, check: "failed is 5"},
		"as many as before":       {counts: books(10), history: []runstate.FinishedRun{good}, want: usual},
		"fewer than before":       {counts: books(5), history: []runstate.FinishedRun{good}, want: usual, check: "previous.items.book is 10"},
		"a bad run is no measure": {counts: books(5), history: []runstate.FinishedRun{bad, good}, want: usual, check: "previous.items.book is 10"},
		"unless it was accepted":  {counts: books(5), history: []runstate.FinishedRun{accepted, good}, want: usual},
		"reopened": {
			counts: books(5), reopened: true, history: []runstate.FinishedRun{{ID: "this", Counts: books(4)}, good},
			want: effects{publish: true}, check: "previous.items.book is 10",
		},
		"reopened after accept": {
			counts: books(5), reopened: true, history: []runstate.FinishedRun{{ID: "this", Accepted: true}, good},
			want: effects{publish: true, accepted: true},
		},
	} {
		record, snap := runstate.Record{ID: "this", Started: noon}, store.Snapshot{Counts: c.counts}
		if c.reopened {
			record.FirstEnded = noon
		}
		if c.failed > 0 {
			snap.Failed = []store.FailureCount{{Count: c.failed}}
		}
		history := slices.Clone(c.history)
		d := decideEnd(plan, record, snap, history, noon)
		if got := (effects{d.publish, d.runHooks, d.madeNoRequest, d.verdict.Accepted}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if failed := d.verdict.FailedChecks; len(failed) != min(len(c.check), 1) || !strings.Contains(strings.Join(failed, ""), c.check) {
			t.Errorf("%s: the failed checks are %q, want %q", name, failed, c.check)
		}
		if d.verdict.ID != "this" || d.verdict.Failed != c.failed || !reflect.DeepEqual(history, c.history) {
			t.Errorf("%s: the verdict is %+v, and the history is now %+v", name, d.verdict, history)
		}
	}
}
