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

// identity covers what a request asks for, and not what it carries.
type identity dedup.Key

// chain is what the pages of a next chain need of its first.
type chain struct {
	first identity
	// firstKey is the first page's Run key, and carried is what else went into it.
	firstKey, carried dedup.Key
	// alone says that the chain shares no page with any other request.
	alone bool
}

// identify fingerprints a sketch of the request. Values from env go in only as references.
func (r *Request) identify(w wire, how *sketch) identity {
	mask := r.secrets.Mask()
	b := make([]byte, 0, 192)
	for _, s := range slices.Concat([]string{r.Parser, r.Method(), web.Normalize(w.url), w.body}, w.fills) {
		b = mask.AppendString(b, s)
	}
	return identity(dedup.Of(b, how.inputs))
}

// withHeaders makes the request's own headers part of its identity.
func (r *Request) withHeaders(id identity, scope *eval.Scope) (identity, error) {
	if len(r.headers) == 0 {
		return id, nil
	}
	how := newSketch(r.secrets)
	headers, err := piece{kind: objectPiece, inner: r.headers}.eval(scope, how)
	return identity(dedup.Of(id[:], r.secrets.Mask().AppendValue(nil, headers), how.inputs)), err
}

func (id identity) with(carried dedup.Key) dedup.Key {
	if carried.IsZero() {
		return dedup.Key(id)
	}
	return dedup.Of(id[:], carried[:])
}

// carried fingerprints what would be lost if r were dropped for another request
// to the same place.
func (b *Builder) carried(r *Request, with []value.Field) dedup.Key {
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
func (b *Builder) markFirst(r *Request, id identity, with []value.Field, scope schema.Scope) {
	parser, _ := b.spec.Parsers.Get(r.Parser)
	carried := b.carried(r, with)
	r.Dropped = droppedDuplicate
	switch {
	case scope.Kind == schema.ScopeLasting:
		r.Mark = dedup.Mark{Run: id.with(carried), Lasting: dedup.Key(id), TTL: scope.For}
	case scope.Kind == schema.ScopeRun:
		r.Mark = dedup.Mark{Run: id.with(carried)}
	case parser.Next != nil:
		// No other request has this mark, so only the chain's own cycle meets it.
		r.Mark.Always = true
		rand.Read(r.Mark.Run[:])
	}
	if parser.Next != nil {
		r.chain = chain{first: id, firstKey: r.Mark.Run, carried: carried, alone: scope.Kind == schema.ScopeNone}
	}
}

// markNext marks a next page, which only a mark of this run can drop.
func (r *Request) markNext(id identity, own *schema.Scope) {
	if own != nil {
		r.chain.alone = own.Kind == schema.ScopeNone
	}
	r.Dropped = droppedNext
	switch {
	case id == r.chain.first:
		r.Mark = dedup.Mark{Run: r.chain.firstKey}
	case r.chain.alone:
		r.Mark = dedup.Mark{Run: id.with(r.chain.firstKey)}
	default:
		r.Mark = dedup.Mark{Run: id.with(r.chain.carried)}
	}
}
