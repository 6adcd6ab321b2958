package request

import (
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// fingerprint is a hash of what a request asks for. Its task and `with` values are not part of it.
type fingerprint dedup.Key

// identity is what dedup knows a request by.
type identity struct {
	// fingerprint covers the parser, the method, the URL less any session id, the body, the request's
	// own headers but Referer if headersVary, and for a rendered page the fragment and the text that it fills in.
	fingerprint
	// former is the fingerprint of format 1, which had session ids, and no headers or fragment.
	// For a request with none of these, the two are equal.
	former fingerprint
}

// identityOf identifies a request that res composed.
func (b *Builder) identityOf(r *Request, c composed, res *stableResolver, scope *eval.Scope) (id identity, err error) {
	id.former = r.identify(c, res)
	id.fingerprint = id.former
	if bare := withoutSessionID(c.url); bare != c.url {
		c.url = bare
		id.fingerprint = r.identify(c, res)
	}
	if _, fragment, _ := strings.Cut(c.url, "#"); r.render != nil && fragment != "" {
		id.fingerprint = fingerprint(dedup.Of(id.fingerprint[:], r.secrets.Mask().AppendString([]byte("#"), fragment)))
	}
	if b.headersVary[r.Parser] {
		id.fingerprint, err = r.withHeaders(id.fingerprint, comparedHeaders(r.headers), scope)
	}
	return id, err
}

// queuedIdentity identifies a request that is complete, and so needs no scope.
func (b *Builder) queuedIdentity(r *Request) (identity, composed, error) {
	res, blank := newStableResolver(r.secrets), new(eval.Scope)
	c, err := r.compose(blank, res)
	if err != nil {
		return identity{}, c, err
	}
	id, err := b.identityOf(r, c, res, blank)
	return id, c, err
}

// headersVary reports whether a spec may use headers to ask one URL for different pages of a parser. It does not
// if only the parser's start entries set any, and all the same ones. A plain link back to a start page is then a duplicate.
func headersVary(spec *schema.Spec, name string, parser schema.Parser) bool {
	if parser.Next != nil && len(parser.Next.Headers) > 0 {
		return true
	}
	for _, follow := range spec.Follows() {
		if len(follow.Headers) > 0 && (!follow.Parse.IsSet() || follow.Parse.Value == name) {
			return true
		}
	}
	var sets []map[string]string
	for _, start := range spec.Start {
		if spec.ParserOf(start) != name {
			continue
		}
		set := map[string]string{}
		for _, header := range start.Headers.Names() {
			text, _ := start.Headers.Get(header)
			if (hasRows(spec, start) || len(start.For) > 0) && strings.Contains(text.Value, "${{") {
				return true
			}
			set[strings.ToLower(header)] = text.Value
		}
		sets = append(sets, set)
	}
	return slices.ContainsFunc(sets, func(set map[string]string) bool { return !maps.Equal(set, sets[0]) })
}

// comparedHeaders leaves out Referer, and takes the order and letter case out of the others' names.
func comparedHeaders(headers []piece) (compared []piece) {
	for _, h := range headers {
		if h.name = strings.ToLower(h.name); h.name != "referer" {
			compared = append(compared, h)
		}
	}
	slices.SortStableFunc(compared, func(a, b piece) int { return strings.Compare(a.name, b.name) })
	return compared
}

// identify hashes the parser, method, URL and body of a request that res composed.
// A value from env counts by its variable's name.
func (r *Request) identify(c composed, res *stableResolver) fingerprint {
	mask := r.secrets.Mask()
	b := make([]byte, 0, 192)
	for _, s := range slices.Concat([]string{r.Parser, r.Method(), web.Normalize(c.url), c.body}, c.fills) {
		b = mask.AppendString(b, s)
	}
	return fingerprint(dedup.Of(b, res.inputs))
}

// withHeaders adds some of the request's own headers to its fingerprint.
func (r *Request) withHeaders(id fingerprint, headers []piece, scope *eval.Scope) (fingerprint, error) {
	if len(headers) == 0 {
		return id, nil
	}
	res := newStableResolver(r.secrets)
	values, err := piece{kind: objectPiece, inner: headers}.eval(scope, res)
	return fingerprint(dedup.Of(id[:], r.secrets.Mask().AppendValue(nil, values), res.inputs)), err
}

func (id fingerprint) with(dataKey dedup.Key) dedup.Key {
	if dataKey.IsZero() {
		return dedup.Key(id)
	}
	return dedup.Of(id[:], dataKey[:])
}

// ReadsParent names the `with` values that a parser reads, or passes on to one that does.
// Only those keep requests for it apart. Until this is called, all do.
func (b *Builder) ReadsParent(parser string, names []string) {
	b.parentReads[parser] = slices.Sorted(slices.Values(names))
}

// dataKey hashes the task and `with` values that r takes to its parser. Two requests for one page are
// not duplicates if these differ, since dropping either would lose data.
func (b *Builder) dataKey(r *Request, task, with map[string]any) dedup.Key {
	var row, passed []byte
	if len(task) > 0 && (b.allByTask || b.byTask[r.Parser]) {
		row = b.secrets.Mask().AppendValue(nil, task)
	}
	if len(with) > 0 {
		passed = b.secrets.Mask().AppendValue(nil, with)
	}
	if row == nil && passed == nil {
		return dedup.Key{}
	}
	return dedup.Of(row, passed)
}

// parentValues gives the `with` values of r that are read.
func (b *Builder) parentValues(r *Request) map[string]any {
	names, known := b.parentReads[r.Parser]
	if !known || len(r.Parent) == 0 {
		return r.Parent
	}
	read := make(map[string]any, len(names))
	for _, name := range names {
		// A value that was never set reads as null.
		if v := r.Parent[name]; v != nil {
			read[name] = v
		}
	}
	return read
}

// pageID gives Request.ID. A row of a task table counts by its id alone,
// since its other columns change from run to run.
func (b *Builder) pageID(r *Request, id fingerprint, dataKey dedup.Key) dedup.Key {
	if !b.remembers {
		return dedup.Key{}
	}
	if tasks := b.spec.Tasks; tasks != nil && r.Task[tasks.ID] != nil {
		dataKey = b.dataKey(r, map[string]any{tasks.ID: value.Text(r.Task[tasks.ID])}, b.parentValues(r))
	}
	return id.with(dataKey)
}
