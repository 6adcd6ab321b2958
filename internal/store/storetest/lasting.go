package storetest

import (
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

var lastingTests = map[string]func(*Crawl){
	"a lasting mark keeps its value, and tells its age": func(c *Crawl) {
		c.ack(store.Ack{Marks: []store.LastingMark{
			{Key: key("a"), Value: "first"}, {Key: key("a"), Value: "1:\x00\xff"}, {Key: key("b"), State: store.Finished, TTL: time.Second}, {Key: key("c")},
		}})
		c.begin("second")
		c.ok(c.Leader.NewRound(c.Context()))
		c.ack(store.Ack{Forget: []dedup.Key{key("c"), key("d")}, Marks: []store.LastingMark{{Key: key("d"), Value: "7"}}})
		c.equal("marks", c.marks("a", "b", "c", "d"), map[string]store.StoredMark{
			"a": {Value: "1:\x00\xff", Age: 2}, "b": {State: store.Finished, Age: 2}, "d": {Value: "7"},
		})
		c.Advance(time.Second)
		c.equal("an expired mark", len(c.marks("b")), 0)
	},

	"a change of state keeps the rest of a mark, and makes none": func(c *Crawl) {
		c.ack(store.Ack{Marks: []store.LastingMark{{Key: key("a"), State: store.Finished, Value: "v", TTL: time.Minute}}})
		c.begin("second")
		c.Advance(time.Minute - time.Millisecond)
		c.ack(store.Ack{Changes: []store.MarkChange{{Key: key("a"), State: store.Unfinished}, {Key: key("b"), State: store.Finished}}})
		c.equal("marks", c.marks("a", "b"), map[string]store.StoredMark{"a": {State: store.Unfinished, Value: "v", Age: 1}})
		c.Advance(time.Millisecond)
		c.equal("once it has expired", len(c.marks("a")), 0)
	},

	"an unfinished mark drops nothing, and a former key matches only a plain mark": func(c *Crawl) {
		c.ack(store.Ack{Marks: []store.LastingMark{
			{Key: key("plain")}, {Key: key("finished"), State: store.Finished}, {Key: key("unfinished"), State: store.Unfinished},
		}})
		c.begin("second")
		for _, word := range []string{"plain", "finished", "unfinished"} {
			c.Add(marked(word, dedup.Mark{Lasting: key(word)}), marked("was-"+word, dedup.Mark{Lasting: key("new"), Former: key(word)}))
		}
		c.Add(marked("both", dedup.Mark{Lasting: key("unfinished"), Former: key("plain")}), seen("a"), seen("a"))
		c.expect("was-finished unfinished was-unfinished both a")
		c.equal("counts", c.Snapshot().Counts, map[string]int{"dropped": 4, store.SeenBefore: 3})
	},

	"a mark drops only the versions that it lists, and a change can replace them": func(c *Crawl) {
		v1, v2, v3 := dedup.VersionOf("1"), dedup.VersionOf("2"), dedup.VersionOf("3")
		c.ack(store.Ack{
			Marks:   []store.LastingMark{{Key: key("a"), State: store.Finished, Value: v3.List()}, {Key: key("old")}},
			Changes: []store.MarkChange{{Key: key("a"), State: store.Finished, Value: v1.List() + v2.List()}},
		})
		c.begin("second")
		c.Add(marked("none", dedup.Mark{Lasting: key("a")}),
			marked("v1", dedup.Mark{Lasting: key("a"), Version: v1}),
			marked("v2", dedup.Mark{Lasting: key("a"), Version: v2}),
			marked("v3", dedup.Mark{Lasting: key("a"), Version: v3}),
			marked("unversioned", dedup.Mark{Lasting: key("old"), Version: v1}),
			marked("former", dedup.Mark{Lasting: key("new"), Former: key("old"), Version: v1}))
		c.expect("v3 unversioned former")
	},

	"a request is dropped if earlier runs marked all of its UnlessSeen, and then leaves no mark": func(c *Crawl) {
		c.ack(store.Ack{Marks: []store.LastingMark{{Key: key("a")}, {Key: key("b")}, {Key: key("expired"), TTL: time.Second}}})
		c.begin("second")
		c.ack(store.Ack{Marks: []store.LastingMark{{Key: key("today")}}})
		c.Advance(time.Second)
		c.Add(Requests("list")...)
		var links []store.Request
		for _, word := range []string{"b", "expired", "today", "new"} {
			link := seen(word)
			link.UnlessSeen, link.Suffix = []dedup.Key{key("a"), key(word)}, []byte("!")
			links = append(links, link)
		}
		c.expect("expired! today! new! b", Done(c.expect("list")[0], append(links, seen("b"))...))
		c.equal("counts", c.Snapshot().Counts, map[string]int{store.SeenLists: 1})
	},

	"the trail grows once for each ack, and goes with its run or round": func(c *Crawl) {
		for name, drop := range map[string]func(){
			"begin":       func() { c.begin(c.run.ID + "+") },
			"new round":   func() { c.ok(c.Leader.NewRound(c.Context())) },
			"reset seen":  func() { c.ok(c.Leader.Reset(c.Context(), store.Parts{Seen: true})) },
			"reset queue": func() { c.ok(c.Leader.Reset(c.Context(), store.Parts{Queue: true})); c.begin(c.run.ID + "+") },
		} {
			c.Add(Requests("a")...)
			c.Claim(0, Done(c.expect("a")[0]))
			ack := ackOf(c.peek()...)
			ack.Trail = []byte("one")
			c.ack(ack, ack, store.Ack{}, store.Ack{Trail: []byte("two")})
			c.equal("before "+name, c.trail(), []string{"one", "two"})
			drop()
			c.equal("after "+name, len(c.trail()), 0)
		}
	},

	"a redirect to a page that the run has gives nothing, and one to a new page marks it": func(c *Crawl) {
		c.Add(append(Requests("to-a to-b to-b-too"), seen("a"))...)
		leases := c.expect("to-a to-b to-b-too a")
		c.expect("child-b",
			redirected(Done(leases[0], Requests("child-a")...), "a"),
			redirected(Done(leases[1], Requests("child-b")...), "b"),
			redirected(Done(leases[2], Requests("never")...), "b"),
			Done(leases[3], seen("b")))
		c.equal("outbox", summarize(c.Drain()), ">a >b to-b >b a")
		c.equal("counts", c.Snapshot().Counts, map[string]int{"dropped": 1, "landed": 2})
	},

	"a failure is a duplicate if its target is, and marks nothing": func(c *Crawl) {
		c.Seed(store.Seed{Task: "t", Requests: append(Requests("to-a to-b"), seen("a"))}, store.Seed{Requests: []store.Request{seen("b")}})
		leases := c.expect("to-a to-b a b")
		c.expect("b", redirected(failed(leases[0], false), "a"), redirected(failed(leases[1], false), "b"), Done(leases[2], seen("b")))
		c.equal("outbox, failures", []any{summarize(c.Drain()), len(c.failures()), c.failures()[0].Message}, []any{">a a", 1, "to-b broke"})
	},

	"a duplicate's children are dropped, however many": func(c *Crawl) {
		c.Add(seen("a"), seen("to-a"))
		leases := c.expect("a to-a")
		children := make([]store.Request, 20001)
		for i := range children {
			children[i] = store.Request{Host: site, Parser: "page"}
		}
		c.expect("", redirected(Done(leases[1], children...), "a"), Done(leases[0]))
		c.equal("pending", c.Snapshot().Pending, 0)
	},
}

func redirected(o store.Outcome, to string) store.Outcome {
	redirect := &store.Output{ID: key(o.ID), Items: []store.Item{{Payload: []byte(">" + to)}}}
	o.Target = &store.Target{Mark: dedup.Mark{Run: key(to)}, Dropped: "landed", Redirect: redirect}
	return o
}

func (c *Crawl) ack(acks ...store.Ack) {
	for _, ack := range acks {
		c.ok(c.Leader.Ack(c.Context(), ack))
	}
}

func (c *Crawl) marks(words ...string) map[string]store.StoredMark {
	var keys []dedup.Key
	for _, word := range words {
		keys = append(keys, key(word))
	}
	found, err := c.Leader.Marks(c.Context(), keys)
	c.ok(err)
	marks := map[string]store.StoredMark{}
	for _, word := range words {
		if mark, ok := found[key(word)]; ok {
			marks[word] = mark
		}
	}
	return marks
}

func (c *Crawl) trail() (pieces []string) {
	for {
		piece, err := c.Leader.Trail(c.Context(), len(pieces))
		if c.ok(err); piece == nil {
			return pieces
		}
		pieces = append(pieces, string(piece))
	}
}
