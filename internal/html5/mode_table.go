package html5

import (
	"slices"

	"golang.org/x/net/html/atom"
)

func (p *parser) inTable() {
	switch t := &p.token; t.kind {
	case textToken:
		if current := p.open.current().tag; current.is(fosters) || current == tagTemplate {
			p.originalMode = p.mode
			p.processIn(inTableText)
		} else {
			p.fosterParent()
		}
	case startTagToken:
		p.startTagInTable()
	case endTagToken:
		switch {
		case t.tag == tagTable:
			p.closeTable()
		case t.tag == tagBody, t.tag == tagHTML, t.tag.is(tablePart):
		default:
			p.fosterParent()
		}
	default:
		p.inBody()
	}
}

// fosterParent takes a token that does not belong in a table, and puts what it makes before the table.
func (p *parser) fosterParent() {
	p.fosterParenting = true
	p.inBody()
	p.fosterParenting = false
}

func (p *parser) startTagInTable() {
	t := &p.token
	if t.tag.is(tablePart) {
		p.open.clearBackTo(tagTable)
	}
	switch t.tag.atom {
	case atom.Caption:
		p.active.pushMarker()
		p.insertElement()
		p.mode = inCaption
	case atom.Colgroup:
		p.insertElement()
		p.mode = inColumnGroup
	case atom.Col:
		p.insertImplied(tagColgroup)
		p.processIn(inColumnGroup)
	case atom.Tbody, atom.Tfoot, atom.Thead:
		p.insertElement()
		p.mode = inTableBody
	case atom.Td, atom.Th, atom.Tr:
		p.insertImplied(tagTbody)
		p.processIn(inTableBody)
	case atom.Table:
		if p.closeTable() {
			p.dispatch()
		}
	case atom.Style, atom.Script, atom.Template:
		p.insertHeadContent()
	case atom.Form:
		if p.form == nil && !p.hasOpenTemplate() {
			p.form = p.insertEmptyElement()
		}
	default:
		if t.tag.atom == atom.Input && t.attributeIs("type", "hidden") {
			p.insertEmptyElement()
		} else {
			p.fosterParent()
		}
	}
}

func (p *parser) closeTable() bool {
	closed := p.open.close(p.open.inTableScope(tagTable))
	if closed {
		p.resetInsertionMode()
	}
	return closed
}

// inTableText gathers text, which stays in the table only if all of it is white space.
func (p *parser) inTableText() {
	if p.token.kind == textToken {
		p.pendingTableText = append(p.pendingTableText, p.replaceNUL(p.token.text, ""))
		return
	}
	p.fosterParenting = slices.ContainsFunc(p.pendingTableText, func(text string) bool { return !isSpace(text) })
	for _, text := range p.pendingTableText {
		if p.fosterParenting {
			p.textInBody(text)
		} else {
			p.insertText(text)
		}
	}
	p.fosterParenting, p.pendingTableText = false, p.pendingTableText[:0]
	p.processIn(p.originalMode)
}

func (p *parser) inCaption() {
	switch end := p.token.endTag(); {
	case end == atom.Caption, end == atom.Table, p.token.starts(tablePart):
		if p.open.close(p.open.inTableScope(tagCaption)) {
			p.active.clearToLastMarker()
			if p.mode = inTable; end != atom.Caption {
				p.inTable()
			}
		}
	case end == atom.Body, end == atom.Html, p.token.ends(tablePart):
	default:
		p.inBody()
	}
}

func (p *parser) inColumnGroup() {
	t, isOpen := &p.token, p.open.current().tag == tagColgroup
	if t.kind == textToken {
		if !isOpen {
			t.text = onlySpace(t.text)
		}
		if p.insertText(t.cutSpace()); t.text == "" {
			return
		}
	}
	switch start, end := t.startTag(), t.endTag(); {
	case t.kind == commentToken, t.kind == doctypeToken, t.kind == endOfFileToken,
		start == atom.Html, start == atom.Template, end == atom.Template:
		p.inBody()
	case start == atom.Col:
		p.insertEmptyElement()
	case end == atom.Col, !isOpen:
	default:
		p.open.pop()
		if p.mode = inTable; end != atom.Colgroup {
			p.inTable()
		}
	}
}

func (p *parser) inTableBody() {
	switch t, start := &p.token, p.token.startTag(); {
	case start == atom.Tr:
		p.open.clearBackTo(tagTbody, tagTfoot, tagThead)
		p.insertElement()
		p.mode = inRow
	case start == atom.Td, start == atom.Th:
		p.open.clearBackTo(tagTbody, tagTfoot, tagThead)
		p.insertImplied(tagTr)
		p.processIn(inRow)
	case t.ends(tableSection):
		if p.open.close(p.open.inTableScope(t.tag)) {
			p.mode = inTable
		}
	case t.starts(tablePart), t.endTag() == atom.Table:
		if p.open.close(p.open.inTableScope(tagTbody, tagTfoot, tagThead)) {
			p.processIn(inTable)
		}
	default:
		p.inTable()
	}
}

func (p *parser) inRow() {
	switch t, start, end := &p.token, p.token.startTag(), p.token.endTag(); {
	case start == atom.Td, start == atom.Th:
		p.open.clearBackTo(tagTr)
		p.insertElement()
		p.active.pushMarker()
		p.mode = inCell
	case end == atom.Tr, end == atom.Table, t.starts(tablePart), t.ends(tableSection) && p.open.inTableScope(t.tag) > 0:
		if p.open.close(p.open.inTableScope(tagTr)) {
			if p.mode = inTableBody; end != atom.Tr {
				p.inTableBody()
			}
		}
	default:
		p.inTable()
	}
}

func (p *parser) inCell() {
	switch t, end := &p.token, p.token.endTag(); {
	case end == atom.Td, end == atom.Th:
		if p.open.inTableScope(t.tag) > 0 {
			p.closeCell()
		}
	case t.starts(tablePart), t.ends(fosters) && p.open.inTableScope(t.tag) > 0:
		p.closeCell()
		p.inRow()
	case end == atom.Body, end == atom.Html, t.ends(tablePart | fosters):
	default:
		p.inBody()
	}
}

func (p *parser) closeCell() {
	p.open.close(p.open.findAny(tagTd, tagTh))
	p.active.clearToLastMarker()
	p.mode = inRow
}
