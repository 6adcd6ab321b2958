package storetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/store"
)

var lastingModelTests = map[string]func(*Crawl){
	"runs that fail, are refused and are abandoned store each item of a random site once, and then skip it": func(c *Crawl) {
		c.Leader = lasting.Settling(c.Leader)
		for seed := range uint64(30) {
			c.ok(c.Leader.Reset(c.Context(), store.Parts{Queue: true, Seen: true}))
			newSiteModel(c, seed).check()
		}
	},
}

const sitePages = 14

// A siteModel is a site whose pages link to each other at random, so it has cycles and shared
// descendants. Page 0 is the start page. It has no items, and links only to pages with lasting dedup.
// Every other page has two items. The model plays both the worker and the coordinator.
type siteModel struct {
	*Crawl
	seed      uint64
	rand      *rand.Rand
	links     [sitePages][]int
	isLasting [sitePages]bool

	faults bool
	// stored counts the times that the sink took each item, and fetched the pages of the current run.
	stored  map[string]int
	fetched int
}

func newSiteModel(c *Crawl, seed uint64) *siteModel {
	m := &siteModel{Crawl: c, seed: seed, rand: rand.New(rand.NewPCG(seed, 2)), stored: map[string]int{}}
	for n := 1; n < sitePages; n++ {
		parent := m.rand.IntN(n)
		m.links[parent] = append(m.links[parent], n)
		m.isLasting[n] = parent == 0 || m.rand.IntN(2) == 0
		for range m.rand.IntN(2 + int(seed%2)) {
			m.links[n] = append(m.links[n], m.rand.IntN(sitePages))
		}
	}
	return m
}

func (m *siteModel) chance(percent int) bool { return m.faults && m.rand.IntN(100) < percent }

func (m *siteModel) check() {
	for run := range 5 {
		m.faults = run < 3
		m.crawl(fmt.Sprint("site ", m.seed, " run ", run))
	}
	m.equal(fmt.Sprint("site ", m.seed, ": pages of the last run"), m.fetched, 1)
	for n := 1; n < sitePages; n++ {
		for _, item := range itemsOf(n) {
			// A page with no lasting dedup is stored again by each run in which a new page leads to it.
			if times := m.stored[item]; times == 0 || times > 1 && m.underOneOwner(n) {
				m.Fatalf("site %d: item %s was stored %d times; links %v, lasting %v", m.seed, item, times, m.links, m.isLasting)
			}
		}
	}
}

func (m *siteModel) parentsOf(n int) (count int) {
	for _, links := range m.links {
		if slices.Contains(links, n) {
			count++
		}
	}
	return count
}

// underOneOwner reports whether only one path leads to a page from the nearest page with lasting dedup.
func (m *siteModel) underOneOwner(n int) bool {
	parent := slices.IndexFunc(m.links[:], func(links []int) bool { return slices.Contains(links, n) })
	return m.isLasting[n] || m.parentsOf(n) == 1 && m.underOneOwner(parent)
}

func itemsOf(n int) []string {
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprint(n, "a"), fmt.Sprint(n, "b")}
}

// request has the page's lasting.Page and its number as its payload.
func (m *siteModel) request(from lasting.Page, n int) store.Request {
	id := key(strconv.Itoa(n))
	r := store.Request{Host: site, Parser: "page", Mark: dedup.Mark{Run: id}}
	if m.isLasting[n] {
		r.Mark.Lasting = id
	}
	r.Payload = append(from.Child(id, r.Mark).Append(nil), byte(n))
	return r
}

func (m *siteModel) crawl(id string) {
	m.begin(id)
	m.fetched = 0
	m.Add(m.request(lasting.Page{}, 0))
	for !m.chance(10) {
		if m.chance(30) || m.Snapshot().Idle() && m.chance(50) {
			m.requeue(true)
		}
		if m.Snapshot().Idle() {
			return
		}
		for _, l := range m.Claim(1 + m.rand.IntN(4)) {
			m.Claim(0, m.visit(l))
		}
		if !m.chance(30) {
			m.drain()
		}
		if m.chance(5) {
			m.ok(lasting.Settle(m.Context(), m.Leader)) // as a Begin that a crash cuts short
		}
	}
}

func (m *siteModel) visit(l store.Lease) store.Outcome {
	if m.fetched++; m.chance(15) {
		return failed(l, false)
	}
	page, rest, _ := lasting.ReadPage(l.Payload)
	n, visit := int(rest[0]), lasting.NewVisit(lasting.Followed, 0)
	if n == 0 {
		visit = lasting.NewVisit(lasting.Started, 0)
	}
	o := store.Outcome{Ticket: l.Ticket, Output: &store.Output{ID: key(l.Token)}}
	for _, to := range m.links[n] {
		child := m.request(page, to)
		o.Children, visit = append(o.Children, child), visit.Link(child.Mark.Run, child.Mark)
	}
	o.Output.Meta = append(page.Append(nil), visit...)
	for _, item := range itemsOf(n) {
		o.Output.Items = append(o.Output.Items, store.Item{Payload: append(page.Append(nil), item...)})
	}
	return o
}

func (m *siteModel) drain() {
	entries := m.peek()
	ack, group := ackOf(entries...), make(lasting.Group, len(entries))
	for i, e := range entries {
		g := &group[i]
		g.Page, g.Visit, _ = lasting.ReadPage(e.Meta)
		g.Retried, g.Sink, g.Items = e.Meta == nil, "sink", make([]lasting.Item, len(e.Items))
		for j, payload := range e.Items {
			g.Page, g.Items[j].Content, _ = lasting.ReadPage(payload)
		}
	}
	m.ok(group.Sift(m.Context(), m.Leader, []string{"sink"}))
	for i, g := range group {
		for j := range g.Items {
			switch item := &g.Items[j]; {
			case item.Repeat:
			case m.chance(10):
				item.RefusedBy = []string{"sink"}
				ack.Rejected = append(ack.Rejected, store.Rejection{Failure: store.Failure{Reason: "refused"}, Payload: entries[i].Items[j]})
			default:
				m.stored[string(item.Content)]++
			}
		}
	}
	group.Record(&ack)
	m.ack(ack)
}
