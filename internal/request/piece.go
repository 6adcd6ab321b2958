package request

import (
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

// pieceKind is stored, so the numbers never change.
type pieceKind int

const (
	fixedPiece pieceKind = iota
	latePiece
	textPiece
	listPiece
	objectPiece
	// The rest are texts that are escaped for their place.
	jsonStringPiece
	xmlPiece
	cdataPiece
	cookiePiece
)

// piece is one value in a queued request, such as a part of its URL or a form entry. It is fixed, or
// late, or a text, list or object made of other pieces.
type piece struct {
	kind pieceKind
	// name is the key that the piece stands under. A form that is one late
	// expression has none.
	name string
	// raw says that the piece goes into a URL with no encoding or, in a page's form, that it is a file input.
	raw   bool
	value any
	inner []piece

	split    *eval.Split
	captured []any
	// expr is where the value came from. It is not stored.
	expr *eval.Expr
}

// resolver gives late pieces their values. If decidesOrigin is set, it must give the real value.
type resolver interface {
	resolve(p piece, scope *eval.Scope, decidesOrigin bool) (any, error)
}

// sendResolver gives the real values, for a request that is about to be sent.
type sendResolver struct{}

func (sendResolver) resolve(p piece, scope *eval.Scope, _ bool) (any, error) {
	return p.split.Finish(scope, p.captured)
}

// lateMarker is shown in place of a late value. It needs no escape in a URL.
const lateMarker = "~"

// stableResolver gives values that are the same at every attempt, for dedup keys, cache keys and
// display. For each lateMarker that it gives, it adds the expression and its captured values to
// inputs.
type stableResolver struct {
	secrets *secret.Set
	inputs  []byte
}

func newStableResolver(g *secret.Set) *stableResolver { return &stableResolver{secrets: g} }

func (s *stableResolver) resolve(p piece, scope *eval.Scope, decidesOrigin bool) (any, error) {
	if decidesOrigin {
		return p.split.Finish(scope, p.captured)
	}
	// A bare env variable keeps its value if the mask will hide that later. A link that repeats the value
	// then has the same fingerprint as the request that the spec wrote.
	if p.split.IsEnv {
		v, _ := p.split.Finish(scope, nil)
		if text := value.Text(v); isASCII(text) && s.secrets.Redact(text) != text {
			return text, nil
		}
	}
	s.inputs = value.AppendValue(s.inputs, p.split.Rest().Source())
	s.inputs = s.secrets.Mask().AppendValue(s.inputs, p.captured)
	return lateMarker, nil
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) }

// eval gives the piece's value.
func (p piece) eval(scope *eval.Scope, res resolver) (_ any, err error) {
	switch p.kind {
	case latePiece:
		return res.resolve(p, scope, false)
	case textPiece, jsonStringPiece, xmlPiece, cdataPiece, cookiePiece:
		var out strings.Builder
		for _, part := range p.inner {
			text, err := part.text(scope, res)
			if err != nil {
				return nil, err
			}
			out.WriteString(text)
		}
		return p.kind.escape(out.String()), nil
	case listPiece:
		list := make([]any, len(p.inner))
		for i, element := range p.inner {
			if list[i], err = element.eval(scope, res); err != nil {
				return nil, err
			}
		}
		return list, nil
	case objectPiece:
		fields := make(value.Object, len(p.inner))
		for i, member := range p.inner {
			fields[i].Name = member.name
			if fields[i].Value, err = member.eval(scope, res); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return p.value, nil
}

// text is eval as a string. Null is an error, since sending "" would silently make a different request.
func (p piece) text(scope *eval.Scope, res resolver) (string, error) {
	v, err := p.eval(scope, res)
	if err == nil && v == nil {
		err = p.null()
	}
	return value.Text(v), err
}

func (p piece) null() error {
	return p.errorf("the value is null, which a request cannot hold; give a default with ??, or skip the request with `when` or `while`")
}

// errorf names the placeholder that the piece came from, or else its key.
func (p piece) errorf(format string, args ...any) error {
	if p.expr != nil {
		return p.expr.Errorf(format, args...)
	}
	return fmt.Errorf("in %q: %w", p.name, fmt.Errorf(format, args...))
}

// uses is what the late values among some pieces read.
func uses(pieces ...piece) (all eval.Name) {
	for _, p := range pieces {
		if all |= uses(p.inner...); p.kind == latePiece {
			all |= p.split.Rest().Uses()
		}
	}
	return all
}

// readsForm reports whether a late value needs the form to be worked out first.
func readsForm(p piece) bool {
	if p.kind != latePiece {
		return slices.ContainsFunc(p.inner, readsForm)
	}
	return slices.ContainsFunc(p.split.Rest().Reads(), func(r eval.Read) bool {
		return r.Name == eval.NameRequest && r.Member == "form"
	})
}
