package extract

import (
	"iter"
	"slices"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/request"
	"crawlrun/schema"
)

// checkUntilSeen needs the parser's items and follows to be compiled.
func (c *compiler) checkUntilSeen(ps *parser, pos schema.Pos) {
	switch {
	case len(ps.items) > 0 && c.spec.Dedup.Items.Kind == schema.ScopeLasting:
	case !ps.hasLastingLinks():
		c.diags.Errorf(pos, "`until_seen` needs lasting dedup of this parser's links or items, to know what earlier runs stored; "+
			"add `dedup: forever` to its follow or, if it has items, `dedup: {items: forever}` to the spec")
	case len(ps.items) > 0:
		c.diags.Errorf(pos, "`until_seen` cannot tell whether this parser's items are new, so those of the pages that it leaves out would be lost; "+
			"add `dedup: {items: forever}` to the spec, or pass their values to the linked page in `with`")
	}
}

func (ps *parser) hasLastingLinks() bool {
	anyLasting := func(follows []*follow) bool {
		return slices.ContainsFunc(follows, func(f *follow) bool { return f.template.IsLasting() })
	}
	return anyLasting(ps.follows) || slices.ContainsFunc(ps.items, func(it *item) bool { return anyLasting(it.follows) })
}

// IsRolling reports whether a request is for a list of which each run reads only the newest entries, and lasting
// dedup remembers the rest: a page of a chain with `until_seen`, or a start page with no `next`, such as a feed.
func (p *Program) IsRolling(req *request.Request) bool {
	ps := p.parsers[req.Parser]
	if ps.next != nil {
		return ps.next.untilSeen
	}
	return req.Depth == 0 && ps.isList() && (ps.hasLastingLinks() || len(ps.items) > 0 && p.spec.Dedup.Items.Kind == schema.ScopeLasting)
}

// Entries gives the marks of the links and items that have lasting dedup, each with its version or fingerprint.
func (r *Result) Entries() iter.Seq2[dedup.Mark, []byte] {
	return func(yield func(dedup.Mark, []byte) bool) {
		for _, link := range r.Follow {
			if !link.Mark.Lasting.IsZero() && !yield(link.Mark, link.Mark.Version[:]) {
				return
			}
		}
		for _, item := range r.Items {
			if !item.Mark.Lasting.IsZero() && !yield(item.Mark, item.Fingerprint[:]) {
				return
			}
		}
	}
}

// list tells lasting dedup what the page lists, and lets the store drop the next page if that is all old.
//
// What the page before listed too is left out, as it says nothing of how far down the list this page is:
// it is pinned to every page, or was pushed down by newer entries between the two requests.
func (p *pager) list() {
	result, current := &p.out.result, p.response.request
	first := p.requests.ChainID(current)
	if first.IsZero() {
		return
	}
	// A parser that was edited may find more in the same pages, or page further, so its chains are new.
	listing := &lasting.Listing{Chain: dedup.Of([]byte("chain"), first[:], []byte(p.parser.next.digest))}
	met := map[string]bool{}
	for rest := current.Entries; len(rest) >= digestSize; rest = rest[digestSize:] {
		met[rest[:digestSize]] = true
	}
	var digests strings.Builder
	for mark, state := range result.Entries() {
		key := dedup.Of(listing.Chain[:], mark.Lasting[:], state)
		digest := string(key[:digestSize])
		if digests.WriteString(digest); !met[digest] {
			met[digest] = true
			listing.Add(key, mark.TTL)
		}
	}
	if n := len(result.Follow); n > 0 && result.Follow[n-1].PageNo > current.PageNo {
		next := result.Follow[n-1]
		listing.Next, next.UnlessSeen, next.Entries = next.ID, listing.Entries, digests.String()
	}
	result.Listing = listing
}
