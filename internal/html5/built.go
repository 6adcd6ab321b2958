package html5

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// runBuilt is the main loop for a tree that a browser has written out. Every element there has its end tag,
// so the standard's rules for mending markup would only undo what scripts have built, such as a div in a p.
func (p *parser) runBuilt() {
	for p.nodesLeft >= 0 {
		p.readToken()
		switch t := &p.token; t.kind {
		case endOfFileToken:
			return
		case textToken:
			p.insertText(t.text)
		case commentToken:
			p.insertComment()
		case startTagToken:
			p.startBuilt()
		case endTagToken:
			if current := p.open.current().tag; p.open.depth() > 0 && strings.EqualFold(current.name, t.tag.name) {
				p.open.pop()
			} else {
				p.open.close(p.open.find(t.tag))
			}
		case doctypeToken:
		}
	}
}

func (p *parser) startBuilt() {
	if p.isForeignContent() && !p.token.leavesForeignContent() {
		p.insertForeignElement(p.adjustedCurrentTag().namespace)
		return
	}
	switch p.token.tag.atom {
	case atom.Svg:
		p.insertForeignElement(svg)
	case atom.Math:
		p.insertForeignElement(mathML)
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Xmp, atom.Iframe, atom.Noembed, atom.Noframes, atom.Noscript:
		p.rawTextElement()
	case atom.Area, atom.Base, atom.Basefont, atom.Bgsound, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img,
		atom.Input, atom.Keygen, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		p.insertEmptyElement()
	default:
		p.insertElement()
	}
}
