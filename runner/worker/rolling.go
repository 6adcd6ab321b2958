package worker

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"crawlrun/extract"
	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
	"crawlrun/internal/runstate"
	"crawlrun/schema"
)

// Entries roll off a feed, or off the first pages of a list with `until_seen`, and no later run meets them again.
// So a run keeps a copy of such a page in http.cache whenever its entries change, and a replay reads all the copies.

// accept is where http.cache's copies of a rolling list are kept, or in a replay read.
func (p *processor) accept(a *attempt, r extract.Result) outcome {
	switch {
	case p.plan.Spec.HTTP.Cache == nil || a.Response == nil || !p.plan.Program.IsRolling(a.req):
	case p.client.Replaying():
		if r = p.withCopies(a, r); r.Action != schema.ThenAccept {
			return p.outcomes.fail(a, r.Reason, r.Message, false)
		}
	default:
		if err := p.keepCopy(a, r); err != nil {
			return a.abort(err)
		}
	}
	return p.outcomes.accept(a, r)
}

// keepCopy labels the copy by the page's entries, so that a page which changes in other ways takes no more room.
func (p *processor) keepCopy(a *attempt, r extract.Result) error {
	var label strings.Builder
	for mark, state := range r.Entries() {
		label.Write(mark.Lasting[:])
		label.Write(state)
	}
	if label.Len() == 0 {
		return nil
	}
	return p.client.KeepCopy(a.Sent, label.String())
}

// withCopies adds to a replayed page the entries and next pages of its earlier copies. If one of those fails, so does the page.
func (p *processor) withCopies(a *attempt, r extract.Result) extract.Result {
	list := cmp.Or(p.plan.Requests.ChainID(a.req), a.envelope.Page.ID)
	// The latest next link comes first, so that the next page is compared with the one that it came after.
	r.Follow = p.listed.unmet(list, pageCopy{lease: a.lease.ID}, r.Follow)
	items, earlier := [][]extract.Item{r.Items}, *a
	for earlier.Response = range p.client.Copies(a.Sent) {
		old := p.parse(&earlier, "")
		if old.Action != schema.ThenAccept && old.Action != schema.ThenSkip {
			old.Message = "in an earlier copy of the page: " + old.Message
			return old
		}
		links := slices.DeleteFunc(old.Follow, func(link *request.Request) bool { return link.Mark.Lasting.IsZero() && link.PageNo <= 1 })
		r.Follow = append(r.Follow, p.listed.unmet(list, pageCopy{a.lease.ID, len(items)}, links)...)
		items = append(items, slices.DeleteFunc(old.Items, func(item extract.Item) bool { return item.Mark.Lasting.IsZero() }))
	}
	if len(items) == 1 {
		return r
	}
	if r.Counts == nil {
		r.Counts = map[string]int64{}
	}
	r.Counts[runstate.Replayed.Counter("earlier copies of lists")] = int64(len(items) - 1)
	// Lasting dedup must see the items in the order that the runs did.
	slices.Reverse(items)
	r.Items = slices.Concat(items...)
	return r
}

// listedLinks has, for each list of a replay, the copy that first gave each next page, and each link with lasting dedup.
// Dedup within a run would not do: it tells links apart by their `with` values, which may differ from copy to copy.
type listedLinks struct{ first sync.Map }

// A pageCopy stays the same if its request is tried again. The latest copy has age 0.
type pageCopy struct {
	lease string
	age   int
}

// unmet removes the links that another copy has given.
func (l *listedLinks) unmet(list dedup.Key, from pageCopy, links []*request.Request) []*request.Request {
	return slices.DeleteFunc(links, func(link *request.Request) bool {
		key := link.Mark.Lasting
		if link.PageNo > 1 {
			key = link.Mark.Run
		}
		if key.IsZero() {
			return false
		}
		first, _ := l.first.LoadOrStore([2]dedup.Key{list, key}, from)
		return first != from
	})
}
