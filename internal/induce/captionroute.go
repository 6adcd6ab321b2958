package induce

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// captionRoutes leads to a place from the words before it or above it.
func (r *router) captionRoutes(p Place) (routes []Route) {
	if p.attribute != "" && p.Element.DataAtom == atom.Meta {
		return nil
	}
	for _, c := range r.captions(p) {
		for _, route := range append(r.through("label="+c.words, c.cost+costLabel, p), r.besideCaption(c, p)...) {
			route.isGuess = c.isGuess
			routes = append(routes, route)
		}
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
			routes = append(routes, Route{Select: append([]string{first}, rest.Select...), Cost: cost + costStep + rest.Cost/innerShare})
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
	for !Holds(label.Parent, p.Element) {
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
			routes = append(routes, Route{Select: steps, Cost: c.cost + costContains + start.cost + rest.Cost/innerShare, target: rest.target})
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

// byOwnWords leads to a place by words in it that are the template's: a label that is a part of the value, or the unit that all the values have.
func (r *router) byOwnWords(p Place) (routes []Route) {
	words, cost := r.shared, costShared
	if m := inlineLabel.FindStringSubmatch(p.Text[:min(len(p.Text), maxCaptionLength)]); m != nil && strings.HasPrefix(p.Text, m[0]) &&
		(r.proven || r.hint.bonus(m[1]) > 0) {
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
