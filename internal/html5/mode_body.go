package html5

import (
	"strings"

	"golang.org/x/net/html/atom"
)

func (p *parser) inBody() {
	switch p.token.kind {
	case textToken:
		p.textInBody(p.token.text)
	case commentToken:
		p.insertComment()
	case startTagToken:
		p.startTagInBody()
	case endTagToken:
		p.endTagInBody()
	case endOfFileToken:
		p.endOfFileInTemplate()
	}
}

func (p *parser) textInBody(text string) {
	if text = p.replaceNUL(text, ""); text == "" {
		return
	}
	p.reconstructFormatting()
	p.insertText(text)
	if p.framesetOK && !isSpace(text) {
		p.framesetOK = false
	}
}

func (p *parser) afterPre() {
	if t := &p.token; t.kind == textToken {
		t.text = strings.TrimPrefix(t.text, "\n")
	}
	p.processIn(p.originalMode)
}

func (p *parser) closeParagraph() {
	if p.open.find(tagP) > 0 {
		p.open.close(p.open.inButtonScope(tagP))
	}
}

func (p *parser) startTagInBody() {
	switch t := p.token.tag; {
	case t.is(block):
		p.closeParagraph()
		p.insertElement()
	case t.is(formatting):
		p.startFormatting(t)
	case !t.is(special | ownStartRule):
		p.reconstructFormatting()
		p.insertElement()
	case t.is(heading):
		p.closeParagraph()
		if p.open.current().tag.is(heading) {
			p.open.pop()
		}
		p.insertElement()
	case t.is(headContent):
		p.insertHeadContent()
	default:
		p.startByOwnRule(t)
	}
}

func (p *parser) startFormatting(t *tag) {
	switch t.atom {
	case atom.A:
		if f := p.active.find(t); f != nil {
			unclosed := f.node
			p.adoptionAgency(t)
			if f.node == unclosed {
				p.active.remove(f)
				if f.index > 0 {
					p.open.remove(f.index)
				}
			}
		}
	case atom.Nobr:
		p.reconstructFormatting()
		if p.open.inScope(t) > 0 {
			p.adoptionAgency(t)
		}
	}
	p.reconstructFormatting()
	p.insertFormattingElement()
}

// startByOwnRule ignores the tags that it has no case for: frame, head and the parts of a table.
func (p *parser) startByOwnRule(t *tag) {
	switch t.atom {
	case atom.Li:
		p.startListItem(p.open.find(tagLi))
	case atom.Dd, atom.Dt:
		p.startListItem(p.open.findAny(tagDd, tagDt))
	case atom.Image:
		p.token.tag = tagImg
		fallthrough
	case atom.Area, atom.Br, atom.Embed, atom.Img, atom.Keygen, atom.Wbr:
		p.reconstructFormatting()
		p.insertEmptyElement()
		p.framesetOK = false
	case atom.Param, atom.Source, atom.Track:
		p.insertEmptyElement()
	case atom.Hr:
		p.closeParagraph()
		if p.open.inScope(tagSelect) > 0 {
			p.open.generateImpliedEndTags(nil)
		}
		p.insertEmptyElement()
		p.framesetOK = false
	case atom.Html, atom.Body, atom.Frameset:
		p.startRootAgain(t)
	case atom.Form, atom.Button, atom.Input, atom.Select, atom.Option, atom.Optgroup:
		p.startFormPart(t)
	case atom.Pre, atom.Listing:
		p.closeParagraph()
		p.insertElement()
		p.originalMode, p.mode, p.framesetOK = p.mode, afterPre, false
	case atom.Plaintext:
		p.closeParagraph()
		p.insertElement()
		p.textInBody(p.readPlainText())
	case atom.Applet, atom.Marquee, atom.Object:
		p.reconstructFormatting()
		p.insertElement()
		p.active.pushMarker()
		p.framesetOK = false
	case atom.Table:
		if !p.quirks {
			p.closeParagraph()
		}
		p.insertElement()
		p.mode, p.framesetOK = inTable, false
	case atom.Xmp:
		p.closeParagraph()
		p.reconstructFormatting()
		fallthrough
	case atom.Textarea, atom.Iframe:
		p.framesetOK = false
		fallthrough
	case atom.Noembed:
		p.rawTextElement()
	case atom.Noscript:
		if p.scripting {
			p.rawTextElement()
		} else {
			p.reconstructFormatting()
			p.insertElement()
		}
	case atom.Rb, atom.Rtc:
		p.startRubyPart(nil)
	case atom.Rp, atom.Rt:
		p.startRubyPart(tagRtc)
	case atom.Math, atom.Svg:
		p.reconstructFormatting()
		p.insertForeignElement(t.name)
	}
}

func (p *parser) startListItem(previous int) {
	p.framesetOK = false
	p.open.close(within(previous, p.open.current().nearest.listItem))
	p.closeParagraph()
	p.insertElement()
}

func (p *parser) startRubyPart(leaveOpen *tag) {
	if p.open.inScope(tagRuby) > 0 {
		p.open.generateImpliedEndTags(leaveOpen)
	}
	p.insertElement()
}

// startRootAgain takes an html, body or frameset tag that comes too late.
func (p *parser) startRootAgain(t *tag) {
	switch body := p.open.find(tagBody); {
	case p.hasOpenTemplate():
	case t == tagHTML && p.context == nil:
		p.addAttributes(p.open.elements[1].node)
	case t == tagBody && body > 0:
		p.addAttributes(p.open.elements[body].node)
		p.framesetOK = false
	case t == tagFrameset && body > 0 && p.framesetOK:
		detach(p.open.elements[body].node)
		p.open.close(body)
		p.insertElement()
		p.mode = inFrameset
	}
}

func (p *parser) startFormPart(t *tag) {
	switch t.atom {
	case atom.Form:
		if inTemplate := p.hasOpenTemplate(); p.form == nil || inTemplate {
			p.closeParagraph()
			if form := p.insertElement(); !inTemplate {
				p.form = form
			}
		}
		return
	case atom.Input:
		if p.context != tagSelect {
			p.open.close(p.open.inScope(tagSelect))
			p.reconstructFormatting()
			p.insertEmptyElement()
			p.framesetOK = p.framesetOK && p.token.attributeIs("type", "hidden")
		}
		return
	case atom.Button:
		p.open.close(p.open.inScope(tagButton))
		p.framesetOK = false
	case atom.Select:
		if p.context == tagSelect || p.open.close(p.open.inScope(tagSelect)) {
			return
		}
		p.framesetOK = false
	case atom.Option, atom.Optgroup:
		switch inSelect := p.open.inScope(tagSelect) > 0; {
		case inSelect && t == tagOptgroup:
			p.open.generateImpliedEndTags(nil)
		case inSelect:
			p.open.generateImpliedEndTags(tagOptgroup)
		case p.open.current().tag.atom == atom.Option:
			p.open.pop()
		}
	}
	p.reconstructFormatting()
	p.insertElement()
}

// endTagInBody leaves out "generate implied end tags" wherever the same
// elements are popped straight after, since it only decides on a parse error.
func (p *parser) endTagInBody() {
	switch t := p.token.tag; t.atom {
	case atom.Template:
		p.closeTemplate()
	case atom.Body, atom.Html:
		if p.open.inScope(tagBody) > 0 {
			if p.mode = afterBody; t == tagHTML {
				p.afterBody()
			}
		}
	case atom.Form:
		p.closeForm()
	case atom.P:
		if !p.open.close(p.open.inButtonScope(t)) {
			p.insertNode(p.newElement(t, nil))
		}
	case atom.Li:
		p.open.close(p.open.inListItemScope(t))
	case atom.Button, atom.Dd, atom.Dt, atom.Listing, atom.Pre, atom.Select:
		p.open.close(p.open.inScope(t))
	case atom.Applet, atom.Marquee, atom.Object:
		if p.open.close(p.open.inScope(t)) {
			p.active.clearToLastMarker()
		}
	case atom.Br:
		p.token.attributes = nil
		p.startByOwnRule(t)
	default:
		switch {
		case t.is(block):
			p.open.close(p.open.inScope(t))
		case t.is(heading):
			p.open.close(within(p.open.findAny(headingTags...), p.open.current().nearest.scope))
		case t.is(formatting):
			p.adoptionAgency(t)
		default:
			p.anyOtherEndTag(t)
		}
	}
}

func (p *parser) anyOtherEndTag(t *tag) {
	p.open.close(within(p.open.find(t), p.open.current().nearest.special))
}

func (p *parser) closeForm() {
	i := p.open.inScope(tagForm)
	if p.hasOpenTemplate() {
		p.open.close(i)
		return
	}
	if i > 0 && p.open.elements[i].node == p.form {
		p.open.generateImpliedEndTags(nil)
		p.open.remove(i)
	}
	p.form = nil
}
