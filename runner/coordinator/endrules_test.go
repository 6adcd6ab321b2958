package coordinator

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// shopPlan loads a spec with books and reviews, and more keys.
func shopPlan(t *testing.T, more string) *crawl.Plan {
	t.Helper()
	const spec = `
start: [{url: 'http://shop.test/'}, {url: 'http://shop.test/${{ task.id }}', file: ids.csv}]
sinks: [{file: out.jsonl, items: [book, review]}]
parsers:
  page:
    items:
      book:
        fields:
          price: .price
          tags: {select: .tag, all: true}
          note: {select: .note, default: null}
          cents: {expr: item.price}
      review: {each: .review, fields: {text: p}}
`
	path := filepath.Join(t.TempDir(), "spec.yaml")
	if err := os.WriteFile(path, []byte(spec+more), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, diags := crawl.Load(path, schema.Options{}, crawl.Connections{})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	return plan
}

type counts = map[string]int64

// books is the counters of a run that stored a book from each of n pages, with these changes.
func books(n int64, changes ...counts) counts {
	c := counts{"pages": n, "items:book": n, "filled:book.price": n, "filled:book.tags": n, "absent:book.note": n, "filled:book.cents": n}
	for _, change := range changes {
		maps.Copy(c, change)
	}
	return c
}

func field(name string, filled, absent int64) counts {
	return counts{"filled:book." + name: filled, "absent:book." + name: absent}
}

func goodRun(c counts) runstate.FinishedRun {
	return runstate.FinishedRun{ID: "good", Counts: c, Verdict: runstate.Passed}
}

func TestDecideEnd(t *testing.T) {
	type runs = []runstate.FinishedRun
	bad := func(c counts) runstate.FinishedRun {
		return runstate.FinishedRun{ID: "bad", Counts: c, FailedChecks: []string{"few"}, Verdict: runstate.NotPassed}
	}
	accepted := func(c counts) runstate.FinishedRun { run := bad(c); run.Accepted = true; return run }
	released := func(c counts) runstate.FinishedRun { return runstate.FinishedRun{ID: "old", Counts: c} }
	times := func(n int, f report.Failure) []report.Failure { return slices.Repeat([]report.Failure{f}, n) }
	forbidden, permanent := report.Failure{Detail: runstate.Detail{Status: 403, Followed: true}}, report.Failure{Permanent: true}
	deadLink, deadStart := report.Failure{Detail: runstate.Detail{Status: 410, Followed: true}}, report.Failure{Detail: runstate.Detail{Status: 404}}
	const compares, allows, tasks = "checks: ['items.book >= previous.items.book']", "checks: ['failed < 5']", "tasks: {table: job}"
	noPrices, reviews := books(50, field("price", 0, 50)), counts{"items:review": 20, "filled:review.text": 20}

	for name, c := range map[string]struct {
		spec     string
		counts   counts
		failures []report.Failure
		history  runs
		facts    endFacts
		// check is part of the one check that fails, if any. A run passes unless one does, or it is held.
		check      string
		held, keep bool
	}{
		"a first run":                {counts: books(50)},
		"nothing to do":              {history: runs{goodRun(books(50))}},
		"no item":                    {counts: counts{"pages": 2, runstate.BarePages: 2}, check: "no book or review came of 2 pages", keep: true},
		"no page that has items":     {counts: counts{"pages": 2}, check: "which links", keep: true},
		"only failures":              {failures: times(3, forbidden), check: "`crawlrun failed`", keep: true},
		"empty pages":                {counts: counts{"pages": 3, runstate.ExcusedPages: 2, runstate.BarePages: 1}},
		"skipped pages":              {counts: counts{"skipped:gone": 2}},
		"one skipped among many":     {counts: counts{"pages": 9, "skipped:gone": 1, runstate.BarePages: 9}, check: "no item was stored", keep: true},
		"repeats within the run":     {counts: counts{"pages": 1, "left out:duplicate request": 9}, check: "no item was stored", keep: true},
		"pages seen before":          {counts: counts{"pages": 1, store.SeenBefore: 9}, history: runs{goodRun(books(50))}},
		"items seen before":          {counts: counts{"pages": 50, "read:book": 50}, history: runs{goodRun(books(50))}},
		"an empty start file":        {facts: endFacts{emptyEntries: []int{1}}, check: "ids.csv gave no rows", keep: true},
		"an item vanishes":           {counts: books(50), history: runs{goodRun(books(50, reviews))}, check: "no review was stored"},
		"a rare item vanishes":       {counts: books(50), history: runs{goodRun(books(50, counts{"items:review": 19}))}},
		"vanished, and accepted":     {counts: books(50), history: runs{accepted(books(50)), goodRun(books(50, reviews))}},
		"vanished, though empty":     {counts: counts{"pages": 1, runstate.ExcusedPages: 1}, history: runs{goodRun(books(50))}, check: "no book was stored", keep: true},
		"vanished beside repeats":    {counts: counts{"pages": 50, "read:book": 50}, history: runs{goodRun(books(50, reviews))}, check: "no review was stored", keep: true},
		"too few tasks to have any":  {spec: tasks, counts: books(2), history: runs{goodRun(books(50, reviews))}},
		"as many tasks, but none":    {spec: tasks, counts: books(45), history: runs{goodRun(books(50, reviews))}, check: "no review was stored"},
		"a field never matches":      {counts: noPrices, check: "book.price matched in none of 50 rows"},
		"a list never matches":       {counts: books(20, field("tags", 0, 20)), check: "`default: []`"},
		"too few rows to tell":       {counts: books(19, field("price", 0, 19))},
		"it matches, with no text":   {counts: books(50, field("price", 0, 0), counts{"blank:book.price": 50})},
		"its text is gone":           {counts: books(50, field("price", 0, 0), counts{"blank:book.price": 50}), history: runs{goodRun(books(50))}, check: "book.price has no value"},
		"an expr is always null":     {counts: books(50, field("cents", 0, 50))},
		"an expr turns null":         {counts: books(50, field("cents", 0, 50)), history: runs{goodRun(books(50))}, check: "book.cents has no value"},
		"it was rare":                {counts: noPrices, history: runs{goodRun(books(100, field("price", 9, 91)))}},
		"it was common":              {counts: noPrices, history: runs{goodRun(books(100, field("price", 30, 70)))}, check: "though 30% of"},
		"it was absent, accepted":    {counts: noPrices, history: runs{accepted(noPrices), goodRun(books(50))}},
		"it was absent, and failed":  {counts: noPrices, history: runs{bad(noPrices)}, check: "matched in none"},
		"absent from a tiny run":     {counts: noPrices, history: runs{goodRun(books(1, field("price", 0, 1))), goodRun(books(50))}, check: "book.price has no value"},
		"it is new in the spec":      {counts: noPrices, history: runs{goodRun(books(50, field("price", 0, 0)))}, check: "matched in none"},
		"absent in a released run":   {counts: noPrices, history: runs{released(counts{"items:book": 50})}},
		"filled in a released run":   {counts: noPrices, history: runs{released(books(50))}, check: "though 100% of"},
		"its stop was accepted":      {counts: noPrices, history: runs{goodRun(books(50))}, facts: endFacts{record: runstate.Record{Waived: []string{"book.price"}}}},
		"a failure":                  {counts: books(500), failures: times(1, forbidden), held: true},
		"permanent failures":         {counts: books(1), failures: times(9, permanent)},
		"permanent, and another":     {counts: books(500), failures: append(times(9, permanent), forbidden), held: true},
		"1% dead links":              {counts: books(198), failures: times(2, deadLink)},
		"more dead links":            {counts: books(198), failures: times(3, deadLink), held: true},
		"a dead start page":          {counts: books(500), failures: times(1, deadStart), held: true},
		"within the spec's limit":    {spec: allows, counts: books(1), failures: times(4, forbidden)},
		"past the spec's limit":      {spec: allows, counts: books(1), failures: times(5, permanent), check: "failed is 5"},
		"a limit that is not tested": {spec: "checks: ['failed <= previous.failed']", counts: books(1), failures: times(4, forbidden), held: true},
		"as many as before":          {spec: compares, counts: books(10), history: runs{goodRun(books(10))}},
		"a bad run is no measure":    {spec: compares, counts: books(5), history: runs{bad(books(2)), goodRun(books(10))}, check: "previous.items.book is 10"},
		"unless it was accepted":     {spec: compares, counts: books(5), history: runs{accepted(books(2)), goodRun(books(10))}},
		"a recount":                  {spec: "checks: ['items.book == 20']", counts: books(30), facts: endFacts{record: runstate.Record{Recount: books(20)}}},
		"reopened":                   {spec: compares, counts: books(5), history: runs{{ID: "this", Counts: books(4)}, goodRun(books(10))}, check: "previous.items.book is 10"},
		"reopened after accept": {
			counts: books(5), failures: times(1, forbidden), history: runs{{ID: "this", Accepted: true}}, facts: endFacts{record: runstate.Record{FirstEnded: noon}},
		},
		"carried over after accept": {counts: books(5), failures: times(1, forbidden), history: runs{{ID: "this", Accepted: true}}, held: true},
		"the store lost the history": {
			spec: compares, facts: endFacts{record: runstate.Record{TookOver: true, Recount: books(5)}, batchChecks: []string{"too few"}}, check: "too few", keep: true,
		},
		"taken over only to be judged": {facts: endFacts{record: runstate.Record{TookOver: true, Recount: books(5)}}, keep: true},
	} {
		f := c.facts
		f.record.ID, f.snap.Counts, f.history = "this", c.counts, slices.Clone(c.history)
		f.snap.Failed = []store.FailureCount{{Count: int64(len(c.failures))}}
		for _, failure := range c.failures {
			f.forgivable.add(failure)
		}
		run := decideEnd(shopPlan(t, c.spec), f)
		if failed := run.FailedChecks; len(failed) != min(len(c.check), 1) || !strings.Contains(strings.Join(failed, ""), c.check) {
			t.Errorf("%s: the failed checks are %q, want %q", name, failed, c.check)
		}
		if run.Passed() != (c.check == "" && !c.held) || finishesOutputs(f.record, f.snap, run) == c.keep {
			t.Errorf("%s: passed is %v, and the outputs are finished: %v", name, run.Passed(), finishesOutputs(f.record, f.snap, run))
		}
		if !reflect.DeepEqual(f.history, c.history) {
			t.Errorf("%s: the history is now %+v", name, f.history)
		}
	}
}

func TestDueSteps(t *testing.T) {
	step := func(name string, ifPassed, ifNot bool) endStep {
		return endStep{key: name, name: name, wanted: func(passed bool) (bool, error) { return passed && ifPassed || !passed && ifNot, nil }}
	}
	steps := []endStep{step("publish", true, false), step("always", true, true), step("warn", false, true), step("never", false, false)}
	type end struct {
		passed    bool
		due, owed string
	}
	for name, ends := range map[string][]end{
		"passes at once":    {{true, "publish always", ""}, {true, "", ""}, {false, "", ""}},
		"passes in the end": {{false, "always warn", "publish"}, {false, "", "publish"}, {true, "publish", ""}, {true, "", ""}},
	} {
		var record runstate.Record
		for i, e := range ends {
			due, after, err := dueSteps(steps, record, e.passed)
			got := end{e.passed, strings.Join(xslices.Map(due, func(s endStep) string { return s.name }), " "), strings.Join(after.Owed, " ")}
			if err != nil || got != e {
				t.Errorf("%s, end %d: got %+v, %v, want %+v", name, i+1, got, err, e)
			}
			record = after
			record.FirstEnded = noon
		}
	}
}
