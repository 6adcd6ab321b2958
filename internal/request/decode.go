package request

import (
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// maxPieceDepth is far beyond what a spec can nest.
const maxPieceDepth = 2 * value.MaxDepth

var errDamaged = errors.New("it is damaged")

type reader struct {
	value.Reader
	builder *Builder
}

// Decode reads a payload, putting back this process's values from env.
func (b *Builder) Decode(payload []byte) (*Request, error) {
	if len(payload) == 0 || payload[0] < 1 || payload[0] > version {
		return nil, errors.New("the stored request has a format that this version of crawlrun does not know; use the version that queued it, or --fresh")
	}
	in := reader{value.Reader{Rest: payload[1:], Reveal: b.secrets.Reveal}, b}
	r := in.request()
	if len(in.Rest) > 0 || r.bodyKind < noBody || r.bodyKind > textBody || r.bodyKind > formBody && len(r.body) != 1 {
		in.Fail(errDamaged)
	}
	if in.Err != nil {
		return nil, fmt.Errorf("cannot read the stored request: %w", in.Err)
	}
	return r, nil
}

func (in *reader) request() *Request {
	has := in.Int()
	r := &Request{
		Priority: in.Int(), Depth: in.Int(), PageNo: in.Int(),
		Parser: in.Text(), Start: in.Text(), target: in.Text(), secrets: in.builder.secrets,
	}
	r.address, r.noDedup, r.formerKeys = r.target, has&noDedup != 0, has&currentKeys == 0
	r.turnsPage = has&turnsPage != 0
	if has&hasTask != 0 {
		r.Task, _ = in.Value().(map[string]any)
	}
	if has&hasParent != 0 {
		r.Parent, _ = in.Value().(map[string]any)
	}
	if has&hasEarlyJar != 0 {
		r.Jar = in.jar()
	}
	if has&hasChain != 0 {
		r.Previous, r.chain = in.key(), chain{fingerprint(in.key()), in.key(), in.key(), has&chainNoDedup != 0}
	}
	if has&hasDetail != 0 {
		r.method, r.Encoding, r.address = in.Text(), in.Text(), in.Text()
		r.timeout, r.bodyKind = time.Duration(in.Int()), bodyKind(in.Int())
		r.urlParts, r.query, r.headers, r.body = in.pieces(0), in.pieces(0), in.pieces(0), in.pieces(0)
	}
	if has&hasRender != 0 {
		r.render = in.render()
	}
	if has&hasMoved != 0 {
		r.MovedTo = in.Text()
	}
	if has&hasEarlier != 0 {
		r.Repeats, r.Earlier = in.Int(), in.Take(in.Count())
	}
	if has&hasReferer != 0 {
		r.referer = in.Text()
	}
	if has&hasStyle != 0 {
		r.style = formStyle{in.Text(), in.Text()}
	}
	if has&hasEchoes != 0 {
		for n := in.Count(); n > 0 && in.Err == nil; n-- {
			r.echoes = append(r.echoes, in.Text())
		}
	}
	if has&hasVersion != 0 {
		copy(r.Version[:], in.Take(len(r.Version)))
	}
	if has&hasEntries != 0 {
		r.Entries = in.Take(in.Count())
	}
	if has&hasJar != 0 {
		r.Jar = in.jar()
	}
	return r
}

func (in *reader) key() (key dedup.Key) {
	copy(key[:], in.Take(len(key)))
	return key
}

func (in *reader) jar() web.Jar {
	jar, rest, err := web.ReadJar(in.Rest)
	if in.Rest = rest; err != nil {
		in.Fail(err)
	}
	for i := range jar {
		c := &jar[i]
		c.Name, c.Value, c.Domain, c.Path = in.Text(), in.Text(), in.Text(), in.Text()
	}
	return jar
}

func (in *reader) pieces(depth int) (pieces []piece) {
	for n := in.Count(); n > 0 && in.Err == nil; n-- {
		head := in.Int()
		p := piece{kind: pieceKind(head >> 1), raw: head&1 != 0, name: in.Text()}
		switch {
		case p.kind < fixedPiece || p.kind > cookiePiece || depth > maxPieceDepth:
			in.Fail(errDamaged)
		case p.kind == fixedPiece:
			p.value = in.Value()
		case p.kind == latePiece:
			in.late(&p)
		default:
			p.inner = in.pieces(depth + 1)
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func (in *reader) late(p *piece) {
	source := in.Text()
	if p.captured, _ = in.Value().([]any); in.Err != nil {
		return
	}
	split, known := in.builder.exprCache.Load(source)
	if !known {
		var err error
		if split, err = eval.ReviveSplit(source, in.builder.spec.Globals); err != nil {
			in.Fail(err)
			return
		}
		in.builder.exprCache.Store(source, split)
	}
	p.split = split.(*eval.Split)
	p.expr = p.split.Rest()
}

func (in *reader) render() *render {
	r := &render{Render: web.Render{WaitFor: in.Text()}, with: in.pieces(0)}
	for range r.with {
		r.Steps = append(r.Steps, web.RenderStep{Click: in.Text(), Fill: in.Text(), Times: in.Int(), Scroll: in.Int()})
	}
	return r
}
