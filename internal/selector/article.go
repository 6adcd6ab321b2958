package selector

import (
	"log/slog"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// article is the main content of a page or element, as an excerpt. A page with no text has none.
func (n Node) article() ([]Node, error) {
	t, at, err := n.treeStart(true)
	if t == nil {
		return nil, err
	}
	root := &html.Node{Type: html.DocumentNode}
	holder := root
	if t.xml || at.node != t.root && at.node.DataAtom != atom.Html {
		holder = newElement(atom.Body)
		root.AppendChild(newElement(atom.Html))
		root.FirstChild.AppendChild(holder)
	}
	appendTree(holder, at.node, func(e *html.Node) bool {
		return e.Type == html.CommentNode || isCode(e) || isInert(e) || e.DataAtom == atom.Svg
	})
	parser := readability.NewParser()
	parser.KeepClasses, parser.DisableJSONLD, parser.Logger = true, true, slog.New(slog.DiscardHandler)
	found, err := parser.ParseAndMutate(root, nil)
	if err != nil || found.Node == nil || !hasText(found.Node) {
		return nil, err
	}
	excerpt := Node{doc: n.doc, tree: &tree{}}.newExcerpt()
	found.Node.Parent.RemoveChild(found.Node)
	excerpt.node.AppendChild(found.Node)
	// The library makes and renames elements without setting their atoms.
	for e := range excerpt.node.Descendants() {
		if e.Type == html.ElementNode {
			e.DataAtom = atom.Lookup([]byte(e.Data))
		}
	}
	return []Node{excerpt}, nil
}
