package storetest

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"crawlrun/internal/store"
)

var queueTests = map[string]func(*Crawl){
	"a commit removes the request and adds all that came of it": func(c *Crawl) {
		c.Add(Requests("a b")...)
		leases := c.expect("a b")
		outcome := Done(leases[0], store.Request{Host: site, Parser: "detail", Payload: []byte("c")})
		outcome.Counts = map[string]int64{"pages": 1, "bytes": 1 << 40}
		reply := c.Send(c.Turn(0, outcome))
		snap := c.Snapshot()
		c.equal("times", []bool{reply.Now.Equal(c.Now()), snap.Now.Equal(c.Now())}, []bool{true, true})
		c.equal("pending, leased, outbox", []int64{snap.Pending, snap.Leased, snap.Outbox}, []int{2, 1, 1})
		c.equal("parsers", snap.Parsers, map[string]int{"page": 1, "detail": 1})
		c.equal("counts", snap.Counts, outcome.Counts)

		c.expect("", store.Outcome{Ticket: c.expect("c", Done(leases[1]))[0].Ticket})
		c.equal("idle with entries in the outbox", c.Snapshot().Idle(), false)
		c.equal("outbox", summarize(c.Drain()), "a b")
		snap = c.Snapshot()
		c.equal("idle, bytes, parsers", []any{snap.Idle(), snap.OutboxBytes, len(snap.Parsers)}, []any{true, 0, 0})
	},

	"everything comes back byte for byte": func(c *Crawl) {
		odd := "9007199254740993:e\x00\xff\r\n'\" 茶"
		blob := bytes.Repeat([]byte(odd), 4000)
		c.Seed(store.Seed{Task: odd, Row: blob, Requests: []store.Request{{Host: odd, Parser: odd, Payload: blob}}})
		c.equal("parsers", c.Snapshot().Parsers, map[string]int64{odd: 1})
		l := c.Claim(1)[0]
		c.equal("lease", []any{l.Host, l.Task, l.Payload}, []any{odd, odd, blob})
		page := &store.Output{ID: key("id"), Meta: blob, Items: []store.Item{{Payload: blob}, {}, {Payload: []byte(odd)}}}
		c.Claim(0, store.Outcome{Ticket: l.Ticket, Output: page, Update: blob})
		e := c.Drain()
		c.equal("page", []any{e[0].ID, e[0].Task, e[0].Meta, e[0].Items}, []any{page.ID, odd, blob, [][]byte{blob, {}, []byte(odd)}})
		c.equal("end", []any{e[1].Task, *e[1].End}, []any{odd, store.TaskEnd{Row: blob, Updates: [][]byte{blob}}})
	},

	"priority orders claims across hosts, which take turns": func(c *Crawl) {
		c.know("x", "y")
		c.Add(slices.Concat(on("x", store.MaxPriority, "last"), on("x", 5, "x1 x2 x3"), on("y", 5, "y1 y2"), on("y", 0, "first"))...)
		c.expect("first x1 y1 x2 y2 x3 last")
		c.Add(slices.Concat(on("x", 5, "x4 x5"), on("y", 5, "y3 y4"))...)
		var leases []store.Lease
		for range 4 {
			leases = append(leases, c.Claim(1)...)
		}
		c.equal("one at a time", names(leases), "y3 x4 y4 x5")
	},

	"a slow host does not gather the leases that a quick one gives back": func(c *Crawl) {
		c.know("slow", "quick")
		c.Add(slices.Concat(on("slow", 0, "s1 s2 s3"), on("quick", 0, "q1 q2 q3 q4"))...)
		leases := c.Claim(2)
		c.equal("at first", names(leases), "s1 q1")
		for _, want := range []string{"q2", "q3", "q4", "s2"} {
			leases = c.Claim(1, Done(leases[len(leases)-1]))
			c.equal("next", names(leases), want)
		}
	},

	"a turn sent again acts once": func(c *Crawl) {
		c.Add(Requests("a b")...)
		outcome := Done(c.Claim(1)[0], Requests("c d")...)
		outcome.Counts = map[string]int64{"pages": 1}
		turn := c.Turn(2, outcome, store.Outcome{Ticket: store.Ticket{ID: "1", Token: "wrong"}})
		turn.Hosts = []store.HostChange{{Host: "other", Pause: time.Hour}}
		first := c.Send(turn)
		c.Advance(100 * time.Millisecond)
		again := c.Send(turn)
		c.equal("leases", names(first.Leases), "b c")
		c.equal("answer", []any{again.Leases, again.Lost, again.Hosts}, []any{first.Leases, first.Lost, first.Hosts})
		snap := c.Snapshot()
		c.equal("pending, leased, outbox, pages", []int64{snap.Pending, snap.Leased, snap.Outbox, snap.Counts["pages"]}, []int{3, 2, 1, 1})
	},

	"a turn sent again after its leases lapsed does not get them": func(c *Crawl) {
		c.Add(Requests("a")...)
		turn, other := c.Turn(1), c.Turn(1)
		other.Worker = "other"
		c.Send(turn)
		c.Advance(leaseTime)
		c.equal("taken over", names(c.Send(other).Leases), "a")
		c.equal("sent again", names(c.Send(turn).Leases), "")
	},

	"an older turn does nothing": func(c *Crawl) {
		c.Add(Requests("a b")...)
		old := c.Turn(1)
		old.Outcomes, old.Stop = []store.Outcome{Done(c.Claim(1)[0])}, "stop"
		c.equal("leases", names(c.Send(old).Leases), "")
		snap := c.Snapshot()
		c.equal("pending, leased, stop", []any{snap.Pending, snap.Leased, snap.Run.Stop}, []any{2, 1, ""})
	},

	"a lapsed request goes to the back, and its old token changes nothing": func(c *Crawl) {
		c.Add(Requests("a b")...)
		old := c.Claim(1)[0]
		c.Advance(leaseTime)
		fresh := c.expect("b a")[1]
		c.equal("lapses, retries, same token", []any{fresh.Lapses, fresh.Retries, fresh.Token == old.Token}, []any{1, 0, false})
		stale := store.Lease{Ticket: store.Ticket{ID: fresh.ID, Token: old.Token}}
		before := c.Snapshot()
		for _, l := range []store.Lease{old, stale} {
			for _, ending := range []store.Ending{store.Done, store.Retry, store.Release, store.Fail} {
				outcome := Done(l, Requests("child")...)
				outcome.Ending, outcome.Counts = ending, map[string]int64{"pages": 1}
				c.equal("lost", c.Send(c.Turn(0, outcome)).Lost, []store.Ticket{l.Ticket})
			}
		}
		c.equal("store", c.Snapshot(), before)
	},

	"a token is good until a turn lapses it, and only once": func(c *Crawl) {
		c.Add(Requests("a")...)
		l := c.Claim(1)[0]
		c.Advance(2 * leaseTime)
		c.equal("lost", c.Send(c.Turn(1, Done(l), Done(l))).Lost, []store.Ticket{l.Ticket})
		c.equal("outbox", summarize(c.Drain()), "a")
	},

	"renewing keeps a lease": func(c *Crawl) {
		c.Add(Requests("a b")...)
		leases := c.Claim(2)
		renew := func(tickets ...store.Ticket) store.Reply {
			c.Advance(leaseTime - time.Second)
			turn := c.Turn(2)
			turn.Renew = tickets
			return c.Send(turn)
		}
		c.equal("within the lease", names(renew(leases[0].Ticket).Leases), "")
		c.equal("past the lease", names(renew(leases[0].Ticket).Leases), "b")
		c.equal("lost", renew(leases[0].Ticket, leases[1].Ticket).Lost, []store.Ticket{leases[1].Ticket})
	},

	"a retry waits in the queue, and a release counts nothing": func(c *Crawl) {
		c.Add(Requests("a b")...)
		reply := c.Send(c.Turn(0, store.Outcome{Ticket: c.Claim(1)[0].Ticket, Ending: store.Retry, Delay: 5 * time.Second, Error: "timeout"}))
		snap := c.Snapshot()
		c.equal("wait, pending, delayed, leased", []any{reply.Wait, snap.Pending, snap.Delayed, snap.Leased}, []any{5 * time.Second, 2, 1, 0})
		c.Advance(5*time.Second - time.Millisecond)
		b := c.expect("b")[0]
		c.Advance(time.Millisecond)
		a := c.expect("a b", store.Outcome{Ticket: b.Ticket, Ending: store.Release})[0]
		again := c.expect("a", store.Outcome{Ticket: a.Ticket, Ending: store.Release})[0]
		c.equal("retries, error, same token", []any{again.Retries, again.LastError, again.Token == a.Token}, []any{1, "timeout", false})
		reply = c.Send(c.Turn(1, store.Outcome{Ticket: again.Ticket, Ending: store.Release, Error: "paused"}))
		c.equal("retries, error, wait", []any{reply.Leases[0].Retries, reply.Leases[0].LastError, reply.Wait}, []any{1, "paused", time.Duration(0)})
	},

	"many delays that end at once are worked off over several turns": func(c *Crawl) {
		c.Add(slices.Repeat(Requests("a"), 1000)...)
		var outcomes []store.Outcome
		for _, l := range c.Claim(1000) {
			outcomes = append(outcomes, store.Outcome{Ticket: l.Ticket, Ending: store.Retry, Delay: time.Second})
		}
		c.Claim(0, outcomes...)
		c.Advance(time.Second)
		c.equal("wait", c.Send(c.Turn(0)).Wait, store.MinWait)
		c.Settle()
		c.equal("delayed, claimed", []any{c.Snapshot().Delayed, len(c.Claim(2000))}, []int{0, 1000})
	},

	"claims need the open run and its spec": func(c *Crawl) {
		c.Add(Requests("a")...)
		wrongRun, wrongSpec := c.Turn(1), c.Turn(1)
		wrongRun.Run, wrongRun.Stop, wrongSpec.Spec = "earlier", "too late", "other"
		c.equal("wrong run or spec", len(c.Send(wrongRun).Leases)+len(c.Send(wrongSpec).Leases), 0)
		c.equal("stop", c.Snapshot().Run.Stop, "")
		c.ok(c.Leader.SetRun(c.Context(), store.Run{ID: c.run.ID, Spec: c.run.Spec}))
		c.expect("")
		c.ok(c.Leader.SetRun(c.Context(), c.run))
		c.expect("a")
	},

	"a stop ends claims, but not commits": func(c *Crawl) {
		c.Add(Requests("a b")...)
		l, before := c.Claim(1)[0], c.Snapshot().Run.Revision
		turn := c.Turn(1)
		turn.Stop = "blocked"
		reply, run := c.Send(turn), c.Snapshot().Run
		c.equal("leases, stop, revision", []any{len(reply.Leases), run.Stop, reply.Revision, run.Revision == before}, []any{0, "blocked", run.Revision, false})
		c.expect("", Done(l))
		c.equal("outbox", summarize(c.Drain()), "a")
		c.ok(c.Leader.SetRun(c.Context(), c.run))
		c.expect("b")
	},

	"a full outbox holds back claims, but not commits": func(c *Crawl) {
		c.Add(Requests("a b c")...)
		limited := func(outcomes ...store.Outcome) string {
			turn := c.Turn(1, outcomes...)
			turn.OutboxLimit = 1
			return names(c.Send(turn).Leases)
		}
		for _, l := range c.Claim(2) {
			c.equal("while full", limited(Done(l)), "")
		}
		c.equal("outbox", summarize(c.Drain()), "a b")
		c.equal("once drained", limited(), "c")
	},

	"a large fan-out counts whole or not at all": func(c *Crawl) {
		const distinct = 12000
		children := make([]store.Request, 2*distinct)
		for i := range children {
			children[i] = seen(strconv.Itoa(i % distinct))
		}
		c.Seed(store.Seed{Task: "t", Requests: Requests("parent")})
		late := c.Claim(1)[0]
		c.Advance(leaseTime)
		parent := c.Claim(1)[0]
		c.equal("lost", len(c.Send(c.Turn(0, Done(late, children...))).Lost), 1)
		c.equal("pending", c.Snapshot().Pending, 1)

		turn := c.Turn(0, Done(parent, children...))
		c.Send(turn)
		c.Send(turn)
		c.equal("all are pending at once", c.Snapshot().Parsers["page"] >= distinct, true)
		c.Settle()
		snap := c.Snapshot()
		c.equal("pending, dropped", []int64{snap.Pending, snap.Counts["dropped"]}, []int{distinct, distinct})
		c.equal("outbox", summarize(c.Drain()), "parent")
		leases := c.Claim(3)
		c.equal("first children", []string{names(leases), leases[0].Task}, []string{"0 1 2", "t"})
	},

	"a task ends when all of a large fan-out is dropped": func(c *Crawl) {
		c.Seed(store.Seed{Task: "t", Requests: []store.Request{seen("a")}})
		c.Claim(0, Done(c.Claim(1)[0], slices.Repeat([]store.Request{seen("a")}, 21000)...))
		c.Settle()
		c.equal("outbox, idle", []any{summarize(c.Drain()), c.Snapshot().Idle()}, []any{"a t:done", true})
	},
}

// Settle sends empty turns until the store has no housekeeping left.
func (c *Crawl) Settle() {
	c.Helper()
	for range 1000 {
		if c.Send(c.Turn(0)).Wait != store.MinWait {
			return
		}
	}
	c.Fatal("the store never finishes its own work")
}
