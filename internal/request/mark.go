package request

import (
	"crypto/rand"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// The counters of requests that dedup drops.
const (
	droppedDuplicate = "left out:duplicate request"
	droppedNext      = "paging:next page already seen"
)

// fingerprint is a hash of a request's parser, method, URL and body. Its task and `with` values are
// not part of it.
type fingerprint dedup.Key

// chain is what each page of a `next` chain remembers of the first page, to make its dedup mark.
type chain struct {
	first fingerprint
	// firstKey is the first page's Mark.Run, and dataKey is the hash of its task and `with` values.
	firstKey, dataKey dedup.Key
	// noDedup says that only a repeat within this chain is a duplicate.
	noDedup bool
}

// identify fingerprints a request that res composed. A value from env counts by its variable's name.
func (r *Request) identify(c composed, res *stableResolver) fingerprint {
	mask := r.secrets.Mask()
	b := make([]byte, 0, 192)
	for _, s := range slices.Concat([]string{r.Parser, r.Method(), web.Normalize(c.url), c.body}, c.fills) {
		b = mask.AppendString(b, s)
	}
	return fingerprint(dedup.Of(b, res.inputs))
}

// withHeaders adds the request's own headers to its fingerprint.
func (r *Request) withHeaders(id fingerprint, scope *eval.Scope) (fingerprint, error) {
	if len(r.headers) == 0 {
		return id, nil
	}
	res := newStableResolver(r.secrets)
	headers, err := piece{kind: objectPiece, inner: r.headers}.eval(scope, res)
	return fingerprint(dedup.Of(id[:], r.secrets.Mask().AppendValue(nil, headers), res.inputs)), err
}

func (id fingerprint) with(dataKey dedup.Key) dedup.Key {
	if dataKey.IsZero() {
		return dedup.Key(id)
	}
	return dedup.Of(id[:], dataKey[:])
}

// dataKey hashes the task and `with` values that r takes to its parser. Two requests for one page are
// not duplicates if these differ, since dropping either would lose data.
func (b *Builder) dataKey(r *Request, with []value.Field) dedup.Key {
	var task, own []byte
	if len(r.Task) > 0 && (b.allByTask || b.byTask[r.Parser]) {
		task = b.secrets.Mask().AppendValue(nil, r.Task)
	}
	if len(with) > 0 {
		own = b.secrets.Mask().AppendValue(nil, value.Plain(value.Object(with)))
	}
	if task == nil && own == nil {
		return dedup.Key{}
	}
	return dedup.Of(task, own)
}

// markFirst marks a request that is not a next page.
func (b *Builder) markFirst(r *Request, id fingerprint, with []value.Field, scope schema.Scope) {
	parser, _ := b.spec.Parsers.Get(r.Parser)
	dataKey := b.dataKey(r, with)
	r.Dropped = droppedDuplicate
	switch {
	case scope.Kind == schema.ScopeLasting:
		r.Mark = dedup.Mark{Run: id.with(dataKey), Lasting: dedup.Key(id), TTL: scope.For}
	case scope.Kind == schema.ScopeRun:
		r.Mark = dedup.Mark{Run: id.with(dataKey)}
	case parser.Next != nil:
		// With dedup off, a random mark still stops a `next` chain that loops back to this page.
		r.Mark.Always = true
		rand.Read(r.Mark.Run[:])
	}
	if parser.Next != nil {
		r.chain = chain{first: id, firstKey: r.Mark.Run, dataKey: dataKey, noDedup: scope.Kind == schema.ScopeNone}
	}
}

// markNext marks a next page. Lasting dedup never applies, so a later run pages through the list again.
func (r *Request) markNext(id fingerprint, own *schema.Scope) {
	if own != nil {
		r.chain.noDedup = own.Kind == schema.ScopeNone
	}
	r.Dropped = droppedNext
	switch {
	case id == r.chain.first:
		r.Mark = dedup.Mark{Run: r.chain.firstKey}
	case r.chain.noDedup:
		r.Mark = dedup.Mark{Run: id.with(r.chain.firstKey)}
	default:
		r.Mark = dedup.Mark{Run: id.with(r.chain.dataKey)}
	}
}
