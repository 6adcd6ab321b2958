package storetest

import (
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

var markTests = map[string]func(*Crawl){
	"a run mark drops a repeat, and no mark drops nothing": func(c *Crawl) {
		c.Add(seen("a"), seen("a"))
		a := c.expect("a")[0]
		c.expect("b c c", Done(a, append([]store.Request{seen("a"), seen("b"), seen("b")}, Requests("c c")...)...))
		c.equal("counts", c.Snapshot().Counts, map[string]int{"dropped": 3})
		c.begin("second")
		c.Add(seen("a"))
		c.expect("a")
	},

	"Always marks, but drops nothing": func(c *Crawl) {
		c.finalise("a", 0)
		c.begin("second")
		start := marked("a", dedup.Mark{Run: key("a"), Lasting: key("a"), Always: true})
		c.Add(start, start, seen("a"))
		c.expect("a a")
	},

	"items are dropped by their marks, and the page stays": func(c *Crawl) {
		c.finalise("old", 0)
		c.begin("second")
		item := func(word string) store.Item {
			return store.Item{Mark: dedup.Mark{Run: key(word), Lasting: key(word)}, Payload: []byte(word)}
		}
		c.Seed(store.Seed{Task: "1", Requests: Requests("a")}, store.Seed{Task: "2", Requests: Requests("b")})
		leases := c.Claim(2)
		first, second := Done(leases[0]), Done(leases[1])
		first.Output.Items = append(first.Output.Items, item("x"), item("old"), item("x"), item("y"))
		second.Output.Items = []store.Item{item("y")}
		c.Claim(0, first, second)
		entries := c.Drain()
		c.equal("outbox", []any{summarize(entries), entries[2].ID}, []any{"a x y 1:done 2:done", second.Output.ID})
		c.equal("counts", c.Snapshot().Counts, map[string]int{store.DuplicateItems: 3})
	},

	"a lasting mark drops only once it is final, and only in later runs": func(c *Crawl) {
		lasting := func(word string) store.Request { return marked(word, dedup.Mark{Lasting: key(word)}) }
		c.finalise("stored", 0)
		c.Add(lasting("stored"), lasting("abandoned"))
		c.expect("stored abandoned")
		c.begin("second")
		c.Add(lasting("stored"), lasting("abandoned"))
		c.expect("abandoned")
		c.finalise("stored", 0)
		c.Add(lasting("stored"))
		c.expect("stored")
	},

	"a request that its lasting mark drops is not marked for the run": func(c *Crawl) {
		c.finalise("a", 0)
		c.begin("second")
		c.Add(marked("dropped", dedup.Mark{Run: key("a"), Lasting: key("a")}), seen("a"))
		c.expect("a")
	},

	"marks with a TTL expire, with or without upkeep": func(c *Crawl) {
		const ttl = 5 * time.Second
		c.finalise("lasting", ttl)
		c.finalise("made for ever", ttl)
		c.finalise("made for ever", 0)
		c.begin("second")
		offer := func() {
			c.Add(marked("run", dedup.Mark{Run: key("run"), TTL: ttl}),
				marked("lasting", dedup.Mark{Lasting: key("lasting"), TTL: ttl}),
				marked("never", dedup.Mark{Lasting: key("made for ever")}))
		}
		offer()
		c.expect("run")
		for _, upkeep := range []bool{false, true} {
			c.Advance(ttl - time.Millisecond)
			c.ok(c.Leader.Renew(c.Context()))
			c.Add(seen("run"))
			c.expect("")
			c.Advance(time.Millisecond)
			if upkeep {
				c.ok(c.Leader.Renew(c.Context()))
			}
			offer()
			c.expect("run lasting")
		}
	},

	"Always makes a mark hold longer, never shorter": func(c *Crawl) {
		brief := func(word string, always bool, ttl time.Duration) store.Request {
			return marked(word, dedup.Mark{Run: key(word), TTL: ttl, Always: always})
		}
		c.Add(brief("a", false, time.Second), brief("a", true, time.Hour), seen("b"), brief("b", true, time.Second))
		c.expect("a a b b")
		c.Advance(2 * time.Second)
		c.Add(seen("a"), brief("b", false, time.Second))
		c.expect("")
	},

	"a task keeps its own marks, and they go with it": func(c *Crawl) {
		expiring := marked("b", dedup.Mark{Run: key("b"), TTL: time.Second})
		seed := func(task string) store.Seed {
			return store.Seed{Task: task, Requests: []store.Request{seen("a"), expiring}}
		}
		c.Seed(seed("1"), seed("2"), seed(""))
		leases := c.expect("a b a b a b")
		c.expect("", Done(leases[0], seen("a"), expiring), Done(leases[1]))
		c.Drain()
		c.Seed(seed("1"))
		c.expect("a b")
		c.Advance(time.Second)
		c.expect("b", Done(leases[2], seen("a"), expiring))
	},

	"a new round sees everything afresh, once the run is idle": func(c *Crawl) {
		row := store.Seed{RowKey: key("row"), Requests: []store.Request{seen("a")}}
		c.Seed(row)
		c.finalise("stored", 0)
		for _, finish := range []func(){func() { c.Claim(0, Done(c.expect("a")[0])) }, func() { c.Drain() }} {
			c.ok(c.Leader.NewRound(c.Context()))
			c.Add(seen("a"))
			finish()
		}
		c.Seed(store.Seed{Task: "t", Requests: []store.Request{seen("b")}})
		c.Claim(0, failed(c.expect("b")[0], false))
		c.Drain()

		c.ok(c.Leader.NewRound(c.Context()))
		c.equal("seeds taken, counts", []any{c.Seed(row), c.Snapshot().Counts}, []any{0, map[string]int{"dropped": 2}})
		c.Add(seen("a"), marked("stored", dedup.Mark{Lasting: key("stored")}))
		c.requeue(false)
		c.expect("", Done(c.expect("a b")[1], seen("b")))
	},
}

func (c *Crawl) finalise(word string, ttl time.Duration) {
	c.ok(c.Leader.Ack(c.Context(), store.Ack{Marks: []store.LastingMark{{Key: key(word), TTL: ttl}}}))
}
