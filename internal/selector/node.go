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
	json value.JSON
	// value is that of a computed match.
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

func (n Node) computed(value any) Node { return Node{doc: n.doc, kind: computed, value: value} }

func (n Node) jsonNode(j value.JSON) Node { return Node{doc: n.doc, kind: inJSON, json: j} }

func (n Node) treeNode(t *tree, at ref) Node { return Node{doc: n.doc, tree: t, ref: at, kind: inTree} }

// Value is what a field gets: a JSON value as it is, else text as a reader sees it.
func (n *Node) Value() (any, error) {
	switch n.kind {
	case inJSON:
		return n.json.Value(), nil
	case computed:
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
	case inJSON:
		return value.Text(n.json.Value()), nil
	}
	return value.Text(n.value), nil
}

// Source is the text with its white space kept, for reading as JSON or markup.
func (n Node) Source() (string, error) {
	switch n.kind {
	case wholePage:
		return n.doc.Source()
	case inTree:
		return strings.Clone(n.stringValue()), nil
	}
	return n.Text()
}

// IsJSON reports whether the match is a JSON value.
func (n *Node) IsJSON() bool { return n.kind == inJSON }

// Exists reports whether the match shows that the page holds something. A
// JSON null does not, nor does an XPath function's false or zero, which any
// page can give.
func (n *Node) Exists() bool {
	switch n.kind {
	case inJSON:
		return !n.json.IsNull()
	case computed:
		return n.value != false && n.value != 0
	}
	return true
}

// treeStart gives the tree and the node in it that CSS or XPath starts from. If
// the selector descends into a node that has only text, the text is parsed as
// markup: feeds put escaped HTML in an item's description.
func (n Node) treeStart(descends bool) (*tree, ref, error) {
	src := &n.doc.page
	switch {
	case n.kind == inTree && (!descends || !n.holdsMarkup()):
		return n.tree, n.ref, nil
	case n.kind == inTree:
		src = n.doc.embed(n.stringValue())
	case n.kind == inJSON && !n.json.IsString():
		return nil, ref{}, nil
	case n.kind != wholePage:
		v, _ := n.Value()
		text, ok := v.(string)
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

func (n *Node) holdsMarkup() bool {
	if n.isElement() && (!hasOnlyText(n.node) || !n.tree.xml && n.node.DataAtom != atom.Script && n.node.DataAtom != atom.Textarea) {
		return false
	}
	return n.node.Type != html.DocumentNode && strings.Contains(n.stringValue(), "<")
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

// Key is the name of the JSON member that the match is the value of, or nil.
func (n Node) Key() any {
	if n.kind == inJSON {
		if name, ok := n.json.Name(); ok {
			return name
		}
	}
	return nil
}
