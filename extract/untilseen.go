package extract

import (
	"slices"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/schema"
)

// checkUntilSeen needs the parser's items and follows to be compiled.
func (c *compiler) checkUntilSeen(ps *parser, pos schema.Pos) {
	follows := ps.follows
	for _, it := range ps.items {
		follows = slices.Concat(follows, it.follows)
	}
	switch {
	case len(ps.items) > 0 && c.spec.Dedup.Items.Kind == schema.ScopeLasting:
	case !slices.ContainsFunc(follows, func(f *follow) bool { return f.template.IsLasting() }):
		c.diags.Errorf(pos, "`until_seen` needs lasting dedup of this parser's links or items, to know what earlier runs stored; "+
			"add `dedup: forever` to its follow or, if it has items, `dedup: {items: forever}` to the spec")
	case len(ps.items) > 0:
		c.diags.Errorf(pos, "`until_seen` cannot tell whether this parser's items are new, so those of the pages that it leaves out would be lost; "+
			"add `dedup: {items: forever}` to the spec, or pass their values to the linked page in `with`")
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
	add := func(mark dedup.Mark, state []byte) {
		if mark.Lasting.IsZero() {
			return
		}
		key := dedup.Of(listing.Chain[:], mark.Lasting[:], state)
		digest := string(key[:digestSize])
		if digests.WriteString(digest); !met[digest] {
			met[digest] = true
			listing.Add(key, mark.TTL)
		}
	}
	for _, link := range result.Follow {
		add(link.Mark, link.Mark.Version[:])
	}
	for _, item := range result.Items {
		add(item.Mark, item.Fingerprint[:])
	}
	if n := len(result.Follow); n > 0 && result.Follow[n-1].PageNo > current.PageNo {
		next := result.Follow[n-1]
		listing.Next, next.UnlessSeen, next.Entries = next.ID, listing.Entries, digests.String()
	}
	result.Listing = listing
}
