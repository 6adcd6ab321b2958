package html5

import (
	"hash/maphash"
	"slices"

	"golang.org/x/net/html"
)

// formattingElement is a start tag such as <b>, which is opened again wherever
// it was closed without its end tag.
type formattingElement struct {
	// node is the element last made for the tag.
	node *html.Node
	tag  *tag
	// index is the node's in the stack of open elements, or zero.
	index  int
	listed bool
	hash   uint64
}

var hashSeed = maphash.MakeSeed()

// fingerprint is the same for the same attributes in any order. The seed is
// secret, so no page can arrange for different ones to agree.
func (f *formattingElement) fingerprint() uint64 {
	if f.hash == 0 {
		for _, a := range f.node.Attr {
			f.hash += maphash.Comparable(hashSeed, a)
		}
	}
	return f.hash
}

// formattingList is the list of active formatting elements. A nil entry is a
// marker. At most MaxDepth entries follow the last, which bounds every search.
type formattingList struct {
	entries []*formattingElement
	slab    slab[formattingElement]
}

func (l *formattingList) pushMarker() { l.entries = append(l.entries, nil) }

// push adds an entry. By the Noah's Ark clause, only three alike are kept.
func (l *formattingList) push(node *html.Node, t *tag) *formattingElement {
	f := l.slab.next()
	f.node, f.tag, f.listed = node, t, true
	alike := 0
	for i := len(l.entries) - 1; i >= 0 && l.entries[i] != nil; i-- {
		e := l.entries[i]
		if e.tag == t && e.fingerprint() == f.fingerprint() {
			alike++
		}
		if alike == 3 || len(l.entries)-i == MaxDepth {
			l.remove(e)
			break
		}
	}
	l.entries = append(l.entries, f)
	return f
}

func (l *formattingList) clearToLastMarker() {
	for len(l.entries) > 0 {
		last := l.entries[len(l.entries)-1]
		l.entries = l.entries[:len(l.entries)-1]
		if last == nil {
			return
		}
		last.listed = false
	}
}

// find returns the last entry with the tag, if it follows the last marker.
func (l *formattingList) find(t *tag) *formattingElement {
	for i := len(l.entries) - 1; i >= 0 && l.entries[i] != nil; i-- {
		if l.entries[i].tag == t {
			return l.entries[i]
		}
	}
	return nil
}

// position searches from the end for an entry that is listed.
func (l *formattingList) position(f *formattingElement) int {
	i := len(l.entries) - 1
	for l.entries[i] != f {
		i--
	}
	return i
}

func (l *formattingList) remove(f *formattingElement) {
	if f.listed {
		i := l.position(f)
		l.entries, f.listed = slices.Delete(l.entries, i, i+1), false
	}
}

func (l *formattingList) removeIfLast(f *formattingElement) bool {
	last := len(l.entries) - 1
	if last < 0 || l.entries[last] != f {
		return false
	}
	l.entries, f.listed = l.entries[:last], false
	return true
}

func (l *formattingList) moveAfter(f, bookmark *formattingElement) {
	l.remove(f)
	l.entries, f.listed = slices.Insert(l.entries, l.position(bookmark)+1, f), true
}

func (f *formattingElement) needsReopening() bool { return f != nil && f.index == 0 }

func (p *parser) insertFormattingElement() {
	n := p.insertEmptyElement()
	p.open.push(n, p.token.tag, p.active.push(n, p.token.tag))
}

// copyElement counts the attributes again, and long ones as several. They are
// shared, but whatever reads or renders the tree pays for each copy.
func (p *parser) copyElement(f *formattingElement) *html.Node {
	const bytesPerNode = 64
	for _, a := range f.node.Attr {
		p.nodesLeft -= 1 + (len(a.Key)+len(a.Val))/bytesPerNode
	}
	return p.newElement(f.tag, f.node.Attr)
}

// reconstructFormatting is "reconstruct the active formatting elements".
func (p *parser) reconstructFormatting() {
	if n := len(p.active.entries); n > 0 && p.active.entries[n-1].needsReopening() {
		p.reopenFormatting()
	}
}

func (p *parser) reopenFormatting() {
	entries := p.active.entries
	first := len(entries)
	for first > 0 && entries[first-1].needsReopening() {
		first--
	}
	for _, f := range entries[first:] {
		n := p.copyElement(f)
		p.insertNode(n)
		p.open.push(n, f.tag, f)
	}
}

// adoptionAgency closes a formatting element, which may be misnested with blocks.
func (p *parser) adoptionAgency(subject *tag) {
	if e := p.open.current(); e.tag == subject && !e.formatting.listed {
		p.open.pop()
		return
	}
	const outerLoops = 8
	for range outerLoops {
		f := p.active.find(subject)
		switch nearest := p.open.current().nearest; {
		case f == nil:
			p.anyOtherEndTag(subject)
		case f.index == 0:
			p.active.remove(f)
		case f.index < int(nearest.scope):
		case f.index > int(nearest.special):
			p.open.close(f.index)
			p.active.remove(f)
		case p.open.depth() > MaxDepth:
			// Moving flattened elements would nest them again, at a cost that grows with the depth.
			p.active.remove(f)
		default:
			p.adoptFurthestBlock(f)
			continue
		}
		return
	}
}

// adoptFurthestBlock moves the outermost block that is open inside f out of it,
// and wraps the block's content in a copy of f.
func (p *parser) adoptFurthestBlock(f *formattingElement) {
	const innerLoops = 3
	open := p.open.elements
	from, furthest := f.index, f.index+1
	for !open[furthest].tag.is(special) {
		furthest++
	}
	furthestBlock := open[furthest].node

	// These replace open[from:furthest+1], and are gathered innermost first.
	replacements := make([]openElement, 0, innerLoops+2)
	replacements = append(replacements, openElement{node: p.copyElement(f), tag: f.tag, formatting: f}, open[furthest])
	var bookmark *formattingElement
	lastNode := furthestBlock
	for i := furthest - 1; i > from; i-- {
		between := open[i].formatting
		if between != nil && furthest-i > innerLoops {
			p.active.remove(between)
		}
		if between == nil || !between.listed {
			continue
		}
		if bookmark == nil {
			bookmark = between
		}
		n := p.copyElement(between)
		replacements = append(replacements, openElement{node: n, tag: between.tag, formatting: between})
		detach(lastNode)
		appendChild(n, lastNode)
		lastNode = n
	}
	detach(lastNode)
	p.locationIn(from - 1).insert(lastNode)

	wrapper := replacements[0].node
	for child := furthestBlock.FirstChild; child != nil; child = furthestBlock.FirstChild {
		detach(child)
		appendChild(wrapper, child)
	}
	appendChild(furthestBlock, wrapper)

	if bookmark != nil {
		p.active.moveAfter(f, bookmark)
	}
	slices.Reverse(replacements)
	p.open.replace(from, furthest+1, replacements)
}
