package storetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

var modelTests = map[string]func(*Crawl){
	"random crawls store every page once, and end every task after its pages": func(c *Crawl) {
		for seed := range uint64(12) {
			c.Log("seed", seed)
			c.begin(fmt.Sprint("model ", seed))
			newModel(c, seed).crawl()
		}
	},
	"workers that run at once share the work": crawlAtOnce,
}

// Each task of the model crawls pages 0 to pagesPerTask-1, which link to each other in cycles.
const (
	modelTasks   = 10
	pagesPerTask = 9
	modelSlots   = 3
)

func modelPage(task string, n int) store.Request {
	return store.Request{
		Host: "host" + strconv.Itoa(n%4), Priority: n % 3, Parser: "page",
		Mark: dedup.Mark{Run: key(strconv.Itoa(n))}, Payload: fmt.Appendf(nil, "%s/%d", task, n),
	}
}

func modelLinks(l store.Lease) (links []store.Request) {
	n, _ := strconv.Atoi(strings.TrimPrefix(string(l.Payload), l.Task+"/"))
	for _, to := range []int{n + 1, 2 * n, 0} {
		links = append(links, modelPage(l.Task, to%pagesPerTask))
	}
	return links
}

type pageState int

const (
	unseen pageState = iota
	pending
	inOutbox
	requestFailed
	itemRejected
	stored
)

// model is what the store must hold, given all the calls made so far.
type model struct {
	*Crawl
	rand *rand.Rand
	// noFaults turns off failures and lapses, so that the crawl can finish.
	noFaults bool
	seeded   int

	pages map[string]pageState
	// live has the leases that are good, with their ends. Workers also hold stale ones.
	live    map[store.Ticket]time.Time
	hosts   map[store.Ticket]string
	workers [3][]store.Lease
	// unacked has the tasks whose end has yet to be acknowledged.
	unacked map[string]bool
	commits int64
}

func newModel(c *Crawl, seed uint64) *model {
	c.limits = store.Limits{PerHost: modelSlots, Gap: time.Duration(seed%2) * 20 * time.Millisecond}
	c.know("host0", "host1", "host2")
	return &model{
		Crawl: c, rand: rand.New(rand.NewPCG(seed, 1)), pages: map[string]pageState{},
		live: map[store.Ticket]time.Time{}, hosts: map[store.Ticket]string{}, unacked: map[string]bool{},
	}
}

func (m *model) chance(percent int) bool { return !m.noFaults && m.rand.IntN(100) < percent }

func (m *model) crawl() {
	actions := []func(){m.seedTask, m.play, m.play, m.play, m.play, m.play, m.acknowledge, m.acknowledge, m.passTime, m.retryFailures}
	for step := 0; m.count("", stored) < modelTasks*pagesPerTask || len(m.unacked) > 0; step++ {
		if step == 20000 {
			m.Fatalf("the crawl does not finish: %v", m.pages)
		}
		m.noFaults = step > 300
		actions[m.rand.IntN(len(actions))]()
		snap := m.Snapshot()
		var failures int64
		for _, group := range snap.Failed {
			failures += group.Count
		}
		m.equal("pending, leased, failures, commits",
			[]int64{snap.Pending, snap.Leased, failures, snap.Counts["commits"]},
			[]int64{m.count("", pending), int64(len(m.live)), m.count("", requestFailed, itemRejected), m.commits})
	}
	snap := m.Snapshot()
	m.equal("idle, bytes, delayed", []any{snap.Idle(), snap.OutboxBytes, snap.Delayed}, []any{true, 0, 0})
}

// count counts the pages in some states, of one task or with "" of all.
func (m *model) count(task string, states ...pageState) (n int64) {
	for page, state := range m.pages {
		if slices.Contains(states, state) && (task == "" || strings.HasPrefix(page, task+"/")) {
			n++
		}
	}
	return n
}

func (m *model) seedTask() {
	if m.seeded == modelTasks {
		return
	}
	task := strconv.Itoa(m.seeded)
	seeds := []store.Seed{{Task: task, Requests: []store.Request{modelPage(task, 0)}}}
	for known := range m.unacked {
		seeds = append(seeds, store.Seed{Task: known, Requests: Requests("never")})
	}
	m.equal("seeds taken", m.Seed(seeds...), 1)
	m.seeded++
	m.pages[task+"/0"], m.unacked[task] = pending, true
}

func (m *model) passTime() {
	m.Advance(time.Duration(m.rand.IntN(2000)) * time.Millisecond)
	if m.chance(25) {
		m.Advance(leaseTime)
	}
	m.ok(m.Leader.Renew(m.Context()))
}

func (m *model) play() {
	w := m.rand.IntN(len(m.workers))
	turn := m.Turn(m.rand.IntN(6))
	turn.Worker = strconv.Itoa(w)
	var kept []store.Lease
	var lost []store.Ticket
	for _, l := range m.workers[w] {
		_, live := m.live[l.Ticket]
		switch {
		case m.chance(20):
			kept = append(kept, l)
			continue
		case m.chance(15):
			kept, turn.Renew = append(kept, l), append(turn.Renew, l.Ticket)
			if live {
				m.live[l.Ticket] = m.Now().Add(leaseTime)
			}
		default:
			turn.Outcomes = append(turn.Outcomes, m.outcome(l, live))
		}
		if !live {
			lost = append(lost, l.Ticket)
		}
	}
	if m.chance(10) {
		turn.Hosts = []store.HostChange{{Host: "host1", Pause: time.Second}}
	}
	maps.DeleteFunc(m.live, func(_ store.Ticket, end time.Time) bool { return !end.After(m.Now()) })

	reply := m.Send(turn)
	for m.chance(25) {
		again := m.Send(turn)
		m.equal("a turn sent again", []any{again.Leases, again.Lost}, []any{reply.Leases, reply.Lost})
	}
	byToken := func(a, b store.Ticket) int { return strings.Compare(a.Token, b.Token) }
	m.equal("lost", slices.SortedFunc(slices.Values(reply.Lost), byToken), slices.SortedFunc(slices.Values(lost), byToken))
	m.hold(reply.Leases)
	m.workers[w] = slices.Concat(kept, reply.Leases)
}

func (m *model) hold(leases []store.Lease) {
	for _, l := range leases {
		m.equal("the state of a claimed page, a used ticket", []any{m.pages[string(l.Payload)], m.hosts[l.Ticket]}, []any{pending, ""})
		m.live[l.Ticket], m.hosts[l.Ticket] = m.Now().Add(leaseTime), l.Host
	}
	slots := map[string]int{}
	for ticket := range m.live {
		slots[m.hosts[ticket]]++
		m.equal("a host is within its slots", slots[m.hosts[ticket]] <= modelSlots, true)
	}
}

// outcome ends a lease at random. Only a live lease changes the model.
func (m *model) outcome(l store.Lease, live bool) store.Outcome {
	o, state := Done(l, modelLinks(l)...), inOutbox
	if m.chance(15) {
		o, state = failed(l, m.chance(50)), requestFailed
	} else if m.chance(25) {
		delay := time.Duration(m.rand.IntN(3)) * time.Second
		o, state = store.Outcome{Ticket: l.Ticket, Ending: store.Retry + store.Ending(m.rand.IntN(2)), Delay: delay}, pending
	}
	o.Counts = map[string]int64{"commits": 1}
	if live {
		delete(m.live, l.Ticket)
		m.commits++
		m.pages[string(l.Payload)] = state
		for _, child := range o.Children {
			if m.pages[string(child.Payload)] == unseen {
				m.pages[string(child.Payload)] = pending
			}
		}
	}
	return o
}

func (m *model) acknowledge() {
	entries, err := m.Leader.Peek(m.Context(), 1+m.rand.IntN(12), 1<<20)
	m.ok(err)
	failedAtPeek := map[string]bool{}
	for _, e := range entries {
		failedAtPeek[e.Task] = m.count(e.Task, requestFailed, itemRejected) > 0
	}
	ack := ackOf(entries...)
	for _, e := range entries {
		if e.End != nil {
			m.equal("end of "+e.Task+": unacked, pages left, failed",
				[]any{m.unacked[e.Task], m.count(e.Task, pending, inOutbox), e.End.Failed}, []any{true, 0, failedAtPeek[e.Task]})
			delete(m.unacked, e.Task)
			continue
		}
		page := string(e.Items[0])
		m.equal("the state of "+page, m.pages[page], inOutbox)
		m.pages[page] = stored
		if m.chance(10) {
			m.pages[page], ack.Rejected = itemRejected, append(ack.Rejected, rejection(e.Task, page))
		}
	}
	for again := true; again; again = m.chance(25) {
		m.ok(m.Leader.Ack(m.Context(), ack))
	}
}

func (m *model) retryFailures() {
	if m.chance(70) {
		return
	}
	m.equal("moved", m.requeue(true), m.count("", requestFailed, itemRejected))
	for page, state := range m.pages {
		if next, ok := map[pageState]pageState{requestFailed: pending, itemRejected: inOutbox}[state]; ok {
			task, _, _ := strings.Cut(page, "/")
			m.pages[page], m.unacked[task] = next, true
		}
	}
}

func crawlAtOnce(c *Crawl) {
	const tasks = 30
	for i := range tasks {
		c.Seed(store.Seed{Task: strconv.Itoa(i), Requests: []store.Request{modelPage(strconv.Itoa(i), 0)}})
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	stop := make(chan struct{})
	defer close(stop)
	for w := range 4 {
		turn := c.Turn(5)
		turn.Worker = strconv.Itoa(w)
		workers.Go(func() { c.work(turn, stop) })
	}
	told := map[string]int{}
	for !c.Snapshot().Idle() && !c.Failed() {
		for _, word := range strings.Fields(summarize(c.Drain())) {
			told[word]++
			c.equal("times that "+word+" was in the outbox", told[word], 1)
		}
	}
	c.equal("pages and ends", len(told), tasks*(pagesPerTask+1))
}

func (c *Crawl) work(turn store.Turn, stop <-chan struct{}) {
	for ; ; turn.Seq++ {
		select {
		case <-stop:
			return
		default:
		}
		reply, err := c.Store.Exchange(c.Context(), turn)
		if err != nil || len(reply.Lost) > 0 {
			c.Errorf("error %v, lost %v", err, reply.Lost)
			return
		}
		turn.Outcomes = nil
		for _, l := range reply.Leases {
			turn.Outcomes = append(turn.Outcomes, Done(l, modelLinks(l)...))
		}
	}
}
