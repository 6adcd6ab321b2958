package selector

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// text is what a reader sees. An attribute keeps its value exactly, and a
// script or style gives its source.
func (t *tree) text(r ref) string {
	n := r.node
	switch {
	case r.attr > 0:
		return r.source()
	case n.Type == html.CommentNode, isCode(n), r.isText() && isCode(n.Parent):
		return strings.TrimSpace(r.source())
	}
	if n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode {
		n = n.FirstChild
	}
	w := textWriter{xml: t.xml}
	switch {
	case n.Type != html.TextNode:
		w.children(n)
	case isTidy(n.Data):
		return n.Data
	default:
		w.write(n.Data)
	}
	return w.String()
}

// isTidy reports whether text is plain ASCII with no white space to collapse.
func isTidy(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= utf8.RuneSelf || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}

// isBlank reports whether r is a text node that shows nothing.
func isBlank(r ref) bool { return r.isText() && strings.TrimSpace(r.node.Data) == "" }

type textWriter struct {
	strings.Builder
	xml bool
	// gap says that a space is owed before the next word.
	gap bool
}

func (w *textWriter) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			w.write(n.Data)
		case n.Type != html.ElementNode, isUnseen(n.DataAtom):
		case isBlock(n.DataAtom), w.xml && !isInline(atom.Lookup([]byte(n.Data))):
			w.gap = true
			w.children(n)
			w.gap = true
		default:
			w.gap = w.gap || w.raisesDigits(n)
			w.children(n)
		}
	}
}

// raisesDigits reports whether n sets digits above others, as cents, powers and
// footnotes are. A reader sees two numbers there, not one longer one.
func (w *textWriter) raisesDigits(n *html.Node) bool {
	if n.DataAtom != atom.Sup || n.FirstChild == nil || n.FirstChild.Type != html.TextNode {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(w.String())
	after, _ := utf8.DecodeRuneInString(n.FirstChild.Data)
	return unicode.IsDigit(before) && unicode.IsDigit(after)
}

func (w *textWriter) write(text string) {
	start := 0
	for i, r := range text {
		if (r <= ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r) {
			w.word(text[start:i])
			w.gap, start = true, i+utf8.RuneLen(r)
		}
	}
	w.word(text[start:])
}

func (w *textWriter) word(word string) {
	if word == "" {
		return
	}
	if w.gap && w.Len() > 0 {
		w.WriteByte(' ')
	}
	w.gap = false
	w.WriteString(word)
}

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
	markup, err := goquery.NewDocumentFromNode(n).Html()
	return strings.TrimSpace(markup), err
}
