package storetest

import (
	"context"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

var leaderTests = map[string]func(*Crawl){
	"one leads at a time, and everyone can see it": func(c *Crawl) {
		other := c.handle()
		led := func() bool {
			snap, err := other.Snapshot(c.Context())
			c.ok(err)
			return snap.HasLeader
		}
		for _, s := range []store.Store{c.Store, other} {
			_, err := s.Lead(c.Context(), leaseTime)
			c.is("a second Lead", err, store.ErrBusy)
		}
		c.equal("led", []bool{led(), c.Snapshot().HasLeader}, []bool{true, true})
		c.ok(c.Leader.Resign(c.Context()))
		c.equal("led after resigning", led(), false)
		_, err := other.Lead(c.Context(), leaseTime)
		c.ok(err)
		c.ok(c.Leader.Resign(c.Context()))
		c.equal("led after the old leader resigns again", c.Snapshot().HasLeader, true)
		c.isDeposed(c.Leader)
	},

	"the lead passes on when its holder is gone": func(c *Crawl) {
		c.Add(Requests("a")...)
		c.Claim(1)
		old, other := c.Leader, c.handle()
		if c.backend.Embedded {
			c.ok(c.Store.Close())
			c.Store = other
			c.lead()
			c.equal("lapses", c.expect("a")[0].Lapses, 1)
			return
		}
		c.Advance(2 * leaseTime)
		c.equal("led after the lease", c.Snapshot().HasLeader, false)
		c.ok(old.Renew(c.Context()))
		c.Advance(leaseTime - time.Second)
		_, err := other.Lead(c.Context(), leaseTime)
		c.is("Lead within the renewed lease", err, store.ErrBusy)
		c.Advance(time.Second)
		c.Store = other
		c.lead()
		c.isDeposed(old)
	},

	"every change to the run has a new revision": func(c *Crawl) {
		c.Add(Requests("a")...)
		revisions := map[string]bool{c.Snapshot().Run.Revision: true}
		run := store.Run{ID: "first", Spec: "mended", Stop: "why", Data: []byte("\x00data")}
		for range 2 {
			c.ok(c.Leader.SetRun(c.Context(), run))
			snap := c.Snapshot()
			run.Revision = snap.Run.Revision
			c.equal("run, pending, step", []any{snap.Run, snap.Pending, snap.SeedStep}, []any{run, 1, 1})
			revisions[run.Revision] = true
		}
		c.ok(c.Leader.Reset(c.Context(), store.Parts{Queue: true, Seen: true, Failed: true, Notes: true}))
		c.begin("first")
		revisions[c.Send(c.Turn(0)).Revision] = true
		c.equal("revisions", len(revisions), 4)
	},

	"seeding goes step by step": func(c *Crawl) {
		row := store.Seed{RowKey: key("a"), Requests: []store.Request{seen("a")}}
		seed := func(step int64, position string) (int, error) {
			return c.Leader.Seed(c.Context(), step, []store.Seed{row, row, {Requests: Requests("b")}}, []byte(position))
		}
		for _, step := range []int64{0, 2} {
			_, err := seed(step, "wrong")
			c.is("a wrong step", err, store.ErrNotLeader)
		}
		for _, position := range []string{"line 3", "sent again"} {
			added, err := seed(1, position)
			c.ok(err)
			snap := c.Snapshot()
			c.equal("added, pending, step, position", []any{added, snap.Pending, snap.SeedStep, string(snap.SeedPosition)}, []any{2, 2, 1, "line 3"})
		}
		added, err := seed(2, "line 6")
		c.ok(err)
		c.equal("added later", added, 1)
		_, err = seed(1, "old")
		c.is("an old step", err, store.ErrNotLeader)
		_, err = c.Leader.Seed(c.Context(), 3, make([]store.Seed, store.MaxSeeds+1), nil)
		c.equal("too many are refused", err != nil, true)
	},

	"Begin leaves only what outlives a run": func(c *Crawl) {
		held := c.fill()
		before := c.Snapshot()
		c.ok(c.Leader.Begin(c.Context(), c.run))
		c.equal("after the same Begin again", c.Snapshot(), before)
		c.begin("second")
		snap := c.Snapshot()
		c.run.Revision = snap.Run.Revision
		c.equal("store", snap, store.Snapshot{Now: snap.Now, Run: c.run, HasLeader: true})
		c.equal("lost", len(c.Send(c.Turn(0, Done(held))).Lost), 1)
		c.equal("left", c.left(), map[string]bool{"lasting mark": true, "note": true, "pause": true})
	},

	"Reset deletes the queue":    resets(store.Parts{Queue: true}, "run", "request", "entry", "task", "run mark", "once"),
	"Reset deletes the marks":    resets(store.Parts{Seen: true}, "run mark", "once", "lasting mark"),
	"Reset deletes the failures": resets(store.Parts{Failed: true}, "failure"),
	"Reset deletes the notes":    resets(store.Parts{Notes: true}, "note", "pause"),

	"a task still fails when its failures are deleted": func(c *Crawl) {
		c.Seed(taskOf("a b"))
		leases := c.Claim(2)
		c.Claim(0, failed(leases[0], false))
		c.ok(c.Leader.Reset(c.Context(), store.Parts{Failed: true}))
		c.Claim(0, Done(leases[1]))
		c.equal("outbox, seeds taken", []any{summarize(c.Drain()), c.Seed(taskOf("a"))}, []any{"b t:failed", 1})
	},

	"a call whose context has ended changes nothing": func(c *Crawl) {
		c.Add(Requests("a")...)
		ctx, cancel := context.WithCancel(c.Context())
		cancel()
		_, err := c.Store.Exchange(ctx, c.Turn(1))
		c.is("Exchange", err, context.Canceled)
		c.expect("a")
	},
}

func (c *Crawl) isDeposed(l store.Leader) {
	c.Helper()
	ctx, before := c.Context(), c.Snapshot()
	_, seedErr := l.Seed(ctx, before.SeedStep+1, []store.Seed{taskOf("a")}, nil)
	_, peekErr := l.Peek(ctx, 1, 1)
	_, requeueErr := l.Requeue(ctx, true)
	for name, err := range map[string]error{
		"Seed": seedErr, "Peek": peekErr, "Requeue": requeueErr, "Renew": l.Renew(ctx), "NewRound": l.NewRound(ctx),
		"Begin": l.Begin(ctx, store.Run{ID: "usurped"}), "SetRun": l.SetRun(ctx, store.Run{ID: "usurped"}),
		"Ack": l.Ack(ctx, store.Ack{Counts: map[string]int64{"items": 1}}), "Reset": l.Reset(ctx, store.Parts{Queue: true}),
	} {
		c.is(name, err, store.ErrNotLeader)
	}
	c.equal("store", c.Snapshot(), before)
}

// fill puts one of everything in the store, and returns a lease that is still out.
func (c *Crawl) fill() store.Lease {
	c.finalise("lasting mark", 0)
	c.begin("filled")
	c.Seed(store.Seed{RowKey: key("once"), Requests: []store.Request{seen("marked"), seen("marked")}}, taskOf("a b c"))
	leases := c.Claim(4)
	c.Claim(0, Done(leases[0]), failed(leases[1], false), store.Outcome{Ticket: leases[2].Ticket, Ending: store.Retry, Delay: time.Hour})
	c.Add(on("paused", 0, "waiting")...)
	c.change(store.HostChange{Host: "paused", Pause: time.Hour})
	c.ok(c.Store.PutNote(c.Context(), "note", []byte("value"), 0))
	return leases[3]
}

// left says which of the things that fill made are still there.
func (c *Crawl) left() map[string]bool {
	snap, left := c.Snapshot(), map[string]bool{}
	note := func(name string, there bool) {
		if there {
			left[name] = true
		}
	}
	drops := func(r store.Request) bool {
		before := c.Snapshot().Pending
		c.Add(r)
		return c.Snapshot().Pending == before
	}
	note("run", snap.Run.ID == "filled")
	note("request", snap.Pending+snap.Leased+snap.Delayed > 0)
	note("entry", snap.Outbox+snap.OutboxBytes > 0 || len(c.peek()) > 0)
	note("failure", len(snap.Failed)+len(c.failures()) > 0)
	note("note", c.notes("") != "")
	c.step = snap.SeedStep
	note("task", c.Seed(store.Seed{Task: "t"}) == 0)
	note("once", c.Seed(store.Seed{RowKey: key("once")}) == 0)
	note("run mark", drops(seen("marked")))
	note("lasting mark", drops(marked("a", dedup.Mark{Lasting: key("lasting mark")})))
	if snap.Run.ID == "" {
		c.begin("probe")
	}
	c.Add(on("paused", 0, "probe")...)
	paused := true
	for _, l := range c.Claim(100) {
		paused = paused && l.Host != "paused"
	}
	note("pause", paused)
	return left
}

func resets(parts store.Parts, gone ...string) func(*Crawl) {
	return func(c *Crawl) {
		c.fill()
		want := c.left()
		c.equal("things before", len(want), 10)
		c.ok(c.Leader.Reset(c.Context(), parts))
		for _, name := range gone {
			delete(want, name)
		}
		c.equal("left", c.left(), want)
	}
}
