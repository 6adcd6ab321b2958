package selector

import (
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// This file has the walks and attribute readers that every kind of selector shares.

// nextUnder steps through top's descendants in document order.
func nextUnder(n, top *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return nextAfter(n, top)
}

// nextAfter is nextUnder that passes over n's own descendants.
func nextAfter(n, top *html.Node) *html.Node {
	for ; n != top; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

func firstElementFrom(n *html.Node) *html.Node {
	for n != nil && n.Type != html.ElementNode {
		n = n.NextSibling
	}
	return n
}

func closest(n *html.Node, tag atom.Atom) *html.Node {
	for n != nil && tagOf(n) != tag {
		n = n.Parent
	}
	return n
}

func contains(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

func depth(n *html.Node) (d int) {
	for ; n.Parent != nil; n = n.Parent {
		d++
	}
	return d
}

func hasOnlyText(n *html.Node) bool {
	return n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode
}

// lookUpAttribute also says whether the element has the attribute.
func lookUpAttribute(n *html.Node, name string) (text string, ok bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// attribute is the trimmed value, or "" if the element lacks it.
func attribute(e *html.Node, name string) string {
	return strings.TrimSpace(htmlquery.SelectAttr(e, name))
}

func setAttribute(n *html.Node, name, text string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }), html.Attribute{Key: name, Val: text})
}
