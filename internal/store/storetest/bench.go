package storetest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// Bench measures a request's whole life: seeded with a mark, claimed, committed
// with one item, read from the outbox and acknowledged. meter is called as the
// timing starts, and what it returns as the timing ends.
func Bench(b *testing.B, backend Backend, meter func(*testing.B) (stop func())) {
	for _, tc := range []struct {
		name        string
		turn, hosts int
		tasks       bool
		prepare     func(*Crawl)
	}{
		{name: "turns of 4", turn: 4, hosts: 1},
		{name: "turns of 32", turn: 32, hosts: 1},
		{name: "turns of 200", turn: 200, hosts: 1},
		{name: "tasks", turn: 32, hosts: 1, tasks: true},
		{name: "100000 hosts", turn: 32, hosts: 100000, prepare: func(c *Crawl) { c.addBacklog(100000, 100000, store.MaxPriority) }},
		{name: "a paused million", turn: 32, hosts: 1, prepare: func(c *Crawl) {
			c.change(store.HostChange{Host: "crowd0", Pause: time.Hour})
			c.addBacklog(1000000, 1, 0)
		}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			c := NewCrawl(b, backend)
			c.know("host0")
			if tc.prepare != nil {
				tc.prepare(c)
			}
			stop, first := meter(b), 0
			for b.Loop() {
				if first%store.MaxSeeds == 0 {
					c.lifecycle(first, tc.turn, tc.hosts, tc.tasks)
				}
				first++
			}
			stop()
		})
	}
}

func benchRequest(host string, n int) store.Request {
	payload := fmt.Appendf(nil, "https://example.com/products/%071d", n)
	return store.Request{Host: host, Parser: "product", Mark: dedup.Mark{Run: dedup.Of([]byte(host), payload)}, Payload: payload}
}

// addBacklog queues n requests that the benchmark never claims.
func (c *Crawl) addBacklog(n, hosts, priority int) {
	requests := make([]store.Request, 1000)
	for i := range n {
		requests[i%1000] = benchRequest("crowd"+strconv.Itoa(i%hosts), i)
		requests[i%1000].Priority = priority
		if i%1000 == 999 {
			c.Add(requests...)
		}
	}
}

// lifecycle takes MaxSeeds requests from seeding to acknowledgement.
func (c *Crawl) lifecycle(first, turn, hosts int, tasks bool) {
	seeds := make([]store.Seed, store.MaxSeeds)
	for i := range seeds {
		seeds[i].Requests = []store.Request{benchRequest("host"+strconv.Itoa((first+i)%hosts), first+i)}
		if tasks {
			seeds[i].Task, seeds[i].Row = strconv.Itoa(first+i), []byte("a row of a task table")
		}
	}
	c.Seed(seeds...)
	var outcomes []store.Outcome
	for left := len(seeds); left > 0 || len(outcomes) > 0; left -= len(outcomes) {
		leases := c.Claim(min(turn, left), outcomes...)
		outcomes = outcomes[:0]
		for _, l := range leases {
			outcomes = append(outcomes, Done(l))
			outcomes[len(outcomes)-1].Counts = map[string]int64{"pages": 1, "items": 1}
		}
	}
	c.Drain()
}
