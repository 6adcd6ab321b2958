package request

import (
	"encoding/binary"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// version is the first byte of a payload. Version 2 only added sections and kinds of piece, so one reader takes both.
const version = 2

// A payload holds only the sections that its request has, as these bits say.
const (
	hasTask = 1 << iota
	hasParent
	// hasEarlyJar is where version 1 had the cookies. They now come last, as hasJar, so that a page's links can share them.
	hasEarlyJar
	hasChain
	chainNoDedup
	hasDetail
	hasRender
	noDedup
	currentKeys
	hasMoved
	hasEarlier
	hasReferer
	hasJar
	hasStyle
	hasEchoes
	turnsPage
	hasVersion
	hasEntries
)

type writer struct {
	b    []byte
	mask value.Mask
}

func (w *writer) ints(numbers ...int) {
	for _, n := range numbers {
		w.b = binary.AppendVarint(w.b, int64(n))
	}
}

func (w *writer) texts(texts ...string) {
	for _, s := range texts {
		w.b = w.mask.AppendString(w.b, s)
	}
}

// name writes text of the spec itself. It is not masked, so it reads back the same whatever env holds.
func (w *writer) name(s string) { w.b = (value.Mask)(nil).AppendString(w.b, s) }

func (w *writer) count(n int) { w.b = binary.AppendUvarint(w.b, uint64(n)) }
func (w *writer) value(v any) { w.b = w.mask.AppendStored(w.b, v) }

func bit(set bool, value int) int {
	if set {
		return value
	}
	return 0
}

func (r *Request) sections() int {
	detail := r.method != "" || r.Encoding != "" || r.timeout != 0 || r.address != r.target ||
		r.bodyKind != noBody || len(r.urlParts)+len(r.query)+len(r.headers) > 0
	return bit(r.Task != nil, hasTask) | bit(r.Parent != nil, hasParent) | bit(len(r.Jar) > 0, hasJar) |
		bit(r.chain != chain{} || !r.Previous.IsZero(), hasChain) | bit(r.chain.noDedup, chainNoDedup) |
		bit(detail, hasDetail) | bit(r.render != nil, hasRender) | bit(r.noDedup, noDedup) |
		bit(r.MovedTo != "", hasMoved) | bit(r.Earlier != "", hasEarlier) | bit(r.referer != "", hasReferer) | bit(!r.formerKeys, currentKeys) |
		bit(r.style != formStyle{}, hasStyle) | bit(len(r.echoes) > 0, hasEchoes) | bit(r.turnsPage, turnsPage) |
		bit(!r.Version.IsZero(), hasVersion) | bit(r.Entries != "", hasEntries)
}

// encode gives a payload up to its cookies.
func (b *Builder) encode(r *Request) []byte {
	w := writer{b: make([]byte, 1, 64+len(r.target)+len(r.Start)), mask: b.secrets.StoredMask()}
	w.b[0] = version
	has := r.sections()
	w.ints(has, r.Priority, r.Depth, r.PageNo)
	w.name(r.Parser)
	w.texts(r.Start, r.target)
	if has&hasTask != 0 {
		w.value(r.Task)
	}
	if has&hasParent != 0 {
		w.value(r.Parent)
	}
	if has&hasChain != 0 {
		for _, key := range [...]dedup.Key{r.Previous, dedup.Key(r.chain.first), r.chain.firstKey, r.chain.dataKey} {
			w.b = append(w.b, key[:]...)
		}
	}
	if has&hasDetail != 0 {
		w.texts(r.method, r.Encoding, r.address)
		w.ints(int(r.timeout), int(r.bodyKind))
		for _, pieces := range [...][]piece{r.urlParts, r.query, r.headers, r.body} {
			w.pieces(pieces)
		}
	}
	if has&hasRender != 0 {
		w.render(r.render)
	}
	if has&hasMoved != 0 {
		w.texts(r.MovedTo)
	}
	if has&hasEarlier != 0 {
		w.ints(r.Repeats)
		w.count(len(r.Earlier))
		w.b = append(w.b, r.Earlier...)
	}
	if has&hasReferer != 0 {
		w.texts(r.referer)
	}
	if has&hasStyle != 0 {
		w.texts(r.style.kind, r.style.charset)
	}
	if has&hasEchoes != 0 {
		w.count(len(r.echoes))
		w.texts(r.echoes...)
	}
	if has&hasVersion != 0 {
		w.b = append(w.b, r.Version[:]...)
	}
	if has&hasEntries != 0 {
		w.count(len(r.Entries))
		w.b = append(w.b, r.Entries...)
	}
	return w.b
}

// encodeJar gives the rest of a payload: the cookies' flags and expiry, and then their texts through the mask.
func (b *Builder) encodeJar(jar web.Jar) []byte {
	if len(jar) == 0 {
		return nil
	}
	bare := make(web.Jar, len(jar))
	for i, c := range jar {
		bare[i] = web.Cookie{HostOnly: c.HostOnly, Secure: c.Secure, Expires: c.Expires}
	}
	w := writer{b: bare.Append(nil), mask: b.secrets.StoredMask()}
	for _, c := range jar {
		w.texts(c.Name, c.Value, c.Domain, c.Path)
	}
	return w.b
}

func (w *writer) pieces(pieces []piece) {
	w.count(len(pieces))
	for _, p := range pieces {
		w.ints(int(p.kind)<<1 | bit(p.raw, 1))
		w.texts(p.name)
		switch p.kind {
		case fixedPiece:
			w.value(p.value)
		case latePiece:
			w.name(p.split.Rest().Source())
			w.value(p.captured)
		default:
			w.pieces(p.inner)
		}
	}
}

func (w *writer) render(r *render) {
	w.texts(r.WaitFor)
	w.pieces(r.with)
	for _, s := range r.Steps {
		w.texts(s.Click, s.Fill)
		w.ints(s.Times, s.Scroll)
	}
}
