package induce

import (
	"fmt"
	"regexp"
	"slices"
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

// captionRoutes leads to a place from the words before it or above it.
func (r *router) captionRoutes(p Place) (routes []Route) {
	if p.attribute != "" && p.Element.DataAtom == atom.Meta {
		return nil
	}
	for _, c := range r.captions(p) {
		routes = append(routes, r.through("label="+c.words, c.cost+costLabel, p)...)
		routes = append(routes, r.besideCaption(c, p)...)
	}
	routes = append(routes, r.byOwnWords(p)...)
	for _, header := range r.headersOver(p.Element) {
		cost := costLabel - r.hint.bonus(header)
		routes = append(routes, r.through("column="+header, cost+costMember, p)...)
		if !r.isAnchored {
			routes = append(routes, r.through("label="+header, cost, p)...)
		}
	}
	return routes
}

// captions lists the labels in a place's own text, and the short texts before it up to the first that is marked as a label.
func (r *router) captions(p Place) (found []caption) {
	add := func(c caption, isMarked bool) {
		bonus := r.hint.bonus(c.words)
		if !isCaption(c.words) || r.own.in(c.words) && !isMarked {
			return
		}
		if c.cost = c.between*costFarLabel - bonus; !isMarked {
			if c.cost += costUnmarked; bonus == 0 && !r.proven || strings.ContainsAny(c.words, "0123456789") {
				c.cost += costUnproven
			}
			c.cost += max(0, len(Words(c.words))-3) * costLongLabel
			if c.node.Parent.DataAtom == atom.A && bonus == 0 {
				c.cost += 5 * costLongLabel
			}
			// A label is most often set apart from the texts around it, as a line of an address is not.
			if bonus == 0 && !isOnlyContent(c.node) {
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

// labelAround is the cell or other block that has a text, unless it has the value too.
func labelAround(text, value *html.Node) *html.Node {
	const reach = 3
	n := text
	for up := 0; up < reach && !selector.IsBlock(n) && !holds(n.Parent, value); up++ {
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

// hasHeaderRow reports whether the table of a row begins with a header over each of several columns.
func hasHeaderRow(row *html.Node) bool {
	if row.Parent != nil && row.Parent.Parent != nil {
		for e := range row.Parent.Parent.Descendants() {
			if e.DataAtom == atom.Tr {
				return len(cells(e)) > 1 && isHeaderRow(cells(e), false)
			}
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

// through gives the routes that begin with a step such as label=Weight: that step, and the ways on from its match to the place.
func (r *router) through(first string, cost int, p Place) (routes []Route) {
	found := r.selectOnce(first)
	if len(found) == 0 {
		return nil
	}
	if p.attribute == "" {
		routes = append(routes, Route{Select: []string{first}, Cost: cost})
	}
	// A label's value may be a copy, so the place is known in it by its text.
	inner := r.inside(found[0])
	places := inner.Places()
	i := slices.IndexFunc(places, func(q Place) bool { return q.Text == p.Text && q.attribute == p.attribute && q.datum == nil })
	if i < 0 {
		return routes
	}
	for _, rest := range cheapest(inner.markupRoutes(places[i]), 6) {
		if rest.Select[0] != "." {
			routes = append(routes, Route{Select: append([]string{first}, rest.Select...), Cost: cost + costStep + max(0, rest.Cost-costNoNameInRow)})
		}
	}
	// Where one link is the whole value, another page may have several, as for authors, or plain text.
	if text, _ := found[0].Text(); text == p.Text && text != "" && p.attribute == "" && !r.isAnchored && len(inner.Select("a[href]")) == 1 {
		if links := inner.Select("a"); len(links) == 1 {
			if text, _ = links[0].Text(); text == p.Text {
				routes = append(routes, Route{Select: []string{first, "a"}, Cost: cost - costMember, orElse: []string{first}})
			}
		}
	}
	return routes
}

// besideCaption leads from a caption to a place by their own markup, for layouts that label= does not read.
func (r *router) besideCaption(c caption, p Place) (routes []Route) {
	if c.node == nil {
		return nil
	}
	own, _ := r.Node.At(c.node).Text()
	contains := ":contains(" + CSSString(own) + ")"
	label := c.node
	for !holds(label.Parent, p.Element) {
		label = label.Parent
	}
	common := label.Parent
	add := func(start path, scope *html.Node) {
		inner := r.inside(r.Node.At(scope))
		for _, rest := range cheapest(inner.markupRoutes(p), 4) {
			steps := slices.Clone(rest.Select)
			switch first := steps[0]; {
			case first == ".":
				steps[0] = start.css
			case strings.HasPrefix(first, "./"):
				steps = slices.Insert(steps, 0, start.css)
			case strings.HasPrefix(first, "::"):
				steps[0] = start.css + first
			default:
				steps[0] = start.css + " " + first
			}
			routes = append(routes, Route{Select: steps, Cost: c.cost + costContains + start.cost + max(0, rest.Cost-costNoNameInRow), target: rest.target})
		}
	}
	if holder := p.Element; label.Type == html.ElementNode && holder != common {
		for holder.Parent != common {
			holder = holder.Parent
		}
		start := path{css: tagName(label).CSS + contains + " + " + tagName(holder).CSS}
		if elementBefore(holder) != label {
			start = path{css: tagName(label).CSS + contains + " ~ " + r.childStep(holder, noPositions).css, cost: costStep}
		}
		add(start, holder)
	}
	if common != r.top && common.Type == html.ElementNode {
		step := r.childStep(common, noPositions)
		add(path{css: step.css + contains, cost: costTagInPath}, common)
	}
	return append(routes, r.nextText(c, p)...)
}

// nextText counts the texts from a caption to a place, whatever elements they are in.
func (r *router) nextText(c caption, p Place) []Route {
	label := strings.Join(strings.FieldsFunc(c.node.Data, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }), " ")
	target := p.ownText
	for child := range p.Element.ChildNodes() {
		if p.ownText == nil && isText(child) && isOnlyContent(child) {
			target = child
		}
	}
	if target == nil || r.isAnchored || p.attribute != "" || strings.Contains(label, `"`) {
		return nil
	}
	texts := fmt.Sprintf(`//text()[normalize-space()="%s"]/following::text()[normalize-space()]`, label)
	number := 1
	for n := textBefore(target, r.top); n != nil && n != c.node; n = textBefore(n, r.top) {
		number++
	}
	return []Route{{Select: []string{fmt.Sprintf("%s[%d]", texts, number)}, Cost: c.cost + costNextText + (number-1)*costFarLabel, target: target}}
}

// byOwnWords leads to a place by words in it that are the template's: a label that is a part of the value, or what all the values share.
func (r *router) byOwnWords(p Place) (routes []Route) {
	words, cost := r.shared, costShared
	if m := inlineLabel.FindStringSubmatch(p.Text[:min(len(p.Text), maxCaptionLength)]); m != nil && strings.HasPrefix(p.Text, m[0]) && !r.own.in(m[1]) {
		words, cost = strings.TrimSpace(m[0]), costContains
	}
	if words == "" || p.attribute != "" || p.Element == r.top || !strings.Contains(p.Text, words) || strings.Contains(words, `"`) {
		return nil
	}
	cost -= r.hint.bonus(words)
	for _, path := range r.paths(p.Element) {
		if !path.isNamed && !r.isAnchored {
			path.cost -= costNoName
		}
		switch {
		case strings.Contains(path.css, "-of-type"):
		case p.ownText == nil:
			routes = append(routes, Route{Select: []string{path.css + ":contains(" + CSSString(words) + ")"}, Cost: cost + path.cost, target: p.Element})
		default:
			routes = append(routes, Route{Select: []string{path.css, `./text()[contains(., "` + words + `")]`}, Cost: cost + path.cost + costOwnText, target: p.ownText})
		}
	}
	return cheapest(routes, 8)
}

// headersOver gives the words at the top of the column that an element is in, and in the cell right above it.
func (r *router) headersOver(e *html.Node) (headers []string) {
	for e != nil && e.DataAtom != atom.Td && e.DataAtom != atom.Th {
		e = e.Parent
	}
	if e == nil || e.Parent == nil || e.Parent.Parent == nil || e.Parent.Parent.Parent == nil {
		return nil
	}
	const topRows = 3
	column, seen := slices.Index(cells(e.Parent), e), 0
	for row := range e.Parent.Parent.Parent.Descendants() {
		if row == e.Parent || seen == topRows {
			break
		}
		if row.DataAtom != atom.Tr || row.Parent.Parent != e.Parent.Parent.Parent {
			continue
		}
		seen++
		if above := cells(row); len(above) > max(1, column) && isHeaderRow(above, r.proven) {
			if text, _ := r.Node.At(above[column]).Text(); isCaption(text) && !r.own.in(text) {
				headers = append(headers, strings.TrimRight(text, " :"))
			}
		}
	}
	return headers
}

// isHeaderRow takes plain cells for headers only if there are more than the two of a label and its value.
func isHeaderRow(row []*html.Node, proven bool) bool {
	return !slices.ContainsFunc(row[1:], func(cell *html.Node) bool { return cell.DataAtom != atom.Th }) ||
		row[0].Parent.Parent.DataAtom == atom.Thead || proven && len(row) > 2
}

func cells(row *html.Node) (list []*html.Node) {
	for child := range row.ChildNodes() {
		if child.DataAtom == atom.Td || child.DataAtom == atom.Th {
			list = append(list, child)
		}
	}
	return list
}
