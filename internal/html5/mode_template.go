package html5

import "golang.org/x/net/html/atom"

// inTemplate lets the first start tag decide which mode the content is in.
func (p *parser) inTemplate() {
	t := &p.token
	if t.kind != startTagToken || t.tag.is(headContent) {
		if t.kind != endTagToken || t.tag == tagTemplate {
			p.inBody()
		}
		return
	}
	mode := inBody
	switch t.tag.atom {
	case atom.Caption, atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead:
		mode = inTable
	case atom.Col:
		mode = inColumnGroup
	case atom.Tr:
		mode = inTableBody
	case atom.Td, atom.Th:
		mode = inRow
	}
	p.templateModes[len(p.templateModes)-1] = mode
	p.processIn(mode)
}

func (p *parser) hasOpenTemplate() bool { return p.open.find(tagTemplate) > 0 }

func (p *parser) openTemplate() {
	p.insertElement()
	p.active.pushMarker()
	p.templateModes = append(p.templateModes, inTemplate)
	p.mode, p.framesetOK = inTemplate, false
}

func (p *parser) closeTemplate() {
	if p.open.close(p.open.find(tagTemplate)) {
		p.active.clearToLastMarker()
		p.templateModes = p.templateModes[:len(p.templateModes)-1]
		p.resetInsertionMode()
	}
}

// endOfFileInTemplate closes any templates, since one in the head leaves the body still to be made.
func (p *parser) endOfFileInTemplate() {
	if !p.hasOpenTemplate() {
		return
	}
	for p.hasOpenTemplate() {
		p.closeTemplate()
	}
	p.processIn(p.mode)
}
