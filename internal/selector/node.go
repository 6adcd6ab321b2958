package selector

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/value"
)

// Node is a match: the page, a part of a tree, a JSON value or a piece of text.
type Node struct {
	doc  *Document
	tree *tree
	ref
	value any
	kind  nodeKind
}

type nodeKind uint8

const (
	wholePage nodeKind = iota
	inTree
	inJSON
	computed
)

func (n Node) with(kind nodeKind, value any) Node { return Node{doc: n.doc, kind: kind, value: value} }

// Value is what a field gets: a JSON value as it is, else text as a reader sees it.
func (n Node) Value() (any, error) {
	if n.kind == inJSON || n.kind == computed {
		return n.value, nil
	}
	return n.Text()
}

// Text is the value as text.
func (n Node) Text() (string, error) {
	switch n.kind {
	case wholePage:
		t, err := n.doc.markupOf(&n.doc.page)
		if err != nil {
			return "", err
		}
		return t.text(ref{node: t.root}), nil
	case inTree:
		return n.tree.text(n.ref), nil
	}
	return value.Text(n.value), nil
}

// Source is the text with its white space kept, for reading as JSON or markup.
func (n Node) Source() (string, error) {
	switch n.kind {
	case wholePage:
		return n.doc.Source()
	case inTree:
		return n.source(), nil
	}
	return n.Text()
}

// IsJSON reports whether the match is a JSON value.
func (n Node) IsJSON() bool { return n.kind == inJSON }

// Exists reports whether the match shows that the page holds something. A
// JSON null does not, nor does an XPath function's false or zero, which any
// page can give.
func (n Node) Exists() bool {
	switch n.kind {
	case inJSON:
		return n.value != nil
	case computed:
		return n.value != false && n.value != 0
	}
	return true
}

// Link is the URL that a match stands for, as written: an element's href or
// src, or that of the anchor in it, else its text. It is empty if there is none.
func (n Node) Link() (string, error) {
	if _, isText := n.value.(string); n.kind == inJSON && !isText {
		return "", nil
	}
	if n.kind != inTree || !n.isElement() {
		text, err := n.Text()
		return strings.TrimSpace(text), err
	}
	for _, name := range [...]string{"href", "src"} {
		if link, ok := attribute(n.node, name); ok {
			return strings.TrimSpace(link), nil
		}
	}
	// The words of an anchor are never a URL: without href it is a disabled button.
	for e := n.node; e != nil; e = nextUnder(e, n.node) {
		if e.DataAtom == atom.A {
			link, _ := attribute(e, "href")
			return strings.TrimSpace(link), nil
		}
	}
	return n.Text()
}

// Links is the match's Link, if it has one, or the strings of a JSON array.
func (n Node) Links() ([]string, error) {
	var links []string
	list, ok := n.value.([]any)
	if !ok {
		link, err := n.Link()
		if list = []any{link}; err != nil {
			return nil, err
		}
	}
	for _, member := range list {
		if link, _ := member.(string); link != "" {
			links = append(links, link)
		}
	}
	return links, nil
}

// place gives the tree and the node in it that CSS or XPath starts from. A
// selector that looks inside a node that has only text reads the text as
// markup, as the description of a feed's item needs.
func (n Node) place(looksInside bool) (*tree, ref, error) {
	src := &n.doc.page
	switch {
	case n.kind == inTree && (!looksInside || !n.holdsMarkup()):
		return n.tree, n.ref, nil
	case n.kind == inTree:
		src = n.doc.embed(n.source())
	case n.kind != wholePage:
		text, ok := n.value.(string)
		if !ok {
			return nil, ref{}, nil
		}
		src = n.doc.embed(text)
	}
	t, err := n.doc.markupOf(src)
	if err != nil {
		return nil, ref{}, err
	}
	return t, ref{node: t.root}, nil
}

func (n Node) holdsMarkup() bool {
	if n.isElement() {
		child := n.node.FirstChild
		onlyText := child != nil && child == n.node.LastChild && child.Type == html.TextNode
		if !onlyText || !n.tree.xml && n.node.DataAtom != atom.Script && n.node.DataAtom != atom.Textarea {
			return false
		}
	}
	return n.node.Type != html.DocumentNode && strings.Contains(n.source(), "<")
}

func (n Node) matches(t *tree, refs []ref) []Node {
	if len(refs) == 0 {
		return nil
	}
	found := make([]Node, len(refs))
	for i, r := range refs {
		found[i] = Node{doc: n.doc, tree: t, ref: r, kind: inTree}
	}
	return found
}
