package selector

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxReopened is how many of the elements that span a break are repeated in the next line.
const maxReopened = 8

// lineSplitter makes an excerpt of each line that a reader sees, for ::lines.
type lineSplitter struct {
	from  Node
	lines []Node
	// open has the inline elements around the current node.
	open []*html.Node
	// line is being filled, and copies has its holder and its open elements. That is empty between lines.
	line   Node
	copies []*html.Node
	// shows says that the line has text or a picture.
	shows bool
}

// linesOf splits elements at each br, around blocks, and at the line ends of a pre.
func linesOf(elements []Node, first bool) ([]Node, error) {
	var s lineSplitter
	var last *html.Node
	for _, n := range elements {
		if last != nil && contains(last, n.node) {
			continue
		}
		t, at, err := n.treeStart(true)
		if err != nil {
			return nil, err
		}
		last, s.from = n.node, Node{doc: n.doc, tree: t}
		s.split(at.node, at.node.DataAtom == atom.Pre)
		if s.endLine(); first && len(s.lines) > 0 {
			return s.lines[:1], nil
		}
	}
	return s.lines, nil
}

func (s *lineSplitter) split(parent *html.Node, inPre bool) {
	for n := range parent.ChildNodes() {
		switch tag := tagOf(n); {
		case n.Type == html.TextNode:
			s.addText(n.Data, inPre)
		case n.Type != html.ElementNode, isInvisible(tag):
		case isBlock(tag) && tag != atom.Td && tag != atom.Th:
			s.endLine()
			s.split(n, inPre || tag == atom.Pre)
			s.endLine()
		default:
			c := appendCopy(s.end(), n)
			s.copies, s.open = append(s.copies, c), append(s.open, n)
			s.shows = s.shows || tag == atom.Img
			s.split(n, inPre)
			if s.open = s.open[:len(s.open)-1]; len(s.copies) > 1 {
				s.closeElement()
			}
		}
	}
}

// closeElement drops a link that has nothing on this side of a break, or it would be taken for the line's.
func (s *lineSplitter) closeElement() {
	c := s.copies[len(s.copies)-1]
	s.copies = s.copies[:len(s.copies)-1]
	if c.DataAtom == atom.A && (c.FirstChild == nil || hasOnlyText(c) && isBlank(ref{node: c.FirstChild})) {
		c.DataAtom, c.Data, c.Attr = atom.Span, "span", nil
	}
}

func (s *lineSplitter) addText(text string, inPre bool) {
	for more := true; more; {
		part := text
		if more = false; inPre {
			part, text, more = strings.Cut(text, "\n")
		}
		if shows := strings.TrimSpace(part) != ""; shows || len(s.copies) > 0 {
			s.end().AppendChild(&html.Node{Type: html.TextNode, Data: part})
			s.shows = s.shows || shows
		}
		if more {
			s.endLine()
		}
	}
}

// end is the element that the next node goes in. It begins a line if need be.
func (s *lineSplitter) end() *html.Node {
	if len(s.copies) == 0 {
		s.line = s.from.newExcerpt()
		s.copies = append(s.copies, s.line.node)
		for _, n := range s.open[max(0, len(s.open)-maxReopened):] {
			s.copies = append(s.copies, appendCopy(s.copies[len(s.copies)-1], n))
		}
	}
	return s.copies[len(s.copies)-1]
}

func (s *lineSplitter) endLine() {
	for len(s.copies) > 1 {
		s.closeElement()
	}
	if s.shows {
		s.lines = append(s.lines, s.line)
	}
	s.copies, s.shows = s.copies[:0], false
}
