package selector

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// partsDigits reports whether the text node n begins with a digit, right after
// one from another element, as cents, powers and footnotes do. A reader sees
// two numbers there, not one. Text is what has been written before n.
func partsDigits(text []byte, n *html.Node) bool {
	before, _ := utf8.DecodeLastRune(text)
	after, _ := utf8.DecodeRuneInString(n.Data)
	if !unicode.IsDigit(after) || !unicode.IsDigit(before) {
		return false
	}
	// Either an element has just closed, or n's own has just opened.
	boundary := previousContent(n)
	if boundary == nil {
		if outside := previousContent(n.Parent); outside == nil || outside.Type != html.TextNode {
			return true
		}
		boundary = n.Parent
	}
	return boundary.Type != html.TextNode && (!isHighlight(boundary) || endsInPrice(text) || beginsPrice(n))
}

// previousContent passes over comments and empty elements, such as <wbr>.
func previousContent(n *html.Node) *html.Node {
	n = n.PrevSibling
	for n != nil && n.Type != html.TextNode && n.FirstChild == nil {
		n = n.PrevSibling
	}
	return n
}

// isHighlight reports whether n is of the kind that marks a search term inside a longer number.
func isHighlight(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Mark:
		return true
	case atom.B, atom.Strong, atom.Em:
		return len(n.Attr) == 0
	}
	return false
}

// endsInPrice reports whether a currency sign stands before the last digits.
func endsInPrice(text []byte) bool {
	const longest = 24
	r, _ := utf8.DecodeLastRune(bytes.TrimRight(text[max(0, len(text)-longest):], "0123456789., "))
	return unicode.Is(unicode.Sc, r)
}

// beginsPrice reports whether a currency sign stands after the digits that a text node begins with.
func beginsPrice(n *html.Node) bool {
	const digits = "0123456789 \u00a0"
	rest := strings.TrimLeft(n.Data, digits)
	if next := n.Parent.NextSibling; rest == "" && n.NextSibling == nil && next != nil && next.Type == html.TextNode {
		rest = strings.TrimLeft(next.Data, digits)
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return unicode.Is(unicode.Sc, r)
}
