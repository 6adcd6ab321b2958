package selector

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/value"
)

// text is what a reader sees. An attribute keeps its value exactly, and a
// script or style gives its source. The result is no part of the tree.
func (t *tree) text(r ref) string {
	n := r.node
	switch {
	case r.attr > 0:
		return strings.Clone(r.stringValue())
	case n.Type == html.CommentNode, isCode(n), r.isText() && isCode(n.Parent):
		return strings.Clone(strings.TrimSpace(r.stringValue()))
	}
	text := make([]byte, 0, 128)
	switch {
	case n.Type != html.TextNode && !hasOnlyText(n):
		text = t.appendText(text, n)
	case value.IsCollapsed(r.stringValue()):
		return strings.Clone(r.stringValue())
	default:
		text = appendWords(text, r.stringValue())
	}
	return string(bytes.TrimSuffix(text, []byte(" ")))
}

// appendText adds the visible text under parent, with a space on each side of a block.
func (t *tree) appendText(text []byte, parent *html.Node) []byte {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			if partsDigits(text, n) {
				text = append(text, ' ')
			}
			text = appendWords(text, n.Data)
		case n.Type != html.ElementNode, isInvisible(n.DataAtom):
		case isBlock(n.DataAtom), t.xml && !isInline(atom.Lookup([]byte(n.Data))):
			text = appendWords(t.appendText(appendWords(text, " "), n), " ")
		default:
			text = t.appendText(text, n)
		}
	}
	return text
}

// appendWords turns each run of white space into one space, or at the start, none.
func appendWords(text []byte, words string) []byte {
	start := 0
	for i, r := range words {
		if (r <= ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r) {
			text, start = append(text, words[start:i]...), i+utf8.RuneLen(r)
			if len(text) > 0 && text[len(text)-1] != ' ' {
				text = append(text, ' ')
			}
		}
	}
	return append(text, words[start:]...)
}

// isBlank reports whether r is a text node that shows nothing.
func isBlank(r ref) bool { return r.isText() && strings.TrimSpace(r.node.Data) == "" }

// innerHTML is the markup between an element's tags.
func (t *tree) innerHTML(n *html.Node) (string, error) {
	if t.xml {
		var b strings.Builder
		writeInnerXML(&b, n)
		return strings.TrimSpace(b.String()), nil
	}
	if isCode(n) {
		return t.text(ref{node: n}), nil
	}
	// html.Render would escape the "&" in a comment, where it stands for itself.
	for c := range n.Descendants() {
		if text := c.Data; c.Type == html.CommentNode && strings.Contains(text, "&") {
			c.Type, c.Data = html.RawNode, "<!--"+text+"-->"
			defer func() { c.Type, c.Data = html.CommentNode, text }()
		}
	}
	markup, err := goquery.NewDocumentFromNode(n).Html()
	return strings.TrimSpace(markup), err
}
