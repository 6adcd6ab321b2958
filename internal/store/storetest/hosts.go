package storetest

import (
	"slices"
	"strconv"
	"time"

	"crawlrun/internal/store"
)

var hostTests = map[string]func(*Crawl){
	"an unknown host gets one lease at a time": func(c *Crawl) {
		c.Add(on("new", 0, "a b c d")...)
		reply := c.Send(c.Turn(9))
		c.equal("leases, host", []any{names(reply.Leases), reply.Hosts}, []any{"a", map[string]store.Host{"new": {Recent: 1}}})
		c.expect("b", Done(reply.Leases[0]))
		c.know("new")
		c.expect("c d")
	},

	"slots are shared by all workers, and freed by every ending": func(c *Crawl) {
		c.limits.PerHost = 2
		c.Add(Requests("a b c d e f")...)
		leases := c.expect("a b")
		other := c.Turn(9)
		other.Worker = "other"
		c.equal("another worker's", names(c.Send(other).Leases), "")
		c.expect("c", failed(leases[0], false))
		c.expect("d", store.Outcome{Ticket: leases[1].Ticket, Ending: store.Retry, Delay: time.Hour})
		c.Advance(leaseTime)
		c.expect("e f")
	},

	"a pace lowers the slots, and never raises them": func(c *Crawl) {
		c.limits.PerHost = 3
		c.Add(Requests("a b c d e")...)
		c.change(store.HostChange{Host: site, Version: 1, Pace: &store.Pace{Slots: 1}})
		c.expect("a")
		c.change(store.HostChange{Host: site, Version: 2, Pace: &store.Pace{Slots: 9}})
		c.expect("b c")
	},

	"new limits apply to hosts that are already in line": func(c *Crawl) {
		c.Add(slices.Concat(Requests("a b"), on("other", 1, "c"))...)
		c.Claim(1)
		c.limits.PerHost = 1
		c.expect("c")
	},

	"of changes to one version only the first counts, but every pause does": func(c *Crawl) {
		pace := store.Pace{Slots: 2, Gap: time.Second, Memo: []byte("\x00memo")}
		reply := c.change(
			store.HostChange{Host: site, Version: 1, Pace: &pace, Pause: time.Second},
			store.HostChange{Host: site, Version: 1, Pace: &store.Pace{Slots: 7}, Pause: time.Minute},
			store.HostChange{Host: site, Pause: time.Second})
		want := store.Host{Pace: pace, Version: 2, PausedUntil: c.Now().Add(time.Minute)}
		c.equal("host", reply.Hosts[site], want)
		c.equal("host later", c.change(store.HostChange{Host: site}).Hosts[site], want)
	},

	"a paused host holds up no other": func(c *Crawl) {
		c.Add(slices.Concat(Requests("a b"), on("other", 9, "c"))...)
		c.equal("wait", c.change(store.HostChange{Host: site, Pause: 10 * time.Second}).Wait, 10*time.Second)
		c.expect("c")
		c.Advance(10*time.Second - time.Millisecond)
		c.expect("")
		c.Advance(time.Millisecond)
		c.expect("a b")
	},

	"starts keep their gap, and are reserved no further than the lookahead": func(c *Crawl) {
		c.limits.Gap = 30 * time.Millisecond
		starts := c.starts(40)
		for i := 1; i < len(starts); i++ {
			c.equal("gap", starts[i].Sub(starts[i-1]), c.limits.Gap)
		}
	},

	"jitter adds a random time to each gap": func(c *Crawl) {
		c.limits = store.Limits{Gap: time.Second, Jitter: time.Second}
		starts, gaps := c.starts(30), map[time.Duration]bool{}
		for i := 1; i < len(starts); i++ {
			gap := starts[i].Sub(starts[i-1])
			c.equal("gap "+gap.String()+" is in range", gap >= time.Second && gap <= 2*time.Second, true)
			gaps[gap] = true
		}
		c.equal("gaps differ", len(gaps) > 20, true)
	},

	"a new gap counts from the last start, where it is the longer": func(c *Crawl) {
		c.limits.Gap = time.Second
		c.Add(Requests("a b c")...)
		c.expect("a")
		c.Advance(500 * time.Millisecond)
		c.change(store.HostChange{Host: site, Version: 1, Pace: &store.Pace{Gap: 10 * time.Second}})
		c.Advance(9 * time.Second)
		c.expect("")
		c.Advance(500 * time.Millisecond)
		c.expect("b")
		c.change(store.HostChange{Host: site, Version: 2, Pace: &store.Pace{Gap: time.Millisecond}})
		c.expect("")
		c.Advance(time.Second)
		c.expect("c")
	},

	"hosts with a gap get only claims that can start at once": func(c *Crawl) {
		c.change(store.HostChange{Host: "paced", Pace: &store.Pace{Gap: time.Millisecond}})
		c.Add(slices.Concat(on("paced", 0, "p1 p2 p3"), on(site, 1, "a b c d e f"))...)
		claim := func(free int) string {
			turn := c.Turn(2)
			turn.Free = free
			return names(c.Send(turn).Leases)
		}
		c.equal("none free", claim(0), "a b")
		c.equal("one free", claim(1), "p1 c")
		c.limits.Gap = time.Millisecond
		c.equal("none free, and a gap for all", claim(0), "")
	},

	"recent claims are those of this second or the last": func(c *Crawl) {
		c.Add(Requests("a b c d")...)
		c.equal("at first", c.Send(c.Turn(3)).Hosts[site].Recent, 3)
		c.Advance(time.Second)
		c.equal("a second on", c.Send(c.Turn(1)).Hosts[site].Recent, 3)
		for _, want := range []int{1, 0} {
			c.Advance(time.Second)
			c.equal("later", c.change(store.HostChange{Host: site}).Hosts[site].Recent, want)
		}
	},

	"an idle host is forgotten, unless it is paused": func(c *Crawl) {
		for _, upkeep := range []bool{false, true} {
			c.know("idle", "busy", "paused")
			c.change(store.HostChange{Host: "paused", Pause: time.Hour})
			c.Add(on("busy", 0, "a")...)
			c.Advance(store.HostMemory)
			if upkeep {
				c.ok(c.Leader.Renew(c.Context()))
			}
			hosts := c.change(store.HostChange{Host: "idle"}, store.HostChange{Host: "busy"}, store.HostChange{Host: "paused"}).Hosts
			c.equal("versions", []int64{hosts["idle"].Version, hosts["busy"].Version, hosts["paused"].Version}, []int{0, 1, 1})
		}
	},

	"hosts are listed busiest first": func(c *Crawl) {
		c.Add(slices.Concat(on("small", 1, "a"), Requests("b c d"), on("middle", 1, "e f"), on("ended", 0, "g"))...)
		c.Claim(0, Done(c.Claim(2)[1]))
		loads, err := c.Store.Hosts(c.Context(), 2)
		c.ok(err)
		c.equal("two", loads, []store.HostLoad{
			{Name: site, Host: store.Host{Version: 1, Recent: 1}, Pending: 3, Leased: 1}, {Name: "middle", Pending: 2},
		})
		loads, err = c.Store.Hosts(c.Context(), 9)
		c.ok(err)
		c.equal("all", len(loads), 3)
	},

	"many hosts that wake at once are all served": func(c *Crawl) {
		var changes []store.HostChange
		var requests []store.Request
		for i := range 1000 {
			changes = append(changes, store.HostChange{Host: strconv.Itoa(i), Pause: time.Second})
			requests = append(requests, on(strconv.Itoa(i), 0, "a")...)
		}
		c.change(changes...)
		c.Add(requests...)
		c.expect("")
		c.Advance(time.Second)
		for range 10 {
			c.equal("claimed", len(c.Claim(100)), 100)
		}
	},
}

// starts queues n requests, claims them as the store says to, and returns when each may start.
func (c *Crawl) starts(n int) (starts []time.Time) {
	c.Add(slices.Repeat(Requests("a"), n)...)
	for len(starts) < n {
		turn := c.Turn(n)
		turn.Lease = time.Hour
		reply := c.Send(turn)
		c.equal("there is a lease after the wait", len(reply.Leases) > 0, true)
		for _, l := range reply.Leases {
			c.equal("the delay is within the lookahead", l.Delay <= store.Lookahead, true)
			starts = append(starts, reply.Now.Add(l.Delay))
		}
		c.Advance(reply.Wait)
	}
	return starts
}
