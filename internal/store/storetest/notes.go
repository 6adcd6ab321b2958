package storetest

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var noteTests = map[string]func(*Crawl){
	"notes are listed by prefix and name, until they expire": func(c *Crawl) {
		other := c.handle()
		for name, ttl := range map[string]time.Duration{"w:b": 0, "w:a": time.Second, "w*": 0, "W:c": 0, "x": 0} {
			c.ok(other.PutNote(c.Context(), name, []byte("1"), ttl))
		}
		c.ok(other.PutNote(c.Context(), "w:b", []byte{}, 0))
		c.ok(other.PutNote(c.Context(), "x", nil, 0))
		c.ok(c.Leader.Renew(c.Context()))
		c.equal("all", c.notes(""), "W:c=1 w*=1 w:a=1 w:b=")
		c.equal("by prefix", []string{c.notes("w:"), c.notes("w*")}, []string{"w:a=1 w:b=", "w*=1"})
		c.Advance(time.Second)
		c.equal("later", c.notes("w:"), "w:b=")
	},

	"SwapNote writes only over the value that it names": func(c *Crawl) {
		a, b, empty := []byte("a"), []byte("b"), []byte{}
		for i, tc := range []struct {
			old, value []byte
			holds      bool
			after      string
		}{
			{a, b, false, ""}, {empty, a, false, ""}, {nil, a, true, "n=a"}, {nil, a, true, "n=a"}, {nil, b, false, "n=a"},
			{a, empty, true, "n="}, {nil, b, false, "n="}, {empty, nil, true, ""}, {empty, nil, true, ""}, {nil, b, true, "n=b"},
		} {
			holds, err := c.Store.SwapNote(c.Context(), "n", tc.old, tc.value, time.Second)
			c.ok(err)
			c.equal(fmt.Sprint("swap ", i), []any{holds, c.notes("")}, []any{tc.holds, tc.after})
		}
		c.Advance(time.Second)
		holds, err := c.Store.SwapNote(c.Context(), "n", nil, a, 0)
		c.equal("over an expired note", []any{holds, err}, []any{true, nil})
	},

	"of many who swap a note one wins": func(c *Crawl) {
		var group sync.WaitGroup
		var winners atomic.Int64
		for i := range 8 {
			s := c.handle()
			group.Go(func() {
				if won, err := s.SwapNote(c.Context(), "login", nil, []byte{byte(i)}, 0); err != nil {
					c.Error(err)
				} else if won {
					winners.Add(1)
				}
			})
		}
		group.Wait()
		c.equal("winners", winners.Load(), 1)
	},
}

func (c *Crawl) notes(prefix string) string {
	notes, err := c.Store.Notes(c.Context(), prefix)
	c.ok(err)
	var words []string
	for _, n := range notes {
		c.equal("a listed value is nil", n.Value == nil, false)
		words = append(words, n.Name+"="+string(n.Value))
	}
	return strings.Join(words, " ")
}
