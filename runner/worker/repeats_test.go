package worker

import (
	"strconv"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
)

func TestALinkIsOmittedOnlyWhileTheStoreIsSureToDropIt(t *testing.T) {
	now, key := time.Unix(1_900_000_000, 0), dedup.Of([]byte("home"))
	link := request.Request{Mark: dedup.Mark{Run: key}, Dropped: "dropped"}
	always := link
	always.Mark.Always = true
	report := store.Reply{Follows: true, Now: now, Repeats: []store.Repeat{{Link: store.Link{Run: key}, Expires: now.Add(time.Hour)}}}

	before := knownRepeats{}.after(1, store.Reply{Now: now})
	known := before.after(2, report)
	for name, tc := range map[string]struct {
		known   knownRepeats
		lease   store.Lease
		link    request.Request
		omitted int
	}{
		"claimed with the report":   {known: known, link: link, omitted: 1},
		"claimed later":             {known: known.after(3, store.Reply{Follows: true, Now: now}), link: link, omitted: 1},
		"claimed before the report": {known: before, link: link},
		"after a rollback":          {known: known.after(3, store.Reply{Now: now}), link: link},
		"in a new round":            {known: known.after(3, store.Reply{Follows: true, Round: 1, Now: now}), link: link},
		"expired":                   {known: known.after(3, store.Reply{Follows: true, Now: now.Add(time.Hour)}), link: link},
		"in a task":                 {known: known, lease: store.Lease{Task: "t", Scope: "7"}, link: link},
		"in a task of format 1":     {known: known, lease: store.Lease{Task: "t"}, link: link},
		"never a duplicate":         {known: known, link: always},
	} {
		rest, omitted := tc.known.omit(&tc.lease, []*request.Request{&tc.link})
		if len(rest) != 1-tc.omitted || omitted["dropped"] != int64(tc.omitted) {
			t.Errorf("%s: sent %d and counted %v, want %d omitted", name, len(rest), omitted, tc.omitted)
		}
	}
}

func TestRepeatsAreBoundedAndKeepWhatIsInUse(t *testing.T) {
	linkOf := func(n int) store.Link { return store.Link{Scope: strconv.Itoa(n)} }
	var known knownRepeats
	for n := range 3 * repeatsKept {
		known = known.after(int64(n), store.Reply{Follows: true, Repeats: []store.Repeat{{Link: linkOf(n)}}})
		if !known.has(linkOf(0)) {
			t.Fatalf("a link in use was forgotten after %d others", n)
		}
	}
	if kept := len(known.recent) + len(known.older); kept > 2*repeatsKept || known.has(linkOf(1)) {
		t.Errorf("%d links are kept", kept)
	}
}
