package mend

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"crawlrun/extract"
	"crawlrun/internal/eval"
	"crawlrun/internal/induce"
	"crawlrun/schema"
)

// A reader tells what a field would give for each place of a row, if its selector led there.
type reader struct {
	field    *field
	src      schema.Field
	compiled extract.LoneField
	// ending is a part of the old selector that a new one must have too, such as ::markdown.
	ending string
	// fromPlace is the field with "." for its selector. It is set if the field changes what it has selected.
	fromPlace *extract.LoneField
	byText    map[string]any
	indexes   map[scopeKey]map[string][]induce.Place
}

type scopeKey struct {
	*page
	top *html.Node
}

var ending = regexp.MustCompile(`::(markdown|html)$`)

// newReader is for a field, or for one of its choices that has been made a whole field.
func (g *group) newReader(f *field, src schema.Field) *reader {
	r := &reader{field: f, src: src, byText: map[string]any{}, indexes: map[scopeKey]map[string][]induce.Place{}}
	r.compiled, _ = g.compile(src) // the field is readable
	if len(src.Select) > 0 {
		r.ending = ending.FindString(src.Select[len(src.Select)-1].Value)
	}
	if r.ending != "" || len(src.Remove) > 0 {
		src.Select, src.All, src.Else, src.Default = chainOf([]string{":scope" + r.ending}), false, nil, nil
		if compiled, ok := g.compile(src); ok {
			r.fromPlace = &compiled
		}
	}
	return r
}

// scopeIn is where the field's selector starts: the row, or in a `with`, the link if the selector begins there.
func (r *reader) scopeIn(in *row) (scope induce.Scope, prefix []string) {
	if in.at.Link != nil && len(r.src.Select) > 1 && r.src.Select[0].Value == "." {
		return in.page.Row(*in.at.Link), []string{"."}
	}
	return in.scope(), nil
}

// index lists the places of a row by the value that each would give.
func (r *reader) index(in *row) map[string][]induce.Place {
	scope, _ := r.scopeIn(in)
	key := scopeKey{in.page, scope.Node.HTML()}
	index := r.indexes[key]
	if index != nil {
		return index
	}
	index = map[string][]induce.Place{}
	for _, p := range scope.Places() {
		if v := r.valueAt(in, p); !isNone(v) {
			k := keyOf(v)
			index[k] = append(index[k], p)
		}
	}
	// JSON rows have no element to be known by, and an expression may read values that are yet to be mended.
	if key.top != nil && !slices.ContainsFunc(r.compiled.Reads(), func(read eval.Read) bool { return read.Name&(eval.NameItem|eval.NamePage) != 0 }) {
		r.indexes[key] = index
	}
	return index
}

// The most text that is tried as one number or date, and that a regex is run over across elements.
const (
	longestValue    = 200
	longestSearched = 4000
)

// valueAt gives nil for a place that the field cannot read.
func (r *reader) valueAt(in *row, p induce.Place) any {
	src := r.src
	isPlain := !src.Regex.IsSet() && !src.Expr.IsSet()
	switch {
	case r.fromPlace != nil:
		if p.Element == nil || p.Node.IsJSON() {
			return nil
		}
		at := in.at
		at.Row, at.Link = p.Node, nil
		v, _ := in.page.ReadAt(*r.fromPlace, at)
		return v
	case src.Type == schema.URL:
		if p.Element != nil && p.Element.FirstChild != nil && p.Element.Data != "a" && !p.Node.IsXML() && !strings.ContainsAny(p.Text, "/?") {
			// It would only repeat a link inside it.
			return nil
		}
	case p.Node.IsJSON(), src.Expr.IsSet():
	case src.Regex.IsSet() && len(p.Text) > longestSearched && p.Node.HTML() == p.Element && p.Element.FirstChild != p.Element.LastChild:
		// Its parts are searched one by one.
		return nil
	case isPlain && (src.Type == "" || src.Type == schema.String):
		return p.Text
	case isPlain && src.Type != schema.JSON && src.Type != schema.Bool && (len(p.Text) > longestValue || !strings.ContainsFunc(p.Text, unicode.IsDigit)):
		return nil
	default:
		v, known := r.byText[p.Text]
		if !known {
			v, _ = in.page.ReadMatch(r.compiled, in.at, p.Node)
			r.byText[p.Text] = v
		}
		return v
	}
	v, _ := in.page.ReadMatch(r.compiled, in.at, p.Node)
	return v
}
