package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/xslices"
)

const (
	leaseTime = 30 * time.Second
	// site is a host that is known from the start, so it gets many leases at once.
	site = "site"
)

// Crawl is a store with a leader, an open run and a worker. Its methods fail
// the test on any error.
type Crawl struct {
	testing.TB
	Clock
	Store  store.Store
	Leader store.Leader

	backend Backend
	open    func() store.Store
	run     store.Run
	limits  store.Limits
	seq     int64
	step    int64
}

// NewCrawl begins a run on an empty store.
func NewCrawl(t testing.TB, backend Backend) *Crawl {
	t.Helper()
	c := &Crawl{TB: t, backend: backend}
	c.open = backend.New(t, c.Now)
	c.Store = c.handle()
	c.lead()
	c.begin("first")
	c.know(site)
	return c
}

func (c *Crawl) handle() store.Store {
	s := c.open()
	c.Cleanup(func() { _ = s.Close() }) // a test may have closed it
	return s
}

func (c *Crawl) lead() {
	c.Helper()
	var err error
	c.Leader, err = c.Store.Lead(c.Context(), leaseTime)
	c.ok(err)
}

func (c *Crawl) begin(id string) {
	c.Helper()
	c.run, c.step = store.Run{ID: id, Open: true, Spec: "spec"}, 0
	c.ok(c.Leader.Begin(c.Context(), c.run))
}

func (c *Crawl) ok(err error) {
	if err != nil {
		c.Helper()
		c.Fatal(err)
	}
}

func (c *Crawl) is(what string, err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Fatalf("%s: got %v, want %v", what, err, want)
	}
}

// equal compares as printed, so that 1 equals int64(1) and nil equals empty.
func (c *Crawl) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) && fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		c.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Turn is the worker's next turn.
func (c *Crawl) Turn(claim int, outcomes ...store.Outcome) store.Turn {
	c.seq++
	return store.Turn{
		Worker: "worker", Seq: c.seq, Run: c.run.ID, Spec: c.run.Spec,
		Outcomes: outcomes, Claim: claim, Free: claim, Lease: leaseTime, Limits: c.limits,
	}
}

// Send passes a turn to Exchange.
func (c *Crawl) Send(turn store.Turn) store.Reply {
	reply, err := c.Store.Exchange(c.Context(), turn)
	if err != nil {
		c.Helper()
		c.Fatal(err)
	}
	return reply
}

// Claim commits outcomes, and asks for n leases.
func (c *Crawl) Claim(n int, outcomes ...store.Outcome) []store.Lease {
	return c.Send(c.Turn(n, outcomes...)).Leases
}

// expect commits outcomes, claims all it can, and checks the payloads in order.
func (c *Crawl) expect(payloads string, outcomes ...store.Outcome) []store.Lease {
	c.Helper()
	leases := c.Claim(100, outcomes...)
	c.equal("claimed", names(leases), payloads)
	return leases
}

func (c *Crawl) change(changes ...store.HostChange) store.Reply {
	turn := c.Turn(0)
	turn.Hosts = changes
	return c.Send(turn)
}

// know gives hosts a Pace, which lifts the limit of one lease that a new host has.
func (c *Crawl) know(hosts ...string) {
	for _, host := range hosts {
		c.change(store.HostChange{Host: host, Pace: &store.Pace{}})
	}
}

// Seed is the next step of seeding. It returns the number of seeds taken.
func (c *Crawl) Seed(seeds ...store.Seed) int {
	c.Helper()
	c.step++
	added, err := c.Leader.Seed(c.Context(), c.step, seeds, nil)
	c.ok(err)
	return added
}

// Add queues requests that belong to no task.
func (c *Crawl) Add(requests ...store.Request) { c.Seed(store.Seed{Requests: requests}) }

// Snapshot reads the store.
func (c *Crawl) Snapshot() store.Snapshot {
	c.Helper()
	snap, err := c.Store.Snapshot(c.Context())
	c.ok(err)
	return snap
}

func (c *Crawl) peek() []store.Entry {
	entries, err := c.Leader.Peek(c.Context(), 2000, 1<<30)
	c.ok(err)
	return entries
}

// Drain acknowledges what one Peek gives, and returns it.
func (c *Crawl) Drain() []store.Entry {
	entries := c.peek()
	c.ok(c.Leader.Ack(c.Context(), ackOf(entries...)))
	return entries
}

func (c *Crawl) failures() []store.Failure {
	failures, err := c.Store.Failures(c.Context(), "", 10000)
	c.ok(err)
	return failures
}

func (c *Crawl) requeue(permanent bool) int {
	moved, err := c.Leader.Requeue(c.Context(), permanent)
	c.ok(err)
	return moved
}

func ackOf(entries ...store.Entry) (ack store.Ack) {
	for _, e := range entries {
		ack.Seqs = append(ack.Seqs, e.Seq)
	}
	return ack
}

func key(name string) dedup.Key { return dedup.Of([]byte(name)) }

// Requests makes one unmarked request to the known host for each word.
func Requests(words string) []store.Request { return on(site, 0, words) }

func on(host string, priority int, words string) (requests []store.Request) {
	for _, word := range strings.Fields(words) {
		requests = append(requests, store.Request{Host: host, Priority: priority, Parser: "page", Payload: []byte(word)})
	}
	return requests
}

func marked(word string, mark dedup.Mark) store.Request {
	r := Requests(word)[0]
	r.Mark, r.Dropped = mark, "dropped"
	return r
}

// seen is a request that is dropped if its word was queued before.
func seen(word string) store.Request { return marked(word, dedup.Mark{Run: key(word)}) }

// Done ends a lease with a page that has one item, the request's payload.
func Done(l store.Lease, children ...store.Request) store.Outcome {
	page := &store.Output{ID: dedup.Of(l.Payload), Items: []store.Item{{Payload: l.Payload}}}
	return store.Outcome{Ticket: l.Ticket, Children: children, Output: page}
}

func failed(l store.Lease, permanent bool) store.Outcome {
	failure := store.Failure{Reason: "status 500", Message: string(l.Payload) + " broke", Permanent: permanent}
	return store.Outcome{Ticket: l.Ticket, Ending: store.Fail, Failure: failure}
}

func names(leases []store.Lease) string {
	return strings.Join(xslices.Map(leases, func(l store.Lease) string { return string(l.Payload) }), " ")
}

// summarize writes entries as words: a page is its items, and an end is task:done or task:failed.
func summarize(entries []store.Entry) string {
	var words []string
	for _, e := range entries {
		switch {
		case e.End == nil:
			for _, item := range e.Items {
				words = append(words, string(item))
			}
		case e.End.Failed:
			words = append(words, e.Task+":failed")
		default:
			words = append(words, e.Task+":done")
		}
	}
	return strings.Join(words, " ")
}
