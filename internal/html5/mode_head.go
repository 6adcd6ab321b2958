package html5

import "golang.org/x/net/html/atom"

// This file has the insertion modes that come before the body. In each, a token
// that no case returns for is the standard's "anything else".

func (p *parser) initial() {
	switch t := &p.token; t.kind {
	case textToken:
		if t.cutSpace(); t.text == "" {
			return
		}
	case commentToken:
		p.insertComment()
		return
	case doctypeToken:
		p.insertDoctype()
		p.mode = beforeHTML
		return
	}
	p.quirks = true
	p.processIn(beforeHTML)
}

// passedBeforeBody deals with what these modes treat alike, and reports whether
// that was all of the token: white space, comments, doctypes and stray end tags.
func (p *parser) passedBeforeBody() bool {
	switch t := &p.token; t.kind {
	case textToken:
		if space := t.cutSpace(); p.mode != beforeHTML && p.mode != beforeHead {
			p.insertText(space)
		}
		return t.text == ""
	case commentToken:
		p.insertComment()
		return true
	case doctypeToken:
		return true
	case endTagToken:
		return t.tag != tagHead && t.tag != tagBody && t.tag != tagHTML && t.tag != tagBr
	}
	return false
}

func (p *parser) beforeHTML() {
	switch {
	case p.passedBeforeBody():
	case p.token.startTag() == atom.Html:
		p.insertElement()
		p.mode = beforeHead
	default:
		p.insertImplied(tagHTML)
		p.processIn(beforeHead)
	}
}

func (p *parser) beforeHead() {
	switch start := p.token.startTag(); {
	case p.passedBeforeBody():
	case start == atom.Html:
		p.inBody()
	case start == atom.Head:
		p.head, p.mode = p.insertElement(), inHead
	default:
		p.head = p.insertImplied(tagHead)
		p.processIn(inHead)
	}
}

func (p *parser) inHead() {
	switch start, end := p.token.startTag(), p.token.endTag(); {
	case end == atom.Template:
		p.closeTemplate()
	case p.passedBeforeBody(), start == atom.Head:
	case start == atom.Html:
		p.inBody()
	case p.token.starts(headContent):
		p.insertHeadContent()
	case start == atom.Noscript && p.scripting:
		p.rawTextElement()
	case start == atom.Noscript:
		p.insertElement()
		p.mode = inHeadNoscript
	case end == atom.Head:
		p.open.pop()
		p.mode = afterHead
	default:
		p.open.pop()
		p.processIn(afterHead)
	}
}

// insertHeadContent has the rules of "in head" that other modes borrow.
func (p *parser) insertHeadContent() {
	switch p.token.tag.atom {
	case atom.Title, atom.Noframes, atom.Style, atom.Script:
		p.rawTextElement()
	case atom.Template:
		p.openTemplate()
	default:
		p.insertEmptyElement()
	}
}

func (p *parser) inHeadNoscript() {
	switch p.token.startTag() {
	case atom.Html:
		p.inBody()
		return
	case atom.Basefont, atom.Bgsound, atom.Link, atom.Meta, atom.Noframes, atom.Style:
		p.insertHeadContent()
		return
	case atom.Head, atom.Noscript:
		return
	}
	switch end := p.token.endTag(); {
	case end == atom.Noscript:
		p.open.pop()
		p.mode = inHead
	case p.passedBeforeBody(), end != 0 && end != atom.Br:
	default:
		p.open.pop()
		p.processIn(inHead)
	}
}

func (p *parser) afterHead() {
	switch start := p.token.startTag(); {
	case p.passedBeforeBody(), start == atom.Head, p.token.endTag() == atom.Head:
	case start == atom.Html:
		p.inBody()
	case start == atom.Body:
		p.insertElement()
		p.mode, p.framesetOK = inBody, false
	case start == atom.Frameset:
		p.insertElement()
		p.mode = inFrameset
	case p.token.starts(headContent):
		p.open.push(p.head, tagHead, nil)
		p.insertHeadContent()
		p.open.remove(p.open.find(tagHead))
	default:
		p.insertImplied(tagBody)
		p.framesetOK = true // A template in the head does not rule out a frameset.
		p.processIn(inBody)
	}
}
