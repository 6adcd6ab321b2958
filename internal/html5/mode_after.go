package html5

import "golang.org/x/net/html/atom"

// afterBody serves "after body" and "after after body", which differ in where comments go.
func (p *parser) afterBody() {
	switch t := &p.token; {
	case t.kind == commentToken && p.mode == afterBody:
		appendChild(p.open.elements[1].node, p.newComment())
	case t.kind == commentToken:
		appendChild(p.open.elements[0].node, p.newComment())
	case t.kind == doctypeToken, t.kind == endOfFileToken:
	case t.kind == textToken && isSpace(t.text), t.startTag() == atom.Html:
		p.inBody()
	case t.endTag() == atom.Html:
		if p.context == nil {
			p.mode = afterAfterBody
		}
	default:
		p.processIn(inBody)
	}
}

// inOrAfterFrameset serves "in frameset", "after frameset" and "after after frameset".
func (p *parser) inOrAfterFrameset() {
	switch t, start, end := &p.token, p.token.startTag(), p.token.endTag(); {
	case start == atom.Html, start == atom.Noframes:
		p.inBody()
	case p.mode == afterAfterFrameset:
		switch t.kind {
		case textToken:
			p.textInBody(onlySpace(t.text))
		case commentToken:
			appendChild(p.open.elements[0].node, p.newComment())
		}
	case t.kind == textToken:
		p.insertText(onlySpace(t.text))
	case t.kind == commentToken:
		p.insertComment()
	case p.mode == afterFrameset:
		if end == atom.Html {
			p.mode = afterAfterFrameset
		}
	case start == atom.Frameset:
		p.insertElement()
	case start == atom.Frame:
		p.insertEmptyElement()
	case end == atom.Frameset && p.open.depth() > 1:
		if p.open.pop(); p.context == nil && p.open.current().tag != tagFrameset {
			p.mode = afterFrameset
		}
	}
}
