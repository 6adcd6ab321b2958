package selector

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// label finds the value beside a label.
type label struct {
	folded  string
	initial rune
}

const colons = ":："

func compileLabel(source string) (*Selector, *Error) {
	l := &label{folded: foldCaption(source)}
	if l.initial, _ = utf8.DecodeRuneInString(l.folded); l.folded == "" || len(l.folded) > maxCaption {
		return nil, &Error{Message: "write the label's words, in at most 200 bytes, as in label=Weight"}
	}
	return &Selector{finder: l}, nil
}

// find prefers a label that is marked as one, by a colon or as a dt or a cell. The same
// words elsewhere may be a heading or a menu's entry, so they count only if there is none.
func (l *label) find(from Node, first bool) ([]Node, error) {
	t, at, err := from.treeStart(true)
	if t == nil {
		return nil, err
	}
	row := Node{doc: from.doc, tree: t, ref: at, kind: inTree}
	var marked, unmarked []Node
	anyMarked := false
	for n := at.node; n != nil && (!first || len(marked) == 0); {
		if tag := n.DataAtom; n != at.node && (isInvisible(tag) || tag == atom.Select || tag == atom.Svg) {
			n = nextAfter(n, at.node)
			continue
		}
		if n.Type == html.TextNode && l.mayBegin(n.Data) {
			if values, isMarked := l.valuesAt(row, n); isMarked {
				marked, anyMarked = append(marked, values...), true
			} else {
				unmarked = append(unmarked, values...)
			}
		}
		n = nextUnder(n, at.node)
	}
	if anyMarked {
		return atMostOne(marked, first), nil
	}
	return atMostOne(unmarked, first), nil
}

func (l *label) mayBegin(text string) bool {
	for _, r := range text {
		if !unicode.IsSpace(r) && r != '*' {
			return unicode.ToLower(r) == l.initial
		}
	}
	return false
}

// valuesAt gives the values of the label that begins with a text node, if one does.
func (l *label) valuesAt(row Node, text *html.Node) (values []Node, marked bool) {
	if i := strings.IndexAny(text.Data, colons); i >= 0 && i < 4*maxCaption && !continuesText(text) {
		if rest := strings.TrimLeft(text.Data[i:], colons); strings.TrimSpace(rest) != "" && foldCaption(text.Data[:i]) == l.folded {
			return l.valueAfter(row, text, rest, true), true
		}
	}
	e, words := l.extent(text, row.node)
	if e == nil {
		return nil, false
	}
	switch tagOf(e) {
	case atom.Dt:
		return row.matches(row.tree, definitions(e)), true
	case atom.Td, atom.Th:
		return row.matches(row.tree, cellFor(row.tree, e)), true
	}
	marked = endsInColon(words) || e.NextSibling != nil && e.NextSibling.Type == html.TextNode && beginsWithColon(e.NextSibling.Data)
	if !marked && (continuesText(e) || closest(e, atom.Nav) != nil || e.DataAtom == atom.A || e.DataAtom == atom.Button) {
		return nil, false
	}
	return l.valueAfter(row, e, "", marked), marked
}

// continuesText reports whether n goes on with a sentence, as in "Shipping <b>weight</b>". A value before it, as in "<b>A:</b> 1 ", does not count.
func continuesText(n *html.Node) bool {
	before := n.PrevSibling
	if before == nil || isBlock(before.DataAtom) {
		return false
	}
	words := shortText(before)
	last, _ := utf8.DecodeLastRuneInString(words)
	return unicode.IsLetter(last) && (before.Type == html.TextNode) != (n.Type == html.TextNode) &&
		(before.PrevSibling == nil || isBlock(before.PrevSibling.DataAtom))
}

func endsInColon(words string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(words, " *\u200e\u200f"))
	return strings.ContainsRune(colons, last)
}

func beginsWithColon(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return strings.ContainsRune(colons, first)
}

// extent is the outermost node under top that begins with a text node and holds just the label, and its words.
func (l *label) extent(n, top *html.Node) (found *html.Node, words string) {
	limit := len(l.folded) + 32
	text := appendShort(make([]byte, 0, 64), n, limit)
	for ; n != top && len(text) <= limit; n = n.Parent {
		if foldCaption(string(text)) == l.folded {
			found, words = n, string(text)
		} else if found != nil {
			break
		}
		if tag := tagOf(n); tag == atom.Dt || tag == atom.Li || isCell(n) || hasTextBefore(n) {
			break
		}
		for s := n.NextSibling; s != nil && len(text) <= limit; s = s.NextSibling {
			// Such an element is the value's place even when it is empty.
			if found != nil && s.Type == html.ElementNode && !isCell(n.Parent) && tagOf(n.Parent) != atom.Dt &&
				(s.Data == n.Data || isBlock(s.DataAtom) && s.DataAtom != atom.Br) {
				return found, words
			}
			text = appendShort(text, s, limit)
		}
	}
	return found, words
}

func hasTextBefore(n *html.Node) bool {
	for n = n.PrevSibling; n != nil && !hasText(n); {
		n = n.PrevSibling
	}
	return n != nil
}

// definitions lists the dd elements right after a dt.
func definitions(dt *html.Node) (found []ref) {
	for n := firstElementFrom(dt.NextSibling); n != nil && tagOf(n) == atom.Dd; n = firstElementFrom(n.NextSibling) {
		found = append(found, ref{node: n})
	}
	return found
}

// cellFor is the cell after a label's, or if the label is in a header row, the one below.
func cellFor(t *tree, cell *html.Node) []ref {
	if element := closest(cell, atom.Table); element != nil && (tagOf(cell) == atom.Th || tagOf(cell.Parent.Parent) == atom.Thead) {
		if h, _ := t.headed(element); h != nil && h.isHeader[h.numbers[cell.Parent]] {
			return h.cellBelow(cell)
		}
	}
	next := firstElementFrom(cell.NextSibling)
	if next != nil && foldCaption(shortText(next)) == "" && hasText(next) {
		next = firstElementFrom(next.NextSibling)
	}
	if next == nil {
		return nil
	}
	return []ref{{node: next}}
}

func (h *headedTable) cellBelow(header *html.Node) []ref {
	y := h.numbers[header.Parent]
	for _, c := range h.rows[y].cells[:min(len(h.rows[y].cells), 1000)] {
		if c.node == header && y+1 < len(h.rows) && !h.isHeader[y+1] {
			if below := h.rows[y+1].between(c.from, c.from+1); len(below) > 0 {
				return []ref{{node: below[0].node}}
			}
		}
	}
	return nil
}

// labelledText matches text that begins with a label of its own, but not a URL or a time.
var labelledText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\pL[\pL '/()-]{0,30}(?::(?: |$)|：)`) })

// valueAfter gives the rest of the line after a label, up to the next label. If the line
// has no more, it gives the next line or block, unless that has a label of its own.
func (l *label) valueAfter(row Node, label *html.Node, rest string, marked bool) []Node {
	value := row.newExcerpt()
	value.node.AppendChild(&html.Node{Type: html.TextNode, Data: rest})
	shows, onNextLine := strings.TrimSpace(rest) != "", isBlock(label.DataAtom)
	for n := label.NextSibling; n != nil; n = n.NextSibling {
		words, tag := shortText(n), tagOf(n)
		endsValue := isBlock(tag) || n.Type == html.ElementNode && isNextLabel(label, n, words, shows)
		switch {
		case shows && (endsValue || l.beginsAnother(n, words)):
			return []Node{value}
		case tag == atom.Br:
			onNextLine = true
			continue
		case shows:
		case (isBlock(tag) || onNextLine) && labelledText().MatchString(words) && (marked || endsInColon(words)):
			return nil
		case isBlock(tag) && areAlike(label, n) && tag != atom.Div && tag != atom.P:
			return nil
		case isBlock(tag):
			return row.matches(row.tree, []ref{{node: n}})
		case endsValue:
			return nil
		case n.Type == html.TextNode:
			// The colon may be outside the label's element.
			data := strings.TrimLeftFunc(n.Data, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(colons, r) })
			if label.Type == html.TextNode && !marked && data != "" {
				return nil
			}
			value.node.AppendChild(&html.Node{Type: html.TextNode, Data: data})
			shows = data != ""
			continue
		case foldCaption(words) == "" && words != "":
			continue
		}
		appendTree(value.node, n, nil)
		shows = shows || words != "" || tag == atom.Img
	}
	if !shows {
		return nil
	}
	return []Node{value}
}

// beginsAnother reports whether a node after a value is a label in plain text, or begins with this label again.
func (l *label) beginsAnother(n *html.Node, words string) bool {
	return n.Type == html.TextNode && labelledText().MatchString(strings.TrimLeft(words, " ,;|·•")) ||
		l.mayBegin(words) && strings.HasPrefix(foldCaption(words), l.folded)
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
	classA := attribute(a, "class")
	classB := attribute(b, "class")
	return a.Type == html.ElementNode && a.Data == b.Data && classA == classB
}
