package storetest

import (
	"fmt"
	"slices"
	"strconv"

	"crawlrun/internal/store"
)

func taskOf(words string) store.Seed {
	return store.Seed{Task: "t", Row: []byte("row"), Requests: Requests(words)}
}

func rejection(task, word string) store.Rejection {
	return store.Rejection{Failure: store.Failure{Task: task, Reason: "too long", Message: word + " refused"}, Payload: []byte(word)}
}

var taskTests = map[string]func(*Crawl){
	"a task ends after its last request and its pages, with its updates in order": func(c *Crawl) {
		c.Seed(taskOf("a b"))
		leases := c.expect("a b")
		a, b := Done(leases[0]), Done(leases[1], Requests("c")...)
		a.Update, b.Update = []byte("second"), []byte("first")
		child := c.expect("c", b, a)[0]
		c.equal("outbox, child's task", []string{summarize(c.peek()), child.Task}, []string{"b a", "t"})
		last := failed(child, false)
		last.Update = []byte("third")
		c.Claim(0, last)
		entries := c.Drain()
		c.equal("outbox", summarize(entries), "b a t:failed")
		c.equal("end", *entries[2].End, store.TaskEnd{Row: []byte("row"), Updates: [][]byte{b.Update, a.Update, last.Update}, Failed: true, Error: "c broke"})
	},

	"a task is known until its end is acknowledged": func(c *Crawl) {
		c.equal("twice in a step", c.Seed(taskOf("a"), taskOf("b")), 1)
		l := c.expect("a")[0]
		c.equal("while leased", c.Seed(taskOf("c")), 0)
		c.Claim(0, Done(l))
		c.peek()
		c.equal("while ending", c.Seed(taskOf("d")), 0)
		c.Drain()
		c.equal("afterwards", c.Seed(taskOf("e")), 1)
	},

	"a task with no request ends at once, and an unusable row stays failed": func(c *Crawl) {
		bad := &store.Failure{Reason: "no url", Message: "the url is NULL", Detail: []byte("detail")}
		c.equal("taken", c.Seed(store.Seed{Task: "empty"}, store.Seed{Task: "bad", Failure: bad}, store.Seed{Failure: bad}), 3)
		c.equal("outbox", summarize(c.Drain()), "empty:done bad:failed")
		c.equal("moved", c.requeue(true), 0)
		got := c.failures()
		want := *bad
		want.ID, want.Kind, want.Task = got[0].ID, store.FailedRow, "bad"
		c.equal("failures", []any{len(got), got[0], c.Snapshot().Idle()}, []any{2, want, true})
	},

	"a task's end is permanent only if all its failures are": func(c *Crawl) {
		for _, all := range []bool{false, true} {
			c.Seed(taskOf("a b"))
			leases := c.expect("a b")
			c.Claim(0, failed(leases[0], true), failed(leases[1], all))
			end := c.Drain()[0].End
			c.equal("permanent, error", []any{end.Permanent, end.Error}, []any{all, "a broke"})
		}
	},

	"seeding a failed task again starts it afresh": func(c *Crawl) {
		c.Seed(store.Seed{Task: "t", Row: []byte("old"), Requests: []store.Request{seen("a")}})
		outcome := failed(c.Claim(1)[0], false)
		outcome.Update = []byte("old")
		c.Claim(0, outcome)
		c.Drain()
		c.Seed(store.Seed{Task: "t", Row: []byte("new"), Requests: []store.Request{seen("a")}})
		c.equal("failures", len(c.failures())+len(c.Snapshot().Failed), 0)
		c.Claim(0, Done(c.expect("a")[0]))
		c.equal("end", *c.Drain()[1].End, store.TaskEnd{Row: []byte("new")})
	},

	"Peek keeps to its limits, and changes nothing": func(c *Crawl) {
		c.Add(Requests("a b c")...)
		for _, l := range c.Claim(3) {
			outcome := Done(l)
			outcome.Output.Meta = make([]byte, 1000)
			c.Claim(0, outcome)
		}
		c.equal("the bytes are counted", c.Snapshot().OutboxBytes/1000, 3)
		for _, tc := range []struct {
			limit int
			bytes int64
			want  string
		}{{2, 1 << 20, "a b"}, {9, 1, "a"}, {9, 1500, "a b"}, {9, 1 << 20, "a b c"}} {
			entries, err := c.Leader.Peek(c.Context(), tc.limit, tc.bytes)
			c.ok(err)
			c.equal(fmt.Sprint(tc), summarize(entries), tc.want)
		}
	},

	"Ack removes just its entries, and acts once": func(c *Crawl) {
		c.Add(Requests("a b c d")...)
		for _, l := range c.Claim(4) {
			c.Claim(0, Done(l))
		}
		e := c.peek()
		ack := ackOf(e[0], e[2])
		ack.Counts, ack.Rejected = map[string]int64{"items": 2}, []store.Rejection{rejection("", "a")}
		for range 2 {
			c.ok(c.Leader.Ack(c.Context(), ack))
			snap := c.Snapshot()
			c.equal("outbox, counts, failures", []any{summarize(c.peek()), snap.Outbox, snap.Counts, len(c.failures())}, []any{"b d", 2, ack.Counts, 1})
		}
	},

	"a rejection fails its task, and Requeue sends the item again": func(c *Crawl) {
		for _, together := range []bool{false, true} {
			c.Seed(taskOf("a"))
			outcome := Done(c.Claim(1)[0])
			outcome.Output.Meta = []byte("meta")
			c.Claim(0, outcome)
			entries := c.peek()
			ack := ackOf(entries[0])
			if together {
				ack = ackOf(entries...)
			}
			ack.Rejected = []store.Rejection{rejection("t", "item")}
			c.ok(c.Leader.Ack(c.Context(), ack))
			if !together {
				c.equal("end", *c.Drain()[0].End, store.TaskEnd{Row: []byte("row"), Failed: true, Error: "item refused"})
			}
			c.equal("kind, moved", []any{c.failures()[0].Kind, c.requeue(false)}, []any{store.FailedItem, 1})
			again := c.Drain()
			c.equal("outbox", summarize(again), "item t:done")
			e := again[0]
			c.equal("task, no meta, fresh id", []any{e.Task, e.Meta == nil, !e.ID.IsZero() && e.ID != entries[0].ID}, []any{"t", true, true})
		}
	},

	"Requeue puts a request back as new, and its task ends anew": func(c *Crawl) {
		request := seen("a")
		request.Parser, request.Priority = "detail", 7
		c.Seed(store.Seed{Task: "t", Row: []byte("row"), Requests: []store.Request{request}})
		c.Claim(1, store.Outcome{Ticket: c.Claim(1)[0].Ticket, Ending: store.Retry, Error: "timeout", Update: []byte("kept")})
		c.Advance(leaseTime)
		c.Claim(0, failed(c.Claim(1)[0], false))
		c.equal("outbox", summarize(c.Drain()), "t:failed")

		c.equal("moved", c.requeue(false), 1)
		snap := c.Snapshot()
		c.equal("parsers, failed, seeds taken", []any{snap.Parsers, len(snap.Failed), c.Seed(taskOf("b"))}, []any{map[string]int{"detail": 1}, 0, 0})
		c.Add(slices.Concat(on(site, 8, "after"), on(site, 6, "before"))...)
		l := c.expect("before a after")[1]
		c.equal("retries, lapses, error, task", []any{l.Retries, l.Lapses, l.LastError, l.Task}, []any{0, 0, "", "t"})
		c.expect("", Done(l, seen("a")))
		c.equal("end", *c.Drain()[1].End, store.TaskEnd{Row: []byte("row"), Updates: [][]byte{[]byte("kept")}})
	},

	"Requeue leaves permanent failures unless asked": func(c *Crawl) {
		c.Seed(taskOf("a b"))
		leases := c.Claim(2)
		c.Claim(0, failed(leases[0], false), failed(leases[1], true))
		c.Drain()
		c.equal("moved", c.requeue(false), 1)
		c.Claim(0, Done(c.expect("a")[0]))
		c.equal("end", *c.Drain()[1].End, store.TaskEnd{Row: []byte("row"), Failed: true, Permanent: true, Error: "b broke"})
		c.equal("moved, idle", []any{c.requeue(false), c.Snapshot().Idle()}, []any{0, true})
		c.equal("moved when asked", c.requeue(true), 1)
		c.Claim(0, Done(c.expect("b")[0]))
		c.equal("outbox", summarize(c.Drain()), "b t:done")
	},

	"Requeue takes back an end that is still in the outbox": func(c *Crawl) {
		c.Seed(taskOf("a"))
		c.Claim(0, failed(c.Claim(1)[0], false))
		stale := c.peek()
		c.requeue(false)
		c.ok(c.Leader.Ack(c.Context(), ackOf(stale...)))
		c.Claim(0, Done(c.expect("a")[0]))
		c.equal("outbox, bytes", []any{summarize(c.Drain()), c.Snapshot().OutboxBytes}, []any{"a t:done", 0})
	},

	"failures are grouped, listed in pages, and all requeued": func(c *Crawl) {
		const n = 1200
		c.Seed(store.Seed{Failure: &store.Failure{Reason: "a: row"}})
		c.Add(slices.Repeat(Requests("a"), n/2)...)
		c.Seed(store.Seed{Task: "t", Requests: slices.Repeat(Requests("a"), n/2)})
		var outcomes []store.Outcome
		for i, l := range c.Claim(n) {
			outcomes = append(outcomes, failed(l, false))
			outcomes[i].Failure.Detail = []byte(strconv.Itoa(i))
		}
		c.Claim(0, outcomes...)
		c.equal("groups", c.Snapshot().Failed, []store.FailureCount{
			{Kind: store.FailedRequest, Reason: "status 500", Count: n}, {Kind: store.FailedRow, Reason: "a: row", Count: 1},
		})
		after := c.failures()[0].ID
		for i := 0; i < n; i += 400 {
			page, err := c.Store.Failures(c.Context(), after, 400)
			c.ok(err)
			c.equal("size, first", []any{len(page), string(page[0].Detail)}, []any{400, i})
			after = page[399].ID
		}
		recent, err := c.Store.RecentFailures(c.Context(), 2)
		c.ok(err)
		c.equal("size, newest, next", []any{len(recent), string(recent[0].Detail), string(recent[1].Detail)}, []int{2, n - 1, n - 2})
		c.equal("moved, pending, left", []any{c.requeue(false), c.Snapshot().Pending, len(c.failures())}, []int{n, n, 1})
	},
}
