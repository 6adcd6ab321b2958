package selector

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Boundary is a compiled `until`: it tells which siblings end a section.
type Boundary struct {
	// paths find them from their parent.
	paths union
	// isCSS says that each path is one step, whose test can be asked of any node.
	isCSS bool
}

var fromSibling = regexp.MustCompile(`^(?:xpath=)?(?:\./)?((?:self|following-sibling)::.*)`)

// CompileBoundary reads a selector of siblings. Its error is an *Error.
func CompileBoundary(source string) (*Boundary, error) {
	s, err := Compile(source)
	if err != nil {
		return nil, err
	}
	switch f := s.finder.(type) {
	case *css:
		if _, pseudo := cutPseudoElement(source); f.searchesSubtree && pseudo == "" {
			return &Boundary{paths: f.paths, isCSS: true}, nil
		}
	case *xpathFinder:
		if f.expr == nil {
			alternatives := splitOutside(strings.TrimPrefix(s.source, "xpath="), '|', false)
			for i, a := range alternatives {
				alternatives[i] = fromSibling.ReplaceAllString(a, "./node()/$1")
			}
			return &Boundary{paths: planUnion(strings.Join(alternatives, "|"))}, nil
		}
	}
	return nil, &Error{Message: "`until` names the element that ends a row; write plain CSS such as h2, or an XPath such as self::h2"}
}

func (b *Boundary) ends(t *tree, n *html.Node) bool {
	if b.isCSS {
		return slices.ContainsFunc(b.paths, func(p *path) bool { return p.steps[0].test(t, ref{node: n}) })
	}
	key := indexKey{b, n.Parent}
	found, ok := t.indexes[key]
	if !ok {
		found = b.paths.find(t, ref{node: n.Parent}, false)
		put(&t.indexes, key, found)
	}
	_, ok = slices.BinarySearchFunc(found, ref{node: n}, t.compare)
	return ok
}

// section gives a stand-in for a match and the siblings after it, up to one that ends it or is in matches.
func (b *Boundary) section(n Node, matches map[*html.Node]bool) Node {
	if n.kind != inTree || n.attr > 0 || n.node.Parent == nil {
		return n
	}
	t, of := n.tree, extent{n.node, n.node}
	holder := newElement(atom.Div)
	holder.AppendChild(t.copyOf(n.node, nil))
	for next := n.node.NextSibling; next != nil && !matches[next] && !b.ends(t, next); next = next.NextSibling {
		holder.AppendChild(t.copyOf(next, nil))
		of.last = next
	}
	t.standIn(holder, of)
	n.node = holder
	return n
}
