package selector

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// edit is what `until` and `remove` make of one selector's matches. The page itself never changes.
type edit struct {
	until  *Boundary
	remove []*Selector
	// onRow says that the selector gives no elements, so that nodes are removed from what it searches.
	onRow bool
	// intoMarkup says that CSS or XPath goes on from the matches, and so reads their text as markup if it is that.
	intoMarkup bool
	// ending is the selector's ::text or the like, which reads the edited matches.
	ending *Selector
	// readsDeep says that the ending gives all that is under a match, so that a match inside another adds nothing.
	readsDeep bool
}

// CompileRemoval reads an entry of `remove`. Its error is an *Error.
func CompileRemoval(source string) (*Selector, error) {
	s, err := Compile(source)
	if err != nil {
		return nil, err
	}
	if c, ok := s.finder.(*css); ok && c.ending == "" || s.isXPathOfNodes() {
		return s, nil
	}
	return nil, &Error{Message: "`remove` takes CSS or XPath that finds nodes; to cut text, use `regex`, or regex_replace() in `expr`"}
}

func (s *Selector) isXPathOfNodes() bool {
	x, ok := s.finder.(*xpathFinder)
	return ok && (x.expr == nil || x.expr.result == nodesResult)
}

func (s *Selector) readsMarkup() bool {
	switch s.finder.(type) {
	case *css, *xpathFinder:
		return true
	}
	return false
}

// Edited gives the chain with `until` applied to the last step that gives elements, and `remove` to each. until may be nil.
func (c Chain) Edited(until *Boundary, remove []*Selector) (Chain, error) {
	c = slices.Clone(c)
	removes := false
	for i, s := range slices.Backward(c) {
		elements, e := s.cutEnding()
		if elements == nil {
			elements, e = s, &edit{onRow: true}
		}
		if e.onRow && (i > 0 || !s.readsMarkup()) {
			continue
		}
		if !e.onRow {
			e.until, until = until, nil
		}
		if e.remove, removes = remove, true; e.until != nil || len(remove) > 0 {
			e.intoMarkup = e.intoMarkup || i+1 < len(c) && c[i+1].readsMarkup()
			edited := *s
			edited.finder, edited.edit, edited.searchesSubtree = elements.finder, e, false
			c[i] = &edited
		}
	}
	switch {
	case until != nil:
		return nil, errors.New("`until` adds the siblings of an element, but this selects none; select the heading itself, or remove `until`")
	case len(remove) > 0 && !removes:
		return nil, errors.New("`remove` drops nodes from HTML or XML, but this selects none; if the text is HTML, add the step as=html")
	}
	return c, nil
}

var endsInText = regexp.MustCompile(`(?:(?:text|comment)\(\)|@[\w:*-]+)\)?(?:\[[^\]]*\])*$`)

// cutEnding splits a selector into the part that gives elements, and an edit that has the rest. It gives nil if there is no such part.
func (s *Selector) cutEnding() (elements *Selector, e *edit) {
	switch s.finder.(type) {
	case *css:
		return cutCSSEnding(strings.TrimPrefix(s.source, "css="))
	case *xpathFinder:
		if !s.isXPathOfNodes() || endsInText.MatchString(s.source) {
			return nil, nil
		}
	default:
		if s.JSON || s.Regex {
			return nil, nil
		}
	}
	return s, &edit{}
}

func cutCSSEnding(source string) (elements *Selector, e *edit) {
	alternatives, ending := splitOutside(source, ',', true), ""
	for i, a := range alternatives {
		head, pseudo := cutPseudoElement(a)
		if m := anyDescendant.FindStringSubmatch(head); m != nil && pseudo == "text" {
			head = m[1] + " "
		}
		own := "::" + pseudo
		if strings.HasSuffix(head, " ") {
			own = "*" + own
		}
		if strings.TrimSpace(head) == "" || i > 0 && own != ending {
			return nil, nil
		}
		alternatives[i], ending = head, own
	}
	// Both are parts of a selector that has compiled.
	elements, _ = compileCSS(strings.Join(alternatives, ","))
	if e = new(edit); ending != "::" {
		e.ending, _ = compileCSS(ending)
		e.readsDeep, e.intoMarkup = ending[0] == '*' || ending == "::lines", ending == "::markdown" || ending == "::lines"
	}
	return elements, e
}

func (e *edit) find(s *Selector, from Node, first bool) (found []Node, err error) {
	if e.onRow {
		if s.Absolute && from.kind == inTree {
			from.ref = ref{node: from.tree.root}
		}
		if from, err = e.pruned(from, true); err != nil {
			return nil, err
		}
		return s.finder.find(from, first)
	}
	matches, err := s.finder.find(from, first && e.until == nil && e.ending == nil)
	var isMatch map[*html.Node]bool
	for i := 0; i < len(matches) && e.until != nil; i++ {
		put(&isMatch, matches[i].node, true)
	}
	var last *html.Node
	for i := 0; i < len(matches) && err == nil && (!first || len(found) == 0); i++ {
		n := matches[i]
		if e.readsDeep && last != nil && contains(last, n.node) {
			continue
		}
		if last = n.node; e.until != nil {
			n = e.until.section(n, isMatch)
		}
		n, err = e.pruned(n, e.intoMarkup)
		more := []Node{n}
		if e.ending != nil && err == nil {
			more, err = e.ending.finder.find(n, first)
		}
		found = append(found, more...)
	}
	return found, err
}

// pruned gives a stand-in for n without what `remove` finds in it, or n if that is nothing.
func (e *edit) pruned(n Node, intoMarkup bool) (Node, error) {
	if len(e.remove) == 0 || !intoMarkup && n.kind != wholePage && (n.kind != inTree || n.attr > 0) {
		return n, nil
	}
	t, at, err := n.treeStart(intoMarkup)
	if t == nil {
		return n, err
	}
	top := n.treeNode(t, at)
	var omit map[ref]bool
	for _, s := range e.remove {
		found, err := s.finder.find(top, false)
		if err != nil {
			return n, err
		}
		for _, unwanted := range found {
			put(&omit, unwanted.ref, true)
		}
	}
	if omit == nil {
		return n, nil
	}
	if top.node = t.copyOf(at.node, omit); at.node == t.root {
		top.tree = &tree{root: top.node, xml: t.xml, unprefixed: t.unprefixed}
	} else {
		t.standIn(top.node, extent{at.node, at.node})
	}
	return top, nil
}
