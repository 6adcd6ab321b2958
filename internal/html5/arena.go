// Package html5 parses HTML as the WHATWG standard says, into html.Node trees.
// Names follow the standard's chapter "Parsing HTML documents".
//
// A tree is borrowed. Its nodes belong to an Arena and are reused once that is
// closed, and its strings are parts of the input. Whatever outlives the Arena
// must be cloned. Trees are for reading: the copies of a formatting element
// share one list of attributes.
//
// Time and memory are linear in the input, whatever it holds. Markup is never
// an error; only a tree with too many nodes is.
//
// The tree departs from the standard's in these ways:
//   - A noscript element ends where it does in a browser that runs scripts, but
//     its content is parsed as markup. Turning scripting off would give that
//     content too, but a tracking image in the head would end the head early.
//   - Elements nested past MaxDepth become siblings. While that many are open,
//     misnested formatting is left as it stands, and only the last MaxDepth
//     formatting elements are remembered for reopening.
//   - A template's content is its children, since html.Node has no other place.
//   - Nothing is done that the DOM would do: no shadow root is attached, and no
//     option is copied into selectedcontent.
package html5

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/net/html"
)

const (
	// MaxDepth is how many elements may enclose an element.
	MaxDepth = 512
	// MaxNodes is how many nodes and attributes an Arena holds at most.
	MaxNodes = 5_000_000
	// spareNodes is how many an Arena allows beyond one for each byte parsed.
	// Only unclosed formatting elements, reopened in every block, come near that.
	spareNodes = 100_000
)

// ErrTooManyNodes is wrapped by the error for HTML that makes more nodes and
// attributes than MaxNodes, or far more than it has bytes.
var ErrTooManyNodes = errors.New("too many nodes")

var parsers = sync.Pool{New: func() any { return newParser() }}

// Arena owns the trees parsed from one page. The zero value is ready to use, by
// one goroutine at a time. One that is never closed is left to the collector.
type Arena struct {
	parser *parser
	// parsed counts bytes, and used counts nodes and attributes.
	parsed, used int
	// copies are the inputs that Close overwrites, when poisoning.
	copies [][]byte
}

// Parse reads a whole document in UTF-8. The data must not change until Close.
func (a *Arena) Parse(data []byte) (*html.Node, error) { return a.parse(data, nil, (*parser).run) }

// ParseBuilt reads the outerHTML of a document, and gives the very tree that the browser had.
func (a *Arena) ParseBuilt(data []byte) (*html.Node, error) {
	return a.parse(data, nil, (*parser).runBuilt)
}

// ParseFragment is Parse for the content of a template, which may be anything,
// even a table's rows. It adds no html, head or body element.
func (a *Arena) ParseFragment(data []byte) (*html.Node, error) {
	return a.parse(data, tagTemplate, (*parser).run)
}

// NewNode gives an empty node, for a tree that is not HTML. It does not count towards MaxNodes.
func (a *Arena) NewNode() *html.Node {
	a.open()
	return a.parser.nodes.next()
}

// FormOf gives the form whose start and end tags an input, select or textarea was written between, or nil.
// In a table, or with tags misnested, that form is not among the control's ancestors.
func (a *Arena) FormOf(control *html.Node) *html.Node {
	if a.parser == nil {
		return nil
	}
	return a.parser.formOwners[control]
}

func (a *Arena) open() {
	if a.parser == nil {
		a.parser = parsers.Get().(*parser)
	}
}

func (a *Arena) parse(data []byte, context *tag, run func(*parser)) (*html.Node, error) {
	a.open()
	if poisoning() {
		data = append([]byte(nil), data...)
		a.copies = append(a.copies, data)
	}
	a.parsed += len(data)
	limit := min(a.parsed+spareNodes, MaxNodes)

	p := a.parser
	p.nodesLeft = limit - a.used
	root := p.newNode(html.DocumentNode, "")
	p.parse(root, unsafe.String(unsafe.SliceData(data), len(data)), context, context == nil, run)
	p.parseNoscripts()
	a.used = limit - p.nodesLeft

	switch {
	case p.nodesLeft >= 0:
		return root, nil
	case limit == MaxNodes:
		return nil, fmt.Errorf("%w: over %d, counting attributes", ErrTooManyNodes, limit)
	}
	return nil, fmt.Errorf("%w: over %d from %d bytes, because unclosed tags such as <font> or <b> are repeated in every block",
		ErrTooManyNodes, limit, a.parsed)
}

// Close ends the life of every tree, and leaves the Arena ready to use again.
func (a *Arena) Close() {
	if a.parser == nil {
		return
	}
	if a.copies != nil {
		a.poison()
	} else {
		a.parser.recycle()
		parsers.Put(a.parser)
	}
	*a = Arena{}
}
