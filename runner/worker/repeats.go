package worker

import (
	"sync"
	"time"

	"crawlrun/internal/memory"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
)

// repeatsKept is the size of each of the two generations of repeats, which together take about 12 MB.
const repeatsKept = 50_000

// repeats remembers the links that the store has dropped as duplicates, such as those of a site's
// navigation, so that the worker need not send them again.
//
// No link is lost by it. An attempt uses only what was known by the turn that claimed its lease, and a
// store that has lost a mark since then has lost that lease too, so it ignores the outcome. After
// a turn that shows a new round or a rollback, the worker starts a new repeats.
type repeats struct {
	round  int64
	memory *memory.Budget

	mu sync.Mutex
	// When recent is full, it replaces older. A link that is met again moves to recent.
	recent, older map[store.Link]repeat
}

// A repeat holds the turn that reported a link, and when its mark expires, in Unix microseconds, or zero.
type repeat struct{ turn, expires int64 }

// knownRepeats is what the worker knew as of one turn. now is the store's time then.
type knownRepeats struct {
	*repeats
	turn int64
	now  time.Time
	// memory, which may be nil, shares repeatsKept among the crawls of a process.
	memory *memory.Budget
}

// after takes in the reply to a turn.
func (k knownRepeats) after(turn int64, reply store.Reply) knownRepeats {
	r := k.repeats
	if r == nil || !reply.Follows || reply.Round != r.round {
		r = &repeats{memory: k.memory, round: reply.Round, recent: map[store.Link]repeat{}}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, reported := range reply.Repeats {
		entry := repeat{turn: turn}
		if !reported.Expires.IsZero() {
			entry.expires = reported.Expires.UnixMicro()
		}
		if known, ok := r.recent[reported.Link]; !ok || known.expires != entry.expires {
			r.add(reported.Link, entry)
		}
	}
	return knownRepeats{r, turn, reply.Now, k.memory}
}

func (r *repeats) add(link store.Link, entry repeat) {
	if len(r.recent) >= r.memory.Portion(repeatsKept) {
		r.recent, r.older = map[store.Link]repeat{}, r.recent
	}
	r.recent[link] = entry
}

// omit gives the links of a lease's page that may be new, and counts the others by their Dropped.
func (k knownRepeats) omit(lease *store.Lease, links []*request.Request) (rest []*request.Request, omitted map[string]int64) {
	if len(links) == 0 || lease.Task != "" && lease.Scope == "" {
		return links, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, r := range links {
		if r.Mark.Always || !k.has(store.Link{Scope: lease.Scope, Run: r.Mark.Run, Lasting: r.Mark.Lasting}) {
			rest = append(rest, r)
		} else if r.Dropped != "" {
			if omitted == nil {
				omitted = map[string]int64{}
			}
			omitted[r.Dropped]++
		}
	}
	return rest, omitted
}

func (k knownRepeats) has(link store.Link) bool {
	entry, ok := k.recent[link]
	if !ok {
		if entry, ok = k.older[link]; ok {
			k.add(link, entry)
		}
	}
	return ok && entry.turn <= k.turn && (entry.expires == 0 || entry.expires > k.now.UnixMicro())
}
