package selector

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// A caption is the few words that name a value: a table's header, or a label.

// maxCaption is the length in bytes past which a text is not read on, since it is no caption.
const maxCaption = 200

// footnoteMark matches [3], [b] and [note 2], but no unit such as [m].
var footnoteMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?: ?\[(?:\d{1,3}|[a-e]|\pL+ \d+)\])+$`) })

// foldCaption drops what does not change a caption: letter case, spacing, a colon, and marks for notes and sorting.
func foldCaption(text string) string {
	const marks = " :：*†‡▲▼△▽▴▾↑↓↕⇅\u200b\u200e\u200f"
	text = strings.Trim(string(appendWords(nil, text)), marks)
	if strings.HasSuffix(text, "]") {
		if at := footnoteMark().FindStringIndex(text); at != nil && at[0] > 0 {
			text = strings.TrimRight(text[:at[0]], marks)
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "’", "'"), "\u00ad", "")
}

// shortText is the start of what a reader sees of a node.
func shortText(n *html.Node) string {
	return strings.TrimSuffix(string(appendShort(make([]byte, 0, 64), n, maxCaption)), " ")
}

// appendShort adds a node's visible text until there is more than limit bytes.
func appendShort(text []byte, n *html.Node, limit int) []byte {
	if n.Type == html.TextNode {
		words := strings.TrimLeft(n.Data, " \t\r\n")
		if len(words) < len(n.Data) {
			text = appendWords(text, " ")
		}
		return appendWords(text, words[:min(len(words), 4*maxCaption)])
	}
	if isInvisible(n.DataAtom) {
		return text
	}
	gap := ""
	if isBlock(n.DataAtom) {
		gap = " "
	}
	text = appendWords(text, gap)
	for c := n.FirstChild; c != nil && len(text) <= limit; c = c.NextSibling {
		text = appendShort(text, c, limit)
	}
	return appendWords(text, gap)
}

// hasText reports whether a reader sees any text in a node.
func hasText(top *html.Node) bool {
	for n := top; n != nil; {
		switch {
		case n.Type == html.TextNode && strings.TrimSpace(n.Data) != "":
			return true
		case isInvisible(n.DataAtom):
			n = nextAfter(n, top)
		default:
			n = nextUnder(n, top)
		}
	}
	return false
}
