package selector

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// plainLabel matches words and a colon, but not a URL or a time.
	plainLabel = `\pL[\pL '/()-]{0,30}(?::(?:[\s\x{a0}]|$)|：)`
	// dividers part the facts on one line.
	dividers = "|·•;"
)

var (
	labelledText      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + plainLabel) })
	dashBeforeWording = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-–—][\s\x{a0}]+(\pL|$)`) })
)

func isLabelAlone(words string) bool { return words != "" && labelledText().FindString(words) == words }

// cutAtLabel splits a text at the first divider that a label follows, as in "Day: 3 | Room: 4". after is empty if there is none.
func cutAtLabel(text string) (before, after string) {
	for after = text; ; {
		i := strings.IndexAny(after, dividers)
		if i < 0 {
			return text, ""
		}
		before, after = text[:len(text)-len(after)+i], strings.TrimLeftFunc(after[i:], isDividerOrSpace)
		if labelledText().MatchString(after[:min(len(after), maxCaption)]) {
			return before, after
		}
	}
}

func isDividerOrSpace(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(dividers, r) }

func (n Node) textExcerpt(text string) Node {
	excerpt := n.newExcerpt()
	excerpt.node.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	return excerpt
}

// withoutLead drops the colon or dash that stands outside a label's element. A dash before a number may be its sign.
func withoutLead(text string) string {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(colons, r) })
	if at := dashBeforeWording().FindStringSubmatchIndex(text); at != nil {
		return text[at[2]:]
	}
	return text
}

// valueAfter gives the rest of the line after a label, up to the next label. If the line
// has no more, it gives the next line or block, unless that has a label of its own.
func (l *label) valueAfter(row Node, label *html.Node, rest string, marked bool) []Node {
	value := row.textExcerpt(rest)
	shows, onNextLine := strings.TrimSpace(rest) != "", isBlock(label.DataAtom)
	for n := label.NextSibling; n != nil; n = n.NextSibling {
		words, tag := shortText(n), tagOf(n)
		endsValue := isBlock(tag) || n.Type == html.ElementNode && isNextLabel(label, n, words, shows)
		switch {
		case shows && (endsValue || l.beginsAnother(n, words)):
			if last := value.node.LastChild; last.Type == html.TextNode && !isBlock(tag) {
				last.Data = strings.TrimRightFunc(last.Data, func(r rune) bool { return r == ',' || isDividerOrSpace(r) })
			}
			return []Node{value}
		case tag == atom.Br:
			onNextLine = true
			continue
		case shows:
		case (isBlock(tag) || onNextLine) && hasOwnLabel(n, words, label, marked):
			return nil
		case isBlock(tag) && areAlike(label, n) && tag != atom.Div && tag != atom.P:
			return nil
		case isBlock(tag):
			return row.matches(row.tree, []ref{{node: n}})
		case endsValue:
			return nil
		case n.Type == html.TextNode:
			if words = withoutLead(n.Data); label.Type == html.TextNode && !marked && words != "" {
				return nil
			}
		case foldCaption(words) == "" && words != "":
			continue
		}
		if n.Type != html.TextNode {
			appendTree(value.node, n, nil)
			shows = shows || words != "" || tag == atom.Img
			continue
		}
		if shows {
			words = n.Data
		}
		own, after := cutAtLabel(words)
		value.node.AppendChild(&html.Node{Type: html.TextNode, Data: own})
		if shows = shows || own != ""; after != "" {
			break
		}
	}
	if !shows {
		return nil
	}
	return []Node{value}
}

// beginsAnother reports whether a node after a value is a label in plain text, or begins with this label again.
func (l *label) beginsAnother(n *html.Node, words string) bool {
	if n.Type == html.TextNode && labelledText().MatchString(strings.TrimLeft(words, " ,"+dividers)) {
		return true
	}
	if i := strings.IndexAny(words, colons); i >= 0 {
		words = words[:i]
	}
	return l.mayBegin(words) && l.is(words)
}

// isHeading reports whether a label is or holds one, so that the block after it is its section, however that begins.
func isHeading(label *html.Node) bool {
	for n := label; n != nil; n = nextUnder(n, label) {
		switch tagOf(n) {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			return true
		}
	}
	return false
}

// hasOwnLabel reports whether the line or block after a label is another fact, and not the value.
func hasOwnLabel(n *html.Node, words string, label *html.Node, marked bool) bool {
	if !labelledText().MatchString(words) {
		return false
	}
	// Where labels are bold, a line of plain words with a colon in it is a value, as the title "Tides: A Guide" is.
	isPlainLine := n.Type == html.TextNode && (tagOf(label) == atom.B || tagOf(label) == atom.Strong)
	return endsInColon(words) || !isPlainLine && (marked || !isHeading(label))
}

// isNextLabel reports whether an element is another label: it has a colon, or comes after the value and looks like this one.
func isNextLabel(label, n *html.Node, words string, afterValue bool) bool {
	if foldCaption(words) == "" {
		return false
	}
	return endsInColon(words) || n.NextSibling != nil && n.NextSibling.Type == html.TextNode && beginsWithColon(n.NextSibling.Data) ||
		afterValue && areAlike(label, n) && !endsInColon(shortText(label))
}

func areAlike(a, b *html.Node) bool {
	return a.Type == html.ElementNode && a.Data == b.Data && attribute(a, "class") == attribute(b, "class")
}
