package selector

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/html5"
	"crawlrun/internal/value"
	"crawlrun/internal/xmlscan"
)

// ErrTooDeep is wrapped by the error for XML that is nested too deeply. HTML is flattened instead.
var ErrTooDeep = xmlscan.ErrTooDeep

// ErrEntities is the error for XML whose own entities expand too far.
var ErrEntities = xmlscan.ErrEntities

// ErrTooManyNodes is wrapped by the error for a page whose HTML makes too large a tree.
var ErrTooManyNodes = html5.ErrTooManyNodes

// Document is one page, with all that has been parsed from it.
type Document struct {
	// Origin is nil for a page that came from no response.
	Origin Origin
	// MediaType is the Content-Type without its parameters, if that is known.
	MediaType string
	// Rendered says that the page is a tree that the browser has written out.
	Rendered bool

	decode func() ([]byte, error)
	page   source
	// embedded holds the JSON and markup that were found inside the page, by their text.
	embedded map[string]*source
	base     lazy[[]string]
	// derived and structured hold what costly selectors have worked out.
	derived    map[derivation]*lazy[[]Node]
	structured map[derivation]*lazy[*structuredData]
	// arena holds every tree, the embedded ones too.
	arena html5.Arena
}

// source is a text, and its parsed forms, each made when first asked for.
type source struct {
	data   lazy[[]byte]
	text   lazy[string]
	markup lazy[*tree]
	json   lazy[value.JSON]
	// brokenJSON says that the text is a block of JSON that a selector could not read.
	brokenJSON bool
}

type lazy[T any] struct {
	value T
	err   error
	done  bool
}

func (l *lazy[T]) get(compute func() (T, error)) (T, error) {
	if !l.done {
		l.value, l.err = compute()
		l.done = true
	}
	return l.value, l.err
}

// NewDocument makes a page whose UTF-8 text decode gives. An error from decode
// comes back from every selector, unwrapped.
func NewDocument(decode func() ([]byte, error)) *Document { return &Document{decode: decode} }

// Close gives the page's trees and JSON back for reuse. No Node of it may be used
// afterwards, but the values that were read from them stay good.
func (d *Document) Close() {
	d.arena.Close()
	d.page.json.value.Close()
	for _, s := range d.embedded {
		s.json.value.Close()
	}
}

// Root is the whole page, for selectors to start from.
func (d *Document) Root() Node { return Node{doc: d, kind: wholePage} }

// Source is the text of the page.
func (d *Document) Source() (string, error) {
	return d.page.text.get(func() (string, error) {
		data, err := d.page.data.get(d.decode)
		return string(data), err
	})
}

func (d *Document) embed(text string) *source {
	s := d.embedded[text]
	if s == nil {
		s = &source{data: lazy[[]byte]{value: []byte(text), done: true}}
		put(&d.embedded, text, s)
	}
	return s
}

func (d *Document) markupOf(s *source) (*tree, error) {
	return s.markup.get(func() (*tree, error) {
		data, err := s.data.get(d.decode)
		if err != nil {
			return nil, err
		}
		if s != &d.page {
			return parseMarkup(&d.arena, data, "")
		}
		if d.Rendered {
			return parseHTML(d.arena.ParseBuilt, data)
		}
		return parseMarkup(&d.arena, data, d.MediaType)
	})
}

// Bases lists the base URLs that apply to a link found at n: the
// page's base element, or each xml:base from the outermost in.
func (d *Document) Bases(n Node) []string {
	if n.tree == nil || !n.tree.xml {
		bases, _ := d.base.get(func() ([]string, error) { return d.htmlBase(), nil })
		return bases
	}
	var bases []string
	for e := n.node; e != nil; e = e.Parent {
		if htmlquery.ExistsAttr(e, "xml:base") {
			bases = append(bases, htmlquery.SelectAttr(e, "xml:base"))
		}
	}
	slices.Reverse(bases)
	return bases
}

var baseTag = regexp.MustCompile(`<(?i:base)\s`)

func (d *Document) htmlBase() []string {
	data, _ := d.page.data.get(d.decode)
	if !d.page.markup.done && (!bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) || !baseTag.Match(data)) {
		return nil
	}
	t, _ := d.markupOf(&d.page)
	if t == nil {
		return nil
	}
	for n := t.root; n != nil; n = nextUnder(n, t.root) {
		if n.DataAtom == atom.Base && htmlquery.ExistsAttr(n, "href") {
			return []string{strings.Clone(htmlquery.SelectAttr(n, "href"))}
		}
	}
	return nil
}
