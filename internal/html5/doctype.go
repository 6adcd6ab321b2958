package html5

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// doctype is the standard's DOCTYPE token.
type doctype struct {
	name, public, system string
	hasPublic, hasSystem bool
	forceQuirks          bool
}

// readDoctype reads what stands between "<!doctype" and ">".
func (z *tokenizer) readDoctype(s string) (d doctype) {
	s = strings.TrimLeft(s, whiteSpace)
	end := strings.IndexAny(s, whiteSpace)
	if end < 0 {
		end = len(s)
	}
	d.name, s = z.lowerName(s[:end]), strings.TrimLeft(s[end:], whiteSpace)
	switch {
	case s == "":
	case hasPrefixFold(s, "public"):
		if d.public, d.hasPublic, s = d.cutIdentifier(s[len("public"):]); !isSpace(s) {
			d.system, d.hasSystem, _ = d.cutIdentifier(s)
		}
	case hasPrefixFold(s, "system"):
		d.system, d.hasSystem, _ = d.cutIdentifier(s[len("system"):])
	default:
		d.forceQuirks = true
	}
	return d
}

// cutIdentifier reads a quoted identifier. One that is missing or unclosed forces quirks.
func (d *doctype) cutIdentifier(s string) (identifier string, found bool, rest string) {
	s = strings.TrimLeft(s, whiteSpace)
	if s == "" || s[0] != '"' && s[0] != '\'' {
		d.forceQuirks = true
		return "", false, ""
	}
	identifier, rest, closed := strings.Cut(s[1:], s[:1])
	d.forceQuirks = d.forceQuirks || !closed
	return identifier, true, rest
}

func (p *parser) insertDoctype() {
	d := p.readDoctype(p.token.text)
	n := p.newNode(html.DoctypeNode, d.name)
	list := p.attributes.spare()
	if d.hasPublic {
		list = append(list, html.Attribute{Key: "public", Val: d.public})
	}
	if d.hasSystem {
		list = append(list, html.Attribute{Key: "system", Val: d.system})
	}
	n.Attr = p.attributes.keep(list)
	appendChild(p.open.current().node, n)
	p.quirks = d.isQuirky()
}

// isQuirky reports whether the document is in quirks mode, where a table does not close a p.
func (d *doctype) isQuirky() bool {
	isPublic := func(id string) bool { return equalFold(d.public, id) }
	startsPublic := func(prefix string) bool { return hasPrefixFold(d.public, prefix) }
	return d.forceQuirks || d.name != "html" ||
		isPublic("-//w3o//dtd w3 html strict 3.0//en//") || isPublic("-/w3c/dtd html 4.0 transitional/en") || isPublic("html") ||
		equalFold(d.system, "http://www.ibm.com/data/dtd/v11/ibmxhtml1-transitional.dtd") ||
		slices.ContainsFunc(quirkyPublicPrefixes, startsPublic) ||
		!d.hasSystem && (startsPublic("-//w3c//dtd html 4.01 frameset//") || startsPublic("-//w3c//dtd html 4.01 transitional//"))
}

var quirkyPublicPrefixes = []string{
	"+//silmaril//dtd html pro v0r11 19970101//",
	"-//as//dtd html 3.0 aswedit + extensions//",
	"-//advasoft ltd//dtd html 3.0 aswedit + extensions//",
	"-//ietf//dtd html 2.0 level 1//",
	"-//ietf//dtd html 2.0 level 2//",
	"-//ietf//dtd html 2.0 strict level 1//",
	"-//ietf//dtd html 2.0 strict level 2//",
	"-//ietf//dtd html 2.0 strict//",
	"-//ietf//dtd html 2.0//",
	"-//ietf//dtd html 2.1e//",
	"-//ietf//dtd html 3.0//",
	"-//ietf//dtd html 3.2 final//",
	"-//ietf//dtd html 3.2//",
	"-//ietf//dtd html 3//",
	"-//ietf//dtd html level 0//",
	"-//ietf//dtd html level 1//",
	"-//ietf//dtd html level 2//",
	"-//ietf//dtd html level 3//",
	"-//ietf//dtd html strict level 0//",
	"-//ietf//dtd html strict level 1//",
	"-//ietf//dtd html strict level 2//",
	"-//ietf//dtd html strict level 3//",
	"-//ietf//dtd html strict//",
	"-//ietf//dtd html//",
	"-//metrius//dtd metrius presentational//",
	"-//microsoft//dtd internet explorer 2.0 html strict//",
	"-//microsoft//dtd internet explorer 2.0 html//",
	"-//microsoft//dtd internet explorer 2.0 tables//",
	"-//microsoft//dtd internet explorer 3.0 html strict//",
	"-//microsoft//dtd internet explorer 3.0 html//",
	"-//microsoft//dtd internet explorer 3.0 tables//",
	"-//netscape comm. corp.//dtd html//",
	"-//netscape comm. corp.//dtd strict html//",
	"-//o'reilly and associates//dtd html 2.0//",
	"-//o'reilly and associates//dtd html extended 1.0//",
	"-//o'reilly and associates//dtd html extended relaxed 1.0//",
	"-//sq//dtd html 2.0 hotmetal + extensions//",
	"-//softquad software//dtd hotmetal pro 6.0::19990601::extensions to html 4.0//",
	"-//softquad//dtd hotmetal pro 4.0::19971010::extensions to html 4.0//",
	"-//spyglass//dtd html 2.0 extended//",
	"-//sun microsystems corp.//dtd hotjava html//",
	"-//sun microsystems corp.//dtd hotjava strict html//",
	"-//w3c//dtd html 3 1995-03-24//",
	"-//w3c//dtd html 3.2 draft//",
	"-//w3c//dtd html 3.2 final//",
	"-//w3c//dtd html 3.2//",
	"-//w3c//dtd html 3.2s draft//",
	"-//w3c//dtd html 4.0 frameset//",
	"-//w3c//dtd html 4.0 transitional//",
	"-//w3c//dtd html experimental 19960712//",
	"-//w3c//dtd html experimental 970421//",
	"-//w3c//dtd w3 html//",
	"-//w3o//dtd w3 html 3.0//",
	"-//webtechs//dtd mozilla html 2.0//",
	"-//webtechs//dtd mozilla html//",
}
