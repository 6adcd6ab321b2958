package storetest

import (
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

var repeatTests = map[string]func(*Crawl){
	"a turn reports the links that their run marks dropped, and when those expire": func(c *Crawl) {
		c.finalise("old", 0)
		c.begin("second")
		brief := marked("brief", dedup.Mark{Run: key("brief"), Lasting: key("lasting"), TTL: time.Hour})
		old := marked("old", dedup.Mark{Run: key("old"), Lasting: key("old")})
		c.Add(seen("a"), brief)
		expires := time.UnixMicro(c.Now().Add(time.Hour).UnixMicro())
		c.Advance(time.Second)
		reply := c.Send(c.Turn(0, Done(c.Claim(1)[0], seen("a"), seen("new"), seen("a"), brief, old)))
		c.equal("repeats", reply.Repeats, []store.Repeat{
			{Link: store.Link{Run: key("a")}}, {Link: store.Link{Run: key("brief"), Lasting: key("lasting")}, Expires: expires},
		})
	},

	"a task has another scope each time that it is seeded": func(c *Crawl) {
		scopes := map[string]bool{"": true}
		for range 2 {
			c.Seed(store.Seed{Task: "t", Requests: []store.Request{seen("a")}})
			a := c.Claim(1)[0]
			reply := c.Send(c.Turn(0, Done(a, seen("a"))))
			c.equal("repeats", reply.Repeats, []store.Repeat{{Link: store.Link{Scope: a.Scope, Run: key("a")}}})
			c.equal("the scope was used before", scopes[a.Scope], false)
			scopes[a.Scope] = true
			c.Drain()
		}
	},

	"the round changes whenever run marks are deleted": func(c *Crawl) {
		for what, deleteMarks := range map[string]func(){
			"Begin":    func() { c.begin("second") },
			"NewRound": func() { c.ok(c.Leader.NewRound(c.Context())) },
			"Reset":    func() { c.ok(c.Leader.Reset(c.Context(), store.Parts{Seen: true})) },
		} {
			before, same := c.Send(c.Turn(0)), c.Send(c.Turn(0))
			deleteMarks()
			c.equal(what, []bool{same.Round == before.Round, c.Send(c.Turn(0)).Round == before.Round}, []bool{true, false})
		}
	},

	"Reset deletes the marks of a task": func(c *Crawl) {
		c.Seed(store.Seed{Task: "t", Requests: []store.Request{seen("a"), seen("b")}})
		c.ok(c.Leader.Reset(c.Context(), store.Parts{Seen: true}))
		leases := c.Claim(2)
		c.expect("a b", Done(leases[0], seen("a"), seen("b")), Done(leases[1], seen("a"), seen("b")))
	},

	"a turn follows only the one before it": func(c *Crawl) {
		turn := c.Turn(0)
		next, resent := c.Send(turn), c.Send(turn)
		c.Turn(0) // as if a rollback had lost it
		c.equal("next, resent, after a gap", []bool{next.Follows, resent.Follows, c.Send(c.Turn(0)).Follows}, []bool{true, false, false})
	},

	"omitted links are counted only with the page's other links": func(c *Crawl) {
		c.Add(seen("a"), seen("b"), seen("c"))
		leases := c.Claim(3)
		kept, duplicate, lost := Done(leases[0]), Done(leases[1]), Done(leases[2])
		kept.Omitted, duplicate.Omitted, lost.Omitted = map[string]int64{"dropped": 1}, map[string]int64{"dropped": 10}, map[string]int64{"dropped": 100}
		duplicate.Target, lost.Token = &store.Target{Mark: dedup.Mark{Run: key("a")}}, "0"
		c.Claim(0, kept, duplicate, lost)
		c.equal("counts", c.Snapshot().Counts, map[string]int{"dropped": 1})
	},

	"a suffix ends the payload, whether or not its neighbours are queued": func(c *Crawl) {
		c.Add(seen("a"))
		children := []store.Request{seen("a"), seen("b"), seen("c"), seen("d"), seen("e")}
		for i, suffix := range []string{"+1", "+1", "", "+2", "+2"} {
			children[i].Suffix = []byte(suffix)
		}
		c.expect("b+1 c d+2 e+2", Done(c.Claim(1)[0], children...))
	},
}
