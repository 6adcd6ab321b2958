package selector

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// label finds the value beside a label.
type label struct {
	folded  string
	initial rune
	// anyNumber says that the singular and the plural both match.
	anyNumber bool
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
// Last comes a marked label in the other number, since sites write "Authors:" where there are two.
func (l *label) find(from Node, first bool) ([]Node, error) {
	t, at, err := from.treeStart(true)
	if t == nil {
		return nil, err
	}
	row := from.treeNode(t, at)
	values, marked := l.search(row, first)
	if !marked && len(values) == 0 {
		other := label{folded: singular(l.folded), initial: l.initial, anyNumber: true}
		if values, marked = other.search(row, first); !marked {
			return nil, nil
		}
	}
	return atMostOne(values, first), nil
}

// search gives the values of the marked labels in a row or, if it has none, of the others.
func (l *label) search(row Node, first bool) (_ []Node, anyMarked bool) {
	var marked, unmarked []Node
	for n := row.node; n != nil && (!first || len(marked) == 0); {
		if tag := n.DataAtom; n != row.node && (isInvisible(tag) || tag == atom.Select || tag == atom.Svg) {
			n = nextAfter(n, row.node)
			continue
		}
		if n.Type == html.TextNode {
			if values, isMarked := l.valuesAt(row, n); isMarked {
				marked, anyMarked = append(marked, values...), true
			} else {
				unmarked = append(unmarked, values...)
			}
		}
		n = nextUnder(n, row.node)
	}
	if anyMarked {
		return marked, true
	}
	return unmarked, false
}

func (l *label) is(words string) bool {
	if words = foldCaption(words); l.anyNumber {
		words = singular(words)
	}
	return words == l.folded
}

// singular drops the ending of an English plural, and the dot of an abbreviation.
func singular(words string) string {
	words = strings.TrimSuffix(words, ".")
	for _, ending := range [...][2]string{{"(s)", ""}, {"(es)", ""}, {"ies", "y"}, {"sses", "ss"}, {"ches", "ch"}, {"xes", "x"}, {"ss", "ss"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(words, ending[0]); ok && len(stem) > 2 {
			return strings.TrimSpace(stem) + ending[1]
		}
	}
	return words
}

func (l *label) mayBegin(text string) bool {
	for _, r := range text {
		if !unicode.IsSpace(r) && r != '*' {
			return unicode.ToLower(r) == l.initial
		}
	}
	return false
}

// valuesAt gives the values of the labels that begin in a text node.
func (l *label) valuesAt(row Node, text *html.Node) (values []Node, marked bool) {
	hasColon := strings.Contains(text.Data, ":") || strings.Contains(text.Data, "：")
	for part, after, isFirst := "", text.Data, true; hasColon && after != ""; isFirst = false {
		if part, after = cutAtLabel(after); !l.mayBegin(part) {
			continue
		}
		i := strings.IndexAny(part, colons)
		if i < 0 || i >= 4*maxCaption || !l.is(part[:i]) || isFirst && continuesText(text) {
			continue
		}
		switch rest := strings.TrimLeft(part[i:], colons); {
		case strings.TrimSpace(rest) == "" && after != "":
			marked = true
		case after != "":
			values, marked = append(values, row.textExcerpt(rest)), true
		case strings.TrimSpace(rest) != "" || !isFirst:
			values, marked = append(values, l.valueAfter(row, text, rest, true)...), true
		}
	}
	if marked || !l.mayBegin(text.Data) {
		return values, marked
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
		if l.is(string(text)) {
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
	if next == nil || endsInColon(shortText(cell)) && isLabelAlone(shortText(next)) {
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
