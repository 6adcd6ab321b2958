// Package jsliteral finds the literal that JavaScript assigns to a name, and gives it as JSON.
//
// Nothing is run. Code is split into tokens, so a name in a string or comment is never
// taken for an assignment, but it is not parsed, so a mistake elsewhere in it does no harm.
// Inside a literal, whatever would have to be computed is null. Time is linear in the code.
package jsliteral

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2/js"

	"crawlrun/internal/value"
)

// Name is a variable, or the parts of a path such as app.state.
type Name []string

var dottedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_$][\pL\pN_$-]*(?:\.[\pL\pN_$-]+)*$`) })

// ParseName reads a name. A leading "window." changes nothing.
func ParseName(text string) (Name, bool) {
	text = strings.TrimSpace(text)
	name := Name(strings.Split(text, "."))
	if len(name) > 1 && isGlobalObject(name[0]) {
		name = name[1:]
	}
	return name, dottedName().MatchString(text)
}

func isGlobalObject(word string) bool {
	return word == "window" || word == "self" || word == "globalThis"
}

// rank is how surely a place in the code is what a name means. Only the highest that has a literal counts.
type rank int

const (
	noPlace rank = iota
	// member is `name: …` in an object.
	member
	// property is `other.name = …`.
	property
	// variable is `name = …`.
	variable
)

// Find gives the literals in the order of the code. Empty ones, which only
// declare the name, are left out if there is another.
func (n Name) Find(scripts []string) ([]value.JSON, error) {
	var found [variable + 1][]value.JSON
	var failed [variable + 1]error
	for _, code := range scripts {
		if !strings.Contains(code, n[len(n)-1]) {
			continue
		}
		s := lex(code)
		// done keeps a literal from being read again for each match inside it.
		var done [variable + 1]int
		for i := range s.tokens {
			r, at := n.placeAt(s, i)
			if r == noPlace || i < done[r] {
				continue
			}
			literal, end, err := s.literalAt(at)
			if err != nil {
				failed[r], done[r] = err, len(s.tokens)
			} else if end > 0 {
				found[r], done[r] = append(found[r], literal), end
			}
		}
	}
	for r := variable; r > noPlace; r-- {
		if failed[r] != nil {
			return nil, failed[r]
		}
		if filled := slices.DeleteFunc(slices.Clone(found[r]), isEmpty); len(filled) > 0 {
			return filled, nil
		}
		if len(found[r]) > 0 {
			return found[r], nil
		}
	}
	return nil, nil
}

func isEmpty(j value.JSON) bool {
	for range j.Members() {
		return false
	}
	return j.IsList() || j.IsObject() || j.IsNull() || j.IsString() && j.Value() == ""
}

// placeAt says how token i ends the name, if it does, and where the value begins.
func (n Name) placeAt(s *script, i int) (r rank, at int) {
	switch s.kind(i + 1) {
	case js.ColonToken:
		if before := s.kind(i - 1); len(n) == 1 && s.word(i) == n[0] && (before == js.OpenBraceToken || before == js.CommaToken) {
			return member, i + 2
		}
		return noPlace, 0
	case js.EqToken, js.OrEqToken, js.NullishEqToken:
		at = i + 2
	default:
		return noPlace, 0
	}
	owned := true
	for _, part := range slices.Backward(n) {
		switch {
		case !owned:
			return noPlace, 0
		case s.are(i-2, "[") && s.are(i, "]") && s.kind(i-1) == js.StringToken && s.word(i-1) == part:
			i -= 3
		case s.text(i) == part:
			owned = s.kind(i-1) == js.DotToken
			i -= 2
		default:
			return noPlace, 0
		}
	}
	if owned && !isGlobalObject(s.text(i)) {
		return property, at
	}
	return variable, at
}

var errCutOff = errors.New("a bracket is never closed")

// literalAt reads the value that begins at token i, and gives the index after it, or 0 if it is no literal.
func (s *script) literalAt(i int) (_ value.JSON, end int, err error) {
	i = s.skipAliases(i)
	if kind := s.kind(i); (kind == js.OpenBraceToken || kind == js.OpenBracketToken) && s.tokens[i].after == 0 {
		return value.JSON{}, 0, errCutOff
	}
	if end = s.literalEnd(i); end == 0 || !s.endsExpression(end) {
		return value.JSON{}, 0, nil
	}
	w := writer{script: s}
	if w.literal(i, 0); w.err != nil {
		return value.JSON{}, 0, w.err
	}
	literal, err := value.ReadJSON(w.out)
	return literal, end, err
}

// skipAliases passes over the "b =" of "a = b = {}", and the "a ||" of "a = a || {}".
func (s *script) skipAliases(start int) int {
	const longest = 32
	name := s.text(start - 2)
	for i, limit := start, start+longest; i < limit && js.IsIdentifierName(s.kind(i)); i += 2 {
		switch kind := s.kind(i + 1); {
		case kind == js.DotToken:
		case kind == js.EqToken, (kind == js.OrToken || kind == js.NullishToken) && s.text(i) == name:
			start = i + 2
		default:
			return start
		}
	}
	return start
}
