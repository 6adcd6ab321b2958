package html5

import (
	"strings"

	"golang.org/x/net/html"
)

// parser is the tokenizer, the tree builder and the memory that they reuse.
type parser struct {
	tokenizer
	treeState
	open   stack
	active formattingList

	nodes    slab[html.Node]
	tags     slab[tag]
	pageTags map[tagName]*tag
	// joined holds the text nodes that were added to, so that adding more copies nothing.
	joined map[*html.Node]*strings.Builder
	// formOwners holds the form element pointer as it was when each control was inserted.
	formOwners map[*html.Node]*html.Node
	// noscripts are the elements whose content is still text.
	noscripts []*html.Node
}

// treeState is the part of the standard's parse state that starts afresh with each text.
type treeState struct {
	mode, originalMode insertionMode
	templateModes      []insertionMode
	pendingTableText   []string
	// context is the element that a fragment is parsed for, or nil.
	context    *tag
	head, form *html.Node
	// rootAttributes holds those of html and body, once a second tag has added to them.
	rootAttributes map[rootAttribute]bool

	scripting, framesetOK, quirks, fosterParenting bool
}

type insertionMode uint8

const (
	// The first three modes treat text and most tags alike.
	inBody insertionMode = iota
	inCell
	inCaption

	initial
	beforeHTML
	beforeHead
	inHead
	inHeadNoscript
	afterHead
	inTable
	inTableText
	inColumnGroup
	inTableBody
	inRow
	inTemplate
	afterBody
	inFrameset
	afterFrameset
	afterAfterBody
	afterAfterFrameset
	// afterPre is not the standard's. It lasts one token, to drop a first newline.
	afterPre
)

func newParser() *parser {
	p := new(parser)
	p.recycle()
	return p
}

// parse adds to root the document in text, or with a context, the fragment.
func (p *parser) parse(root *html.Node, text string, context *tag, scripting bool, run func(*parser)) {
	p.start(text)
	p.treeState = treeState{mode: initial, context: context, scripting: scripting, framesetOK: true}
	p.open.elements = append(p.open.elements[:0], openElement{node: root, tag: tagDocument})
	p.active.entries = p.active.entries[:0]
	if context != nil {
		p.open.push(root, tagHTML, nil)
		if context == tagTemplate {
			p.templateModes = append(p.templateModes, inTemplate)
		}
		p.resetInsertionMode()
	}
	run(p)
	p.open.closeInside(0)
}

// parseNoscripts turns the text of each noscript element into nodes.
func (p *parser) parseNoscripts() {
	for _, n := range p.noscripts {
		if text := n.FirstChild; text != nil {
			n.RemoveChild(text)
			p.parse(n, text.Data, tagTemplate, false, (*parser).run)
		}
	}
	p.noscripts = p.noscripts[:0]
}

// run is the main loop. Nearly all of a page is text, start tags and end tags
// that match the current node, inside the body, so those skip the dispatcher.
func (p *parser) run() {
	for input := p.input; p.nodesLeft >= 0; {
		if at := p.pos; p.mode <= inCaption && at+2 < len(input) && p.open.current().isPlainHTML() {
			switch {
			case input[at] != '<':
				p.textInBody(p.readText())
				continue
			case input[at+1] == '/':
				if p.closeCurrentNode() {
					continue
				}
			case isLetter(input[at+1]):
				if p.readTag(startTagToken, at+1); p.token.kind == startTagToken && !p.token.tag.is(tablePart) {
					p.startTagInBody()
					continue
				}
				if p.dispatch(); p.token.kind == endOfFileToken {
					return
				}
				continue
			}
		}
		p.readToken()
		if p.dispatch(); p.token.kind == endOfFileToken {
			return
		}
	}
}

// isPlainHTML is false for a foreign element, and for the root, which in a
// fragment stands for a context that may be foreign.
func (e *openElement) isPlainHTML() bool { return !e.tag.is(foreign) && e.tag != tagHTML }

// closeCurrentNode consumes the end tag ahead, if all it does is pop the current node.
func (p *parser) closeCurrentNode() bool {
	e := p.open.current()
	rest, name := p.input[p.pos+len("</"):], e.tag.name
	if len(rest) <= len(name) || rest[len(name)] != '>' || rest[:len(name)] != name || e.tag.is(ownEndRule) {
		return false
	}
	if e.formatting != nil && !p.active.removeIfLast(e.formatting) {
		return false
	}
	p.pos += len("</>") + len(name)
	p.open.pop()
	return true
}

// dispatch is the tree construction dispatcher.
func (p *parser) dispatch() {
	if p.isForeignContent() {
		p.inForeignContent()
	} else {
		p.processIn(p.mode)
	}
}

// processIn switches to a mode, and processes the token by its rules.
func (p *parser) processIn(mode insertionMode) {
	p.mode = mode
	switch mode {
	case initial:
		p.initial()
	case beforeHTML:
		p.beforeHTML()
	case beforeHead:
		p.beforeHead()
	case inHead:
		p.inHead()
	case inHeadNoscript:
		p.inHeadNoscript()
	case afterHead:
		p.afterHead()
	case inBody:
		p.inBody()
	case afterPre:
		p.afterPre()
	case inTable:
		p.inTable()
	case inTableText:
		p.inTableText()
	case inCaption:
		p.inCaption()
	case inColumnGroup:
		p.inColumnGroup()
	case inTableBody:
		p.inTableBody()
	case inRow:
		p.inRow()
	case inCell:
		p.inCell()
	case inTemplate:
		p.inTemplate()
	case afterBody, afterAfterBody:
		p.afterBody()
	case inFrameset, afterFrameset, afterAfterFrameset:
		p.inOrAfterFrameset()
	}
}

// resetInsertionMode chooses the mode from the open elements.
func (p *parser) resetInsertionMode() {
	t := p.context
	if i := p.open.findAny(tagTd, tagTh, tagTr, tagTbody, tagThead, tagTfoot, tagCaption, tagColgroup, tagTable,
		tagTemplate, tagHead, tagBody, tagFrameset); i > 0 {
		t = p.open.elements[i].tag
	} else if t == tagTd || t == tagTh || t == tagHead {
		t = tagBody
	}
	switch t {
	case tagTd, tagTh:
		p.mode = inCell
	case tagTr:
		p.mode = inRow
	case tagTbody, tagThead, tagTfoot:
		p.mode = inTableBody
	case tagCaption:
		p.mode = inCaption
	case tagColgroup:
		p.mode = inColumnGroup
	case tagTable:
		p.mode = inTable
	case tagTemplate:
		p.mode = p.templateModes[len(p.templateModes)-1]
	case tagHead:
		p.mode = inHead
	case tagFrameset:
		p.mode = inFrameset
	case tagHTML, nil:
		p.mode = afterHead
		if p.head == nil {
			p.mode = beforeHead
		}
	default:
		p.mode = inBody
	}
}

// recycle forgets the page, and keeps a bounded amount of memory for the next.
func (p *parser) recycle() {
	p.tokenizer.recycle()
	p.treeState = treeState{}
	p.open.recycle()
	p.active.entries = recycleList(p.active.entries)
	p.active.slab.recycle()
	p.nodes.recycle()
	p.tags.recycle()
	p.pageTags = recycleMap(p.pageTags)
	p.joined = recycleMap(p.joined)
	p.formOwners = recycleMap(p.formOwners)
	p.noscripts = recycleList(p.noscripts)
}
