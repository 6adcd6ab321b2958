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
)

// piece is a value of a waiting request: one that is known, one that is late,
// or a text, list or object made of others.
type piece struct {
	kind pieceKind
	// name is the key that the piece stands under. A form that is one late
	// expression has none.
	name string
	// raw says that the piece goes into a URL with no encoding.
	raw   bool
	value any
	inner []piece

	split    *eval.Split
	captured []any
	// expr is where the value came from. It is not stored.
	expr *eval.Expr
}

// resolver gives late pieces their values. A piece that decides the URL's
// origin is located, and needs its real one.
type resolver interface {
	resolve(p piece, scope *eval.Scope, located bool) (any, error)
}

// attempt gives the values that are sent.
type attempt struct{}

func (attempt) resolve(p piece, scope *eval.Scope, _ bool) (any, error) {
	return p.split.Finish(scope, p.captured)
}

// unknown stands for a late value. It needs no escape in a URL.
const unknown = "~"

// sketch gives values that are the same at every attempt, and notes what the
// unknown ones were made from.
type sketch struct {
	secrets *secret.Set
	inputs  []byte
}

func newSketch(g *secret.Set) *sketch { return &sketch{secrets: g} }

func (s *sketch) resolve(p piece, scope *eval.Scope, located bool) (any, error) {
	if located {
		return p.split.Finish(scope, p.captured)
	}
	// A variable's own value is used where the mask will take it out again, so
	// that a link which echoes it is known for the same request.
	if p.split.IsEnv {
		v, _ := p.split.Finish(scope, nil)
		if text := value.Text(v); isASCII(text) && s.secrets.Redact(text) != text {
			return text, nil
		}
	}
	s.inputs = value.AppendValue(s.inputs, p.split.Rest().Source())
	s.inputs = s.secrets.Mask().AppendValue(s.inputs, p.captured)
	return unknown, nil
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) }

// eval gives the piece's value.
func (p piece) eval(scope *eval.Scope, how resolver) (_ any, err error) {
	switch p.kind {
	case latePiece:
		return how.resolve(p, scope, false)
	case textPiece:
		var out strings.Builder
		for _, part := range p.inner {
			text, err := part.text(scope, how)
			if err != nil {
				return nil, err
			}
			out.WriteString(text)
		}
		return out.String(), nil
	case listPiece:
		list := make([]any, len(p.inner))
		for i, element := range p.inner {
			if list[i], err = element.eval(scope, how); err != nil {
				return nil, err
			}
		}
		return list, nil
	case objectPiece:
		fields := make(value.Object, len(p.inner))
		for i, member := range p.inner {
			fields[i].Name = member.name
			if fields[i].Value, err = member.eval(scope, how); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return p.value, nil
}

// text is eval where null would silently make another request than was meant.
func (p piece) text(scope *eval.Scope, how resolver) (string, error) {
	v, err := p.eval(scope, how)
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
