package worker

import (
	"crypto/rand"

	"crawlrun/extract"
	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/request"
	"crawlrun/internal/store"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// pack gives an outcome the links and items of the attempt's page.
func (o *outcomes) pack(a *attempt, out *outcome, r extract.Result) {
	head := a.envelope
	if target := o.target(a); target != nil {
		out.Target = o.landing(a, target)
		head.Page = head.Page.Child(target.ID, target.Mark)
	} else if !r.PageMark.Run.IsZero() {
		out.Target = &store.Target{Mark: r.PageMark, Dropped: extract.ReturnedCounter}
		if r.Listing != nil && !head.Page.ID.IsZero() {
			// If the store drops the page as a repeat, its chain has ended, and must not be taken for unfinished.
			out.Target.Redirect = a.output(crawl.Envelope{Page: head.Page}, lasting.Skipped, nil)
		}
	}
	// The output still lists every link, since the trail of lasting dedup needs them all.
	links, omitted := a.claim.repeats.omit(&a.lease, r.Follow)
	out.Children, out.Omitted = o.plan.PackLinks(head.Page, links), omitted
	// The coordinator counts the pages of each task, so those have an output even with no items.
	if len(r.Items) == 0 && head == (crawl.Envelope{}) && a.lease.Task == "" {
		return
	}
	out.Output = a.output(head, o.visitKind(a), r.Follow)
	if r.Listing != nil && !head.Page.ID.IsZero() {
		out.Output.Meta = r.Listing.Append(out.Output.Meta)
	}
	out.Output.Items = packItems(r.Items)
}

// packItems puts many items in each allocation, which it sizes by the last item.
func packItems(items []extract.Item) []store.Item {
	const leastRoom, mostRoom = 256, 32 << 10
	packed := make([]store.Item, len(items))
	var spare []byte
	size := 0
	for i, item := range items {
		if cap(spare) < max(size, leastRoom) {
			spare = make([]byte, 0, size+leastRoom+min(size*(len(items)-i-1), mostRoom))
		}
		packed[i] = packItem(spare, item)
		payload := packed[i].Payload
		size = len(payload)
		packed[i].Payload, spare = payload[:size:size], payload[size:]
	}
	return packed
}

// packItem leaves an item that is compared by its key to the coordinator, which sees items in the order that they are stored.
func packItem(b []byte, item extract.Item) store.Item {
	mark := item.Mark
	e := crawl.Envelope{Mark: store.LastingMark{Key: mark.Lasting, TTL: mark.TTL}}
	if !item.Fingerprint.IsZero() {
		e.Mark.Value, mark = string(item.Fingerprint[:]), dedup.Mark{}
	}
	return store.Item{Mark: mark, Payload: e.AppendItem(b, item.Item)}
}

func (o *outcomes) visitKind(a *attempt) lasting.VisitKind {
	// Every run reads the next pages of a start page too, unless `until_seen` may end their chain.
	if a.req.Depth == 0 && a.envelope.Page.Owner.IsZero() && (a.req.PageNo <= 1 || !o.plan.Spec.PagesUntilSeen()) {
		return lasting.Started
	}
	return lasting.Followed
}

// output makes an outbox entry with no items. Under lasting dedup, it tells the coordinator what the page led to.
func (a *attempt) output(head crawl.Envelope, kind lasting.VisitKind, links []*request.Request) *store.Output {
	head.Label, head.Take = a.req.URL(), a.lease.Scope
	out := &store.Output{Meta: head.Append(nil)}
	_, _ = rand.Read(out.ID[:]) // it cannot fail
	if !head.Page.ID.IsZero() {
		visit := lasting.NewVisit(kind, len(links))
		for _, link := range links {
			visit = visit.Link(link.ID, link.Mark)
		}
		out.Meta = append(out.Meta, visit...)
	}
	return out
}

// landed lets the store end a failed request as a duplicate, if it was redirected to a page that the crawl has already.
func (o *outcomes) landed(a *attempt, failed outcome) outcome {
	if target := o.target(a); target != nil {
		failed.Target = o.landing(a, target)
	}
	return failed
}

// target gives the request that a link to the response's URL would be, if the attempt
// was redirected to a page that dedup takes for another.
func (o *outcomes) target(a *attempt) *request.Request {
	if a.Response == nil || a.Response.URL == web.WithoutFragment(a.Sent.URL) {
		return nil
	}
	scope := schema.Scope{Kind: schema.ScopeRun}
	if page := a.envelope.Page; page.Own {
		scope = schema.Scope{Kind: schema.ScopeLasting, For: page.TTL}
	}
	return o.plan.Requests.Landed(a.req, a.Response.URL, scope)
}

// landing describes a redirect to the store. To lasting dedup, it is a page with no items and one link.
func (o *outcomes) landing(a *attempt, target *request.Request) *store.Target {
	t := &store.Target{Mark: target.Mark, Dropped: target.Dropped}
	// A redirect that sets a cookie, to choose a language or a shop, may change what its target shows.
	t.Mark.Always = a.Response.RedirectSetCookie
	if a.envelope != (crawl.Envelope{}) {
		t.Redirect = a.output(a.envelope, o.visitKind(a), []*request.Request{target})
	}
	return t
}
