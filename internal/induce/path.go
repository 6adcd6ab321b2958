package induce

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A path is a CSS selector for an element, or the end of one.
type path struct {
	css         string
	cost, bonus int
	// isNamed says that some step is more than a plain tag.
	isNamed bool
	// steps is set for the whole path from the top of the scope, which cannot miss.
	steps []path
}

const (
	// maxNames is how many names of one element are tried, and maxAnchors how many of the named elements around it.
	maxNames   = 3
	maxAnchors = 5
	// maxSteps is the length of the longest chain of children, other than the sure one.
	maxSteps = 5
)

// names is Names, less those that belong to this one record, and with the field's name taken into the order.
func (r *router) names(e *html.Node) []Name {
	names, ok := r.named[e]
	if !ok {
		names = slices.DeleteFunc(Names(e), func(n Name) bool { return n.text != "" && r.own.in(n.text) && r.hint.bonus(n.text) == 0 })
		for i, n := range names {
			if r.echoesValue(n.text) {
				names[i].Cost += costEcho
			}
		}
		if e.DataAtom == atom.Img && r.proven {
			names = append(names, pictureNames(e)...)
		}
		slices.SortStableFunc(names, func(a, b Name) int { return a.Cost - r.bonus(a) - b.Cost + r.bonus(b) })
		r.named[e] = names
	}
	return names
}

func (r *router) bonus(n Name) int {
	if n.CSS == "h1" && r.hint.endsIn(headingWords) {
		return bonusHint / 2
	}
	if n.text == "" && n.Cost == costClass && n.CSS != "title" {
		return r.hint.bonus(n.CSS)
	}
	return r.hint.bonus(n.text)
}

func isPlain(n Name) bool { return n.text == "" && n.Cost == costPlainTag }

// inPath is the cost of a name as one step of several.
func inPath(n Name) int {
	if isPlain(n) {
		return costTagInPath
	}
	return n.Cost
}

func (r *router) step(n Name) path {
	return path{css: n.CSS, cost: inPath(n), bonus: r.bonus(n), isNamed: !isPlain(n)}
}

func (p path) join(combinator string, next path) path {
	return path{css: p.css + combinator + next.css, cost: p.cost + costStep + next.cost, bonus: max(p.bonus, next.bonus), isNamed: p.isNamed || next.isNamed}
}

// paths proposes selectors for an element: its names and short chains of children, alone or under a named element, and its whole path.
func (r *router) paths(e *html.Node) (paths []path) {
	if e == r.top {
		return []path{{cost: costTagInPath, steps: []path{}}}
	}
	add := func(tail path, first *html.Node) {
		paths = append(append(paths, tail), r.anchored(tail, first)...)
	}
	own := r.ownSteps(e)
	for _, step := range own {
		add(step, e)
	}
	for _, tail := range r.afterSibling(e, own[0]) {
		add(tail, e)
	}
	for _, style := range []positions{noPositions, fromStart, fromEnd} {
		tail, first := r.childStep(e, style), e
		for steps := 1; steps <= maxSteps; steps++ {
			add(tail, first)
			if first = parentOf(first); first == r.top || first.Type != html.ElementNode || !Holds(r.top, first) {
				break
			}
			for _, before := range r.afterSibling(first, r.step(tagName(first))) {
				paths = append(paths, before.join(" > ", tail))
			}
			tail = r.childStep(first, style).join(" > ", tail)
		}
	}
	paths = append(paths, r.wholePath(e))
	for i := range paths {
		if !paths[i].isNamed && r.isAnchored {
			paths[i].cost += costNoNameInRow
		} else if !paths[i].isNamed {
			paths[i].cost += costNoName
		}
	}
	return paths
}

// ownSteps gives an element's best names, its tag, and the two together.
func (r *router) ownSteps(e *html.Node) (steps []path) {
	names, tag := r.names(e), tagName(e)
	for _, name := range names[:min(len(names), maxNames)] {
		step := r.step(name)
		if steps = append(steps, step); strings.ContainsAny(name.CSS[:1], ".[") {
			step.css, step.cost = tag.CSS+name.CSS, step.cost+costMember
			steps = append(steps, step)
		}
	}
	if len(names) > 1 && names[0].CSS[0] == '.' && names[1].CSS[0] == '.' {
		steps = append(steps, r.step(names[0]).join("", r.step(names[1])))
	}
	return append(steps, r.step(tag))
}

// anchored puts each of the nearest named elements around first in front of a path that begins with it.
func (r *router) anchored(tail path, first *html.Node) (paths []path) {
	const reach = 24
	anchors := 0
	for a, up := first.Parent, 0; a != r.top && a.Type == html.ElementNode && anchors < maxAnchors && up < reach; a, up = a.Parent, up+1 {
		names := r.names(a)
		if isPlain(names[0]) || a.DataAtom == atom.Body || a.DataAtom == atom.Html {
			continue
		}
		for _, name := range names[:min(len(names), 2)] {
			if isPlain(name) {
				break
			}
			// A far anchor says less about a plain tag, and its name less about the value.
			anchor := r.step(name)
			if anchor.cost += anchors; !tail.isNamed {
				anchor.cost += min(up, maxSteps) * costStep
			}
			if anchors > 1 {
				anchor.bonus = 0
			}
			if paths = append(paths, anchor.join(" ", tail)); a == parentOf(first) {
				anchor.cost += costMember
				paths = append(paths, anchor.join(" > ", tail))
			}
		}
		anchors++
	}
	return paths
}

// afterSibling finds an element by the named one before it, or by the icon that is all that one has.
func (r *router) afterSibling(e *html.Node, own path) []path {
	before := elementBefore(e)
	if before == nil || e.DataAtom == atom.Body {
		return nil
	}
	sibling := r.step(r.names(before)[0])
	if before.LastChild != nil && !showsText(before) {
		for icon := range before.ChildNodes() {
			if icon.Type == html.ElementNode && !isPlain(r.names(icon)[0]) {
				sibling = r.step(r.names(icon)[0])
				sibling.css = tagName(before).CSS + ":has(> " + sibling.css + ")"
			}
		}
	}
	if !sibling.isNamed {
		return nil
	}
	sibling.cost, sibling.bonus = sibling.cost+costSibling, sibling.bonus/2
	return []path{sibling.join(" + ", own)}
}

// positions says how a step tells an element from its siblings.
type positions int

const (
	noPositions positions = iota
	fromStart
	fromEnd
)

// childStep gives an element's best name, with its position if an earlier sibling has that name too.
func (r *router) childStep(e *html.Node, style positions) path {
	name := r.names(e)[0]
	if name.Cost > costNumbered {
		name = tagName(e)
	}
	step := r.step(name)
	if style == noPositions {
		return step
	}
	// Past so many siblings, it is quicker to give the position than to see whether it is needed.
	const mostCompared = 30
	number, isShared := 1, false
	for s := elementBefore(e); s != nil; s = elementBefore(s) {
		if s.Data == e.Data {
			number++
		}
		isShared = isShared || number > mostCompared || s.Data == e.Data && name.text == "" ||
			name.text != "" && slices.ContainsFunc(r.names(s), func(n Name) bool { return n.CSS == name.CSS })
	}
	if !isShared {
		return step
	}
	if name.text != "" && strings.ContainsAny(name.CSS[:1], ".[#") {
		step.css = tagName(e).CSS + step.css
	}
	if style == fromEnd && isLastOfType(e) {
		step.css, step.cost = step.css+":last-of-type", step.cost+costLast
		if number == 2 {
			step.cost += costPosition - costLast + costMember
		}
		return step
	}
	// The further along, the more there is before it that may come and go.
	step.css, step.cost = fmt.Sprintf("%s:nth-of-type(%d)", step.css, number), step.cost+costPosition+min(number-2, costSibling)
	return step
}

// wholePath leads to an element from the top of the scope, child by child.
func (r *router) wholePath(e *html.Node) path {
	var steps []path
	for ; e != r.top && e.Type == html.ElementNode && Holds(r.top, e); e = parentOf(e) {
		if e.DataAtom == atom.Body {
			steps = append(steps, path{css: "body"})
			break
		}
		steps = append(steps, r.childStep(e, fromStart))
	}
	slices.Reverse(steps)
	if r.isAnchored {
		steps = slices.Insert(steps, 0, path{css: ":scope"})
	}
	return joinSteps(steps)
}

// joinSteps makes a path of children. An empty step is one that has been left out, so the next is any descendant.
func joinSteps(steps []path) (whole path) {
	combinator := ""
	for _, step := range steps {
		switch {
		case step.css == "" && combinator != "":
			combinator = " "
		case step.css != "":
			whole, combinator = whole.join(combinator, step), " > "
		}
	}
	whole.css, whole.steps = strings.TrimPrefix(whole.css, ":scope "), steps
	return whole
}

// parentOf looks through the only tbody of a table, as selectors do.
func parentOf(e *html.Node) *html.Node {
	if p := e.Parent; p.DataAtom == atom.Tbody && elementBefore(p) == nil && isLastOfType(p) && p.Parent != nil {
		return p.Parent
	}
	return e.Parent
}

func elementBefore(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

func isLastOfType(e *html.Node) bool {
	for s := e.NextSibling; s != nil; s = s.NextSibling {
		if s.Type == html.ElementNode && s.Data == e.Data {
			return false
		}
	}
	return true
}
