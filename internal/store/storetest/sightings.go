package storetest

import (
	"context"
	"fmt"
	"strings"

	"crawlrun/internal/store"
)

// sight stores sightings that are written as key=value.
func (c *Crawl) sight(seqs []string, words string) {
	ack := store.Ack{Seqs: seqs}
	for _, word := range strings.Fields(words) {
		key, value, _ := strings.Cut(word, "=")
		ack.Sightings = append(ack.Sightings, store.Sighting{Key: key, Value: []byte(value)})
	}
	c.ok(c.Leader.Ack(context.Background(), ack))
}

func (c *Crawl) scan(after, before string, limit int, maxBytes int64) string {
	found, err := c.Leader.ScanSightings(context.Background(), after, before, limit, maxBytes)
	c.ok(err)
	var words []string
	for _, s := range found {
		words = append(words, s.Key+"="+string(s.Value))
	}
	return strings.Join(words, " ")
}

var sightingTests = map[string]func(*Crawl){
	"sightings are scanned in the order of their bytes, within bounds": func(c *Crawl) {
		c.sight(nil, "b:\xff=4 b:2=22 a:1=0 b:\x00=1 c:1=0 b:3=x b:3=3 b:9=x b:9=")
		c.equal("one kind", c.scan("b:", "b;", 10, 100), "b:\x00=1 b:2=22 b:3=3 b:\xff=4")
		c.equal("strictly between", c.scan("b:2", "b:\xff", 10, 100), "b:3=3")
		c.equal("by number", c.scan("b:", "b;", 1, 100), "b:\x00=1")
		c.equal("by size", c.scan("b:", "b;", 10, 2), "b:\x00=1 b:2=22")
	},

	"sightings are read by key, however many": func(c *Crawl) {
		const n = 12_000
		var keys, words []string
		for i := range n {
			if keys = append(keys, fmt.Sprint("k", i)); i%2 == 1 {
				words = append(words, fmt.Sprintf("k%d=%d", i, i))
			}
		}
		c.sight(nil, strings.Join(words, " "))
		values, err := c.Leader.Sightings(context.Background(), keys)
		c.ok(err)
		c.equal("values", []any{len(values), values[0] == nil, string(values[1]), string(values[n-1])}, []any{n, true, "1", "11999"})
	},

	"sightings outlast runs and repeated acks, but not a reset": func(c *Crawl) {
		c.Add(Requests("a")...)
		c.Claim(0, Done(c.Claim(1)[0]))
		seqs := ackOf(c.peek()...).Seqs
		c.sight(seqs, "k=first")
		c.sight(seqs, "k=repeat")
		c.begin("second")
		c.ok(c.Leader.Reset(context.Background(), store.Parts{Queue: true, Failed: true, Notes: true}))
		c.equal("kept", c.scan("a", "z", 10, 100), "k=first")
		c.ok(c.Leader.Reset(context.Background(), store.Parts{Seen: true}))
		values, err := c.Leader.Sightings(context.Background(), []string{"k"})
		c.ok(err)
		c.equal("deleted", []any{c.scan("a", "z", 10, 100), values[0] == nil}, []any{"", true})
	},
}
