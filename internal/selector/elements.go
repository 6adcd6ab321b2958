package selector

import (
	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isTablePart(tag atom.Atom) bool {
	switch tag {
	case atom.Tr, atom.Td, atom.Th, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption, atom.Col, atom.Colgroup:
		return true
	}
	return false
}

// isBlock reports whether a reader sees a break on either side of the element.
func isBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Center, atom.Dd, atom.Details,
		atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main,
		atom.Menu, atom.Nav, atom.Ol, atom.Optgroup, atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table,
		atom.Title, atom.Ul:
		return true
	}
	return isTablePart(tag)
}

func isInline(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.Abbr, atom.B, atom.Big, atom.Cite, atom.Code, atom.Del, atom.Em, atom.Font, atom.I, atom.Ins, atom.Kbd,
		atom.Mark, atom.Q, atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Tt, atom.U:
		return true
	}
	return false
}

// isInvisible reports whether a browser leaves the element's text out of the page.
func isInvisible(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Head, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

func isHTMLElement(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Audio, atom.Base, atom.Button, atom.Canvas, atom.Embed, atom.Frame, atom.Frameset, atom.Img, atom.Input,
		atom.Label, atom.Link, atom.Marquee, atom.Meta, atom.Nobr, atom.Object, atom.Picture, atom.Select, atom.Source,
		atom.Svg, atom.Textarea, atom.Time, atom.Video:
		return true
	}
	return isBlock(tag) || isInline(tag) || isInvisible(tag)
}

// isInert reports whether n is a template, whose content is no part of the page. That of a shadow root is.
func isInert(n *html.Node) bool {
	return n.DataAtom == atom.Template && !htmlquery.ExistsAttr(n, "shadowrootmode")
}

func isTableBody(n *html.Node) bool {
	return n.DataAtom == atom.Tbody && n.Parent.DataAtom == atom.Table
}

func isCode(n *html.Node) bool { return n.DataAtom == atom.Script || n.DataAtom == atom.Style }
