package html5

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// tag is an element's name and namespace, and what the standard says of them.
// There is one for each name, so tags are compared by pointer.
type tag struct {
	name, namespace string
	// atom is zero for a foreign element, so that no rule for HTML matches it.
	atom     atom.Atom
	dataAtom atom.Atom
	category category
	// id numbers tags from zero.
	id int32
}

func (t *tag) is(c category) bool { return t.category&c != 0 }

// category is a set of the groups that the standard's rules name.
type category uint32

const (
	special category = 1 << iota
	formatting
	// scopeBoundary elements hide those around them from "has an element in scope".
	scopeBoundary
	// listItemBoundary elements stop a new li, dd or dt from closing an earlier one.
	listItemBoundary
	// impliedEnd elements are closed by "generate implied end tags".
	impliedEnd
	// block elements close a p when they start, and need nothing more.
	block
	heading
	// headContent start tags follow the rules of "in head" wherever they are.
	headContent
	// tablePart start tags end a cell or a caption.
	tablePart
	tableSection
	// fosters marks the elements whose misplaced content goes before the table.
	fosters
	// leavesForeign start tags end SVG and MathML.
	leavesForeign
	// ownStartRule marks the other start tags that have a rule in "in body".
	ownStartRule
	// ownEndRule end tags do more than pop, even when they match the current node.
	ownEndRule
	foreign
	htmlIntegrationPoint
	mathTextIntegrationPoint
)

var categories = map[category]string{
	special: `address applet area article aside base basefont bgsound blockquote body br button caption center col colgroup
		dd details dir div dl dt embed fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header
		hgroup hr html iframe img input keygen li link listing main marquee menu meta nav noembed noframes noscript object
		ol p param plaintext pre script search section select source style summary table tbody td template textarea tfoot
		th thead title tr track ul wbr xmp`,
	formatting:    `a b big code em font i nobr s small strike strong tt u`,
	scopeBoundary: `applet caption html marquee object select table td template th`,
	impliedEnd:    `dd dt li optgroup option p rb rp rt rtc`,
	block: `address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer header
		hgroup main menu nav ol p search section summary ul`,
	heading:      `h1 h2 h3 h4 h5 h6`,
	headContent:  `base basefont bgsound link meta noframes script style template title`,
	tablePart:    `caption col colgroup tbody td tfoot th thead tr`,
	tableSection: `tbody tfoot thead`,
	fosters:      `table tbody tfoot thead tr`,
	leavesForeign: `b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing
		menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`,
	ownStartRule: `image math optgroup option rb rp rt rtc svg`,
	ownEndRule:   `applet body caption form html marquee object td template th`,
	// These are listed only so that they are found quickly.
	0: `abbr audio cite del ins label legend mark path picture q time use video`,
}

// knownTags is a hash table of the tags above, shared by all parsers.
var knownTags, knownTagCount = tabulateTags()

const tagSlots = 1024

func tagSlot(name string) uint {
	n := uint(len(name))
	return (uint(name[0])*97 + uint(name[n/2])*29 + uint(name[n-1])*11 + n*251) % tagSlots
}

func tabulateTags() (table *[tagSlots]*tag, count int32) {
	table = new([tagSlots]*tag)
	for c, names := range categories {
		for name := range strings.FieldsSeq(names) {
			slot := tagSlot(name)
			for table[slot] != nil && table[slot].name != name {
				slot = (slot + 1) % tagSlots
			}
			if table[slot] == nil {
				a := atom.Lookup([]byte(name))
				table[slot] = &tag{name: name, atom: a, dataAtom: a, id: count}
				count++
			}
			table[slot].category |= c
			if c == special && name != "address" && name != "div" && name != "p" {
				table[slot].category |= listItemBoundary
			}
		}
	}
	return table, count
}

func knownTag(name string) *tag {
	for slot := tagSlot(name); ; slot = (slot + 1) % tagSlots {
		if t := knownTags[slot]; t == nil || t.name == name {
			return t
		}
	}
}

// The tags that rules create or look for.
var (
	tagBody     = knownTag("body")
	tagBr       = knownTag("br")
	tagButton   = knownTag("button")
	tagCaption  = knownTag("caption")
	tagColgroup = knownTag("colgroup")
	tagDd       = knownTag("dd")
	tagDt       = knownTag("dt")
	tagForm     = knownTag("form")
	tagFrameset = knownTag("frameset")
	tagHead     = knownTag("head")
	tagHTML     = knownTag("html")
	tagImg      = knownTag("img")
	tagLi       = knownTag("li")
	tagOl       = knownTag("ol")
	tagOptgroup = knownTag("optgroup")
	tagP        = knownTag("p")
	tagRtc      = knownTag("rtc")
	tagRuby     = knownTag("ruby")
	tagSelect   = knownTag("select")
	tagTable    = knownTag("table")
	tagTbody    = knownTag("tbody")
	tagTd       = knownTag("td")
	tagTemplate = knownTag("template")
	tagTfoot    = knownTag("tfoot")
	tagTh       = knownTag("th")
	tagThead    = knownTag("thead")
	tagTr       = knownTag("tr")
	tagUl       = knownTag("ul")

	headingTags = []*tag{knownTag("h1"), knownTag("h2"), knownTag("h3"), knownTag("h4"), knownTag("h5"), knownTag("h6")}
)

// tagName is a name in lower case, and its namespace.
type tagName struct{ namespace, name string }

// pageTag finds or makes a tag that is not among the known ones.
func (p *parser) pageTag(namespace, name string) *tag {
	key := tagName{namespace, name}
	if t := p.pageTags[key]; t != nil {
		return t
	}
	p.nodesLeft-- // A tag costs as much as a node, and an end tag alone can make one.
	t := p.tags.next()
	t.name, t.namespace, t.id = name, namespace, p.open.addTag()
	if namespace == "" {
		t.atom = atom.Lookup([]byte(name))
		t.dataAtom = t.atom
	} else {
		describeForeign(t)
	}
	p.pageTags[key] = t
	return t
}
