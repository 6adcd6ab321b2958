package request

import (
	"crypto/rand"
	"net/http"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// The counters of requests that dedup drops.
const (
	droppedDuplicate = "left out:duplicate request"
	droppedNext      = "paging:next page already seen"
)

// chain is what each page of a `next` chain remembers of the first page, to make its dedup mark.
type chain struct {
	first fingerprint
	// firstKey is the first page's Mark.Run, and dataKey is the hash of its task and `with` values.
	firstKey, dataKey dedup.Key
	// noDedup says that only a repeat within this chain is a duplicate.
	noDedup bool
}

// markFirst marks a request that is not a next page.
func (b *Builder) markFirst(r *Request, id identity, scope schema.Scope) {
	parser, _ := b.spec.Parsers.Get(r.Parser)
	dataKey := b.dataKey(r, r.Task, b.parentValues(r))
	r.ID, r.Dropped, r.noDedup = b.pageID(r, id.fingerprint, dataKey), droppedDuplicate, scope.Kind == schema.ScopeNone
	switch {
	case scope.Kind == schema.ScopeLasting:
		r.Mark = dedup.Mark{Run: id.with(dataKey), Lasting: dedup.Key(id.fingerprint), Version: r.Version, TTL: scope.For}
		if id.former != id.fingerprint {
			r.Mark.Former = dedup.Key(id.former)
		}
	case scope.Kind == schema.ScopeRun:
		r.Mark = dedup.Mark{Run: id.with(dataKey)}
	case parser.Next != nil:
		// With dedup off, a random mark still stops a `next` chain that loops back to this page.
		r.Mark.Always = true
		rand.Read(r.Mark.Run[:])
	}
	if parser.Next != nil {
		r.chain = chain{first: id.fingerprint, firstKey: r.Mark.Run, dataKey: dataKey, noDedup: r.noDedup}
	}
}

// keepFormerKey changes what markFirst did to the Mark.Run of format 1, which counted all the request's own `with` values, and no others.
func (b *Builder) keepFormerKey(r *Request, former fingerprint, with []value.Field) {
	if r.noDedup {
		return
	}
	own, _ := value.Plain(value.Object(with)).(map[string]any)
	dataKey := b.dataKey(r, r.Task, own)
	if r.Mark.Run = former.with(dataKey); r.chain != (chain{}) {
		r.chain = chain{first: former, firstKey: r.Mark.Run, dataKey: dataKey}
	}
}

// markNext marks a next page. Lasting dedup never applies, so a later run pages through the list again.
func (b *Builder) markNext(r *Request, id fingerprint, own *schema.Scope) {
	if own != nil {
		r.chain.noDedup = own.Kind == schema.ScopeNone
	}
	r.ID, r.Dropped = b.pageID(r, id, r.chain.dataKey), droppedNext
	switch {
	case id == r.chain.first:
		r.Mark = dedup.Mark{Run: r.chain.firstKey}
	case r.chain.noDedup:
		r.Mark = dedup.Mark{Run: id.with(r.chain.firstKey)}
	default:
		r.Mark = dedup.Mark{Run: id.with(r.chain.dataKey)}
	}
}

// ChainID is the ID of the first page of r's chain, and so is the same in every run. It is zero
// for a request that was queued before its parser had a `next`.
func (b *Builder) ChainID(r *Request) dedup.Key {
	if r.chain == (chain{}) {
		return dedup.Key{}
	}
	return b.pageID(r, r.chain.first, r.chain.dataKey)
}

// PageMark gives the mark by which the store knows a page of r's chain that has this digest.
func (r *Request) PageMark(digest dedup.Key) dedup.Mark {
	return dedup.Mark{Run: dedup.Of([]byte("page"), r.chain.firstKey[:], digest[:])}
}

// Landed gives a copy of r with the Mark, Dropped and ID that a link to the URL would have, after r
// was redirected there. scope is how long r itself is remembered.
//
// It gives nil if dedup takes the URL for r's own, or cannot tell the page by its URL: r has
// `dedup: none`, or is not a GET, as sites answer many forms with a redirect to one address.
func (b *Builder) Landed(r *Request, url string, scope schema.Scope) *Request {
	if r.Method() != http.MethodGet || r.noDedup && r.PageNo == 1 {
		return nil
	}
	own, c, err := b.queuedIdentity(r)
	if err != nil {
		return nil
	}
	if _, fragment, found := strings.Cut(c.url, "#"); found {
		url += "#" + fragment // as a browser keeps it
	}
	c.url = url
	id, _ := b.identityOf(r, c, newStableResolver(r.secrets), new(eval.Scope)) // it fails only as the last call would
	if id.fingerprint == own.fingerprint {
		return nil
	}
	landed := new(*r)
	if r.PageNo > 1 {
		b.markNext(landed, id.fingerprint, nil)
	} else {
		b.markFirst(landed, id, scope)
	}
	return landed
}
