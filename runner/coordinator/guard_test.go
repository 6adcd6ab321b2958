package coordinator

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"crawlrun/internal/runstate"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// pagesOf makes a page of each letter: a book with a price (p) or without (-), or a review (r).
func pagesOf(letters string) (pages []sinks.Entry) {
	for _, letter := range letters {
		item := value.Item{Name: "book", Fields: []value.Field{{Name: "price"}}}
		switch letter {
		case 'p':
			item.Fields[0].Value = "9"
		case 'r':
			item = value.Item{Name: "review", Fields: []value.Field{{Name: "text", Value: "good"}}}
		}
		pages = append(pages, sinks.Entry{Items: []value.Item{item}})
	}
	return pages
}

func TestGuard(t *testing.T) {
	gap := func(n int) string { return strings.Repeat("-", n) }
	full, withGap := books(50), books(2000, field("price", 1600, 400), counts{"longest gap:book.price": 400})
	const stops = -1
	for name, c := range map[string]struct {
		spec          string
		before        counts
		stored, pages string
		next          outlook
		want          int
	}{
		"no gap":                          {before: full, pages: "ppp", want: 3},
		"a gap waits":                     {before: full, pages: "pr--r", want: 2},
		"a gap that has ended":            {before: full, pages: gap(600) + "p", want: 601},
		"a first run":                     {pages: gap(600), want: 600},
		"a rare field":                    {before: books(100, field("price", 9, 91)), pages: gap(600), want: 600},
		"not yet long enough":             {before: full, pages: gap(499), want: 0},
		"long enough":                     {before: full, pages: "p" + gap(500), want: stops},
		"long enough with the stored":     {before: full, stored: gap(499), pages: "-", want: stops},
		"a category that lacked it":       {before: withGap, pages: gap(799), want: 0},
		"twice that category":             {before: withGap, pages: gap(800), want: stops},
		"a small run with none":           {before: full, pages: gap(20), next: nothingToCome, want: stops},
		"too small to tell":               {before: full, pages: gap(19), next: nothingToCome, want: 19},
		"a last category":                 {before: full, pages: "p" + gap(49), next: nothingToCome, want: 50},
		"a repair with none":              {before: full, stored: "ppp", pages: gap(20), next: nothingToCome, want: stops},
		"only that category so far":       {before: withGap, pages: gap(400), next: nothingToCome, want: 400},
		"no room to wait":                 {before: full, pages: gap(100), next: noRoom, want: 100},
		"a pause in a short gap":          {before: full, pages: "p--", next: pausing, want: 3},
		"a pause in a long gap":           {before: full, pages: "p" + gap(20), next: pausing, want: 1},
		"a pause before any value":        {before: full, pages: "--", next: pausing, want: 0},
		"mended while paused":             {before: full, pages: "--", next: otherSpec, want: stops},
		"a new version in a short gap":    {before: full, stored: "p", pages: "--", next: otherSpec, want: 2},
		"a task's first pages":            {spec: "tasks: {table: job}", before: counts{"items:book": 50, "filled:book.price": 50}, pages: "rr", want: 0},
		"a task's first pages, and price": {spec: "tasks: {table: job}", before: counts{"items:book": 50, "filled:book.price": 50}, pages: "rrp", want: 3},
	} {
		g := newGuard(shopPlan(t, c.spec), []runstate.FinishedRun{goodRun(c.before)}, runstate.Record{})
		earlier := newTally(nil)
		for _, page := range pagesOf(c.stored) {
			earlier.add(nil, page.Items[0])
		}
		got := g.inspect(pagesOf(c.pages), newTally(earlier.take()), c.next)
		if len(g.broken) > 0 && got == 0 {
			got = stops
		}
		if got != c.want {
			t.Errorf("%s: released %d, want %d (%d is a stop)", name, got, c.want, stops)
		}
	}
}

func TestTallyIsTheSameHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := counts{"items:book": 9, "filled:book.price": 3, "absent:book.price": 6, "gap:book.price": 2, "longest gap:book.price": 3, "items:review": 1, "filled:review.text": 1}
	for range 50 {
		got, stored := counts{}, newTally(nil)
		ack := func() {
			for name, n := range stored.take() {
				got[name] += n
			}
		}
		for _, page := range pagesOf("p-p--r-p--") {
			stored.addPage(&tasktable.Tally{}, "", page.Items)
			switch random.IntN(3) {
			case 0:
				ack()
			case 1:
				ack()
				stored = newTally(got) // a restart
			}
		}
		if ack(); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
