package induce

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/selector"
)

// A caption is a few words of the page that may say what a value is.
type caption struct {
	words string
	// node is the text that has them.
	node *html.Node
	cost int
	// between counts the texts that part it from the value.
	between int
	// isGuess says that nothing marks it as a label.
	isGuess bool
}

const (
	maxCaptionLength = 48
	// maxBetween is how many texts before a place are looked at.
	maxBetween = 6
)

// inlineLabel is a label that shares its text with the value.
var inlineLabel = regexp.MustCompile(`(?:^|[|·•;] )(\pL[^:：|·•;]{0,39}?) ?(?::(?: |$)|：)`)

func isCaption(text string) bool {
	return len(text) <= maxCaptionLength && strings.ContainsFunc(text, unicode.IsLetter) && !IsGenerated(text)
}

// captions lists the labels in a place's own text, and the short texts before it up to the first that is marked as a label.
func (r *router) captions(p Place) (found []caption) {
	add := func(c caption, isMarked bool) {
		bonus := r.hint.bonus(c.words)
		if !isCaption(c.words) || !isMarked && r.isOfRecord(c) {
			return
		}
		if c.cost = c.between*costFarLabel - bonus; !isMarked {
			if c.cost += costUnmarked; bonus == 0 && !r.proven || strings.ContainsAny(c.words, "0123456789") {
				c.cost += costUnproven
			}
			c.isGuess = bonus == 0
			c.cost += max(0, len(Words(c.words))-3) * costLongLabel
			if c.node.Parent.DataAtom == atom.A && bonus == 0 {
				c.cost += 5 * costLongLabel
			}
			// A label is most often set apart from the texts around it, as a line of an address or an entry of a list is not.
			if bonus == 0 && !isSetApart(c.node) {
				c.cost += costUnmarked
			}
		}
		found = append(found, c)
	}
	n := p.Element
	if p.ownText != nil {
		n = p.ownText
	}
	if p.attribute == "" && len(p.Text) < 8*maxCaptionLength {
		for _, m := range inlineLabel.FindAllStringSubmatch(p.Text, maxBetween) {
			if !r.own.in(m[1]) {
				add(caption{words: m[1]}, true)
			}
		}
	}
	for between := 0; between < maxBetween; {
		if n = textBefore(n, r.top); n == nil {
			break
		}
		text, _ := r.Node.At(n).Text()
		if !strings.ContainsFunc(text, isAlnum) {
			continue
		}
		c := caption{words: strings.TrimRight(text, " :：*"), node: n, between: between}
		isMarked := strings.ContainsAny(text[len(c.words):], ":：") || isMarkedAsLabel(n)
		add(c, isMarked)
		// A label may be in pieces, as in "<b>Weight</b> (kg):".
		if whole, _ := r.Node.At(labelAround(n, p.Element)).Text(); whole != text {
			c.words = strings.TrimRight(whole, " :：*")
			add(c, isMarked)
		}
		if between++; isMarked && isCaption(c.words) {
			break
		}
	}
	return found
}

// isOfRecord reports whether words that nothing marks as a label are the record's: one of its values, its heading, or the end of a line such as ", TX".
func (r *router) isOfRecord(c caption) bool {
	return r.own.in(c.words) || r.others.in(c.words) && r.hint.bonus(c.words) == 0 || c.node.Parent.DataAtom == atom.H1 || c.words[0] == ','
}

// isSetApart reports whether a text has an element to itself that is not just like the next one.
func isSetApart(text *html.Node) bool {
	e := text.Parent
	next := e.NextSibling
	for next != nil && next.Type != html.ElementNode {
		next = next.NextSibling
	}
	return isOnlyContent(text) && (next == nil || next.Data != e.Data || e.DataAtom == atom.Td || !selector.IsBlock(e) ||
		attribute(next, "class") != attribute(e, "class"))
}

// labelAround is the cell or other block that has a text, unless it has the value too.
func labelAround(text, value *html.Node) *html.Node {
	const reach = 3
	n := text
	for up := 0; up < reach && !selector.IsBlock(n) && !Holds(n.Parent, value); up++ {
		n = n.Parent
	}
	return n
}

var labelWords = wordSet("label lbl key term caption")

// isMarkedAsLabel reports whether the markup around a text says that it is a label.
func isMarkedAsLabel(n *html.Node) bool {
	for up := 0; up < 3 && n.Parent != nil; up++ {
		if next := n.NextSibling; next != nil && next.Type == html.TextNode && strings.HasPrefix(strings.TrimSpace(next.Data), ":") {
			return true
		}
		if !isOnlyContent(n) {
			break
		}
		if n = n.Parent; n.DataAtom == atom.Dt || n.DataAtom == atom.Th || n.DataAtom == atom.Label || hasWordOf(labelWords, attribute(n, "class")) {
			return true
		}
		// The first of a row's two cells.
		if n.DataAtom == atom.Td && elementBefore(n) == nil && len(cells(n.Parent)) == 2 {
			return !hasHeaderRow(n.Parent)
		}
	}
	return false
}

// textBefore gives the last text that a reader sees before a node, under top.
func textBefore(n, top *html.Node) *html.Node {
	const reach = 400
	for range reach {
		for n != top && n.PrevSibling == nil {
			n = n.Parent
		}
		if n == top {
			break
		}
		for n = n.PrevSibling; n.LastChild != nil && !selector.IsInvisible(n) && n.DataAtom != atom.Select; {
			n = n.LastChild
		}
		if isText(n) {
			return n
		}
	}
	return nil
}
