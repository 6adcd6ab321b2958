package selector

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/value"
)

// ErrNotJSON is wrapped by the error for text that JSONPath cannot read.
var ErrNotJSON = errors.New("not JSON")

// lostBlock is the error for a block of JSON that cannot be read and may hold a
// match. Unlike any other text that is not JSON, it cannot be passed over.
type lostBlock struct{ error }

func (e lostBlock) Unwrap() error { return e.error }

// root is the JSON that a node holds, which may be written inside a JSON string. Blank text holds none.
func (p *jsonPath) root(from Node) (root value.JSON, ok bool, err error) {
	src := &from.doc.page
	switch {
	case from.kind == inJSON && (!from.json.IsString() || len(p.segments) == 0):
		return from.json, true, nil
	case from.kind != wholePage:
		text, _ := from.Source()
		if from.kind == inJSON && !strings.ContainsAny(text, "{[") {
			return from.json, true, nil
		}
		src = from.doc.embed(text)
	}
	data, err := src.data.get(from.doc.decode)
	if err != nil {
		return root, false, err
	}
	root, err = src.json.get(func() (value.JSON, error) { return value.ReadJSON(data) })
	if err == nil || errors.Is(err, value.ErrNoJSON) {
		return root, err == nil, nil
	}
	data = bytes.TrimSpace(data)
	src.brokenJSON = from.holdsJSONBlock(data)
	switch {
	case src.brokenJSON && p.mayMatchIn(data):
		return root, false, lostBlock{fmt.Errorf("a block that may hold a match is %w: %w", ErrNotJSON, err)}
	case from.kind == inJSON:
		return from.json, true, nil
	case bytes.HasPrefix(data, []byte("<")):
		return root, false, fmt.Errorf("the text is HTML or XML, %w", ErrNotJSON)
	}
	return root, false, fmt.Errorf("the text is %w: %w", ErrNotJSON, err)
}

// holdsJSONBlock reports whether the text of a part of the page is meant as JSON, and is not code or prose.
func (n Node) holdsJSONBlock(text []byte) bool {
	if n.kind == wholePage {
		return false
	}
	if n.kind == inTree {
		script := n.node
		if n.isText() {
			script = script.Parent
		}
		if script.DataAtom == atom.Script && strings.Contains(strings.ToLower(htmlquery.SelectAttr(script, "type")), "json") {
			return true
		}
	}
	rest := bytes.TrimLeft(text, "{[ \t\r\n")
	return len(rest) < len(text) && bytes.HasPrefix(rest, []byte(`"`))
}

// mayMatchIn reports whether text that cannot be read has every name that the path steps through.
func (p *jsonPath) mayMatchIn(text []byte) bool {
	return !slices.ContainsFunc(p.segments, func(s jsonSegment) bool {
		name, isName := s.name()
		return isName && !bytes.Contains(text, []byte(name))
	})
}

// BrokenJSONBlocks counts the blocks of JSON in the page that a selector came to and could not read.
func (d *Document) BrokenJSONBlocks() (count int) {
	for _, s := range d.embedded {
		if s.brokenJSON {
			count++
		}
	}
	return count
}
