package html5

import "golang.org/x/net/html"

// openElement is an entry in the stack of open elements.
type openElement struct {
	node *html.Node
	tag  *tag
	// formatting is set if the element was ever in the list of active formatting elements.
	formatting *formattingElement
	// outer is the index of the next open element with this tag.
	outer int32
	// nearest holds the index of this element or the nearest around it, of each kind.
	nearest boundaries
}

type boundaries struct{ scope, special, listItem, html int32 }

// stack is the stack of open elements. Where the standard walks it, this one
// looks the answer up, so its depth needs no limit.
//
// An element is named by its index, which is also its depth. Index 0 holds the
// document, and as an answer means "none".
type stack struct {
	elements []openElement
	// innermost holds the index of the last open element with each tag, by id.
	innermost []int32
}

var tagDocument = &tag{name: "#document", id: knownTagCount}

func (s *stack) recycle() {
	s.elements = recycleList(s.elements)
	s.innermost = append(recycleList(s.innermost), make([]int32, tagDocument.id+1)...)
}

// addTag makes room for one more tag, and returns its id.
func (s *stack) addTag() int32 {
	s.innermost = append(s.innermost, 0)
	return int32(len(s.innermost) - 1)
}

func (s *stack) depth() int { return len(s.elements) - 1 }

func (s *stack) current() *openElement { return &s.elements[len(s.elements)-1] }

func (s *stack) push(node *html.Node, t *tag, f *formattingElement) {
	i := int32(len(s.elements))
	nearest := s.current().nearest
	if t.is(scopeBoundary) {
		nearest.scope = i
	}
	if t.is(special) {
		nearest.special = i
	}
	if t.is(listItemBoundary) {
		nearest.listItem = i
	}
	if !t.is(foreign) {
		nearest.html = i
	}
	if f != nil {
		f.node, f.index = node, int(i)
	}
	if len(s.elements) == cap(s.elements) {
		s.elements = append(s.elements, openElement{})
	}
	s.elements = s.elements[:i+1]
	e := &s.elements[i]
	e.node, e.tag, e.formatting, e.outer, e.nearest = node, t, f, s.innermost[t.id], nearest
	s.innermost[t.id] = i
}

func (s *stack) pop() {
	e := s.current()
	s.innermost[e.tag.id] = e.outer
	if e.formatting != nil {
		e.formatting.index = 0
	}
	s.elements = s.elements[:len(s.elements)-1]
}

// close pops the element at i and all inside it. It reports whether there was one.
func (s *stack) close(i int) bool {
	if i == 0 {
		return false
	}
	s.closeInside(i - 1)
	return true
}

// closeInside pops until the element at i is the current node.
func (s *stack) closeInside(i int) {
	for s.depth() > i {
		s.pop()
	}
}

// replace puts others in the place of elements[from:to]. They must be no more
// than they replace, and must not share the stack's memory.
func (s *stack) replace(from, to int, others []openElement) {
	inner := s.elements[to:]
	s.close(from)
	for _, list := range [][]openElement{others, inner} {
		for _, e := range list {
			s.push(e.node, e.tag, e.formatting)
		}
	}
}

func (s *stack) remove(i int) { s.replace(i, i+1, nil) }

// find returns the innermost open element with the tag.
func (s *stack) find(t *tag) int { return int(s.innermost[t.id]) }

func (s *stack) findAny(tags ...*tag) (i int) {
	for _, t := range tags {
		i = max(i, s.find(t))
	}
	return i
}

// within returns i, unless it lies outside the boundary.
func within(i int, boundary int32) int {
	if i < int(boundary) {
		return 0
	}
	return i
}

func (s *stack) inScope(t *tag) int { return within(s.find(t), s.current().nearest.scope) }

func (s *stack) inButtonScope(t *tag) int { return within(s.inScope(t), s.innermost[tagButton.id]) }

func (s *stack) inListItemScope(t *tag) int {
	return within(s.inScope(t), int32(s.findAny(tagOl, tagUl)))
}

func (s *stack) inTableScope(tags ...*tag) int {
	return within(s.findAny(tags...), int32(s.findAny(tagTable, tagTemplate)))
}

// clearBackTo pops until the current node has one of the tags, or is a template or the root.
func (s *stack) clearBackTo(tags ...*tag) {
	s.closeInside(max(s.findAny(tags...), s.find(tagTemplate), 1))
}

// generateImpliedEndTags leaves open an element with the tag except, which may be nil.
func (s *stack) generateImpliedEndTags(except *tag) {
	for t := s.current().tag; t.is(impliedEnd) && t != except; t = s.current().tag {
		s.pop()
	}
}
