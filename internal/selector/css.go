package selector

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// css finds the matches of a comma-separated group of CSS selectors.
type css struct {
	paths union
	// ending is "html", "markdown" or "lines" if the selector ends in one, which makes something else of each match.
	ending string
	// descends says that every alternative searches under the row, not beside it.
	descends        bool
	searchesSubtree bool
}

var (
	pastedCall = regexp.MustCompile(`^\.(css|xpath|select|select_one|find|find_all)\(`)
	curlyValue = regexp.MustCompile(`\[[\w-]+[~|^$*]?=\s*([“‘])`)
)

func compileCSS(source string) (*Selector, *Error) {
	if err := checkBrackets(source, true); err != nil {
		err.Message = "bad CSS selector: " + err.Message
		return nil, err
	}
	for i := range outside(source, true) {
		if pastedCall.MatchString(source[i:]) {
			return nil, &Error{i, "this is Python; write only the selector that is inside its quotes"}
		}
	}
	if at := curlyValue.FindStringSubmatchIndex(source); at != nil {
		return nil, &Error{at[2], `bad CSS selector: a curly quote would be part of the value; write " or '`}
	}
	c, err := parseCSS(source)
	if err == nil {
		return &Selector{finder: c, searchesSubtree: c.searchesSubtree}, nil
	}
	if len(splitOutside(source, '/', true)) > 1 || strings.Contains(source, "[@") {
		err = errors.New(`it looks like XPath, which must start with "/", "./" or ".//"`)
	}
	return nil, &Error{Message: "bad CSS selector: " + err.Error()}
}

func parseCSS(source string) (*css, error) {
	c := &css{descends: true, searchesSubtree: true}
	for i, alternative := range splitOutside(source, ',', true) {
		if alternative == "" {
			return nil, errors.New("a comma needs a selector on each side")
		}
		elements, pseudo := cutPseudoElement(alternative)
		ending := ""
		if pseudo == "html" || pseudo == "markdown" || pseudo == "lines" {
			ending = pseudo
		}
		if i > 0 && c.ending != ending {
			return nil, fmt.Errorf("::%s must be on every selector of a group, or on none", cmp.Or(c.ending, ending))
		}
		c.ending = ending
		if err := c.add(elements, pseudo); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func cutPseudoElement(source string) (elements, pseudo string) {
	for i := range outside(source, true) {
		if strings.HasPrefix(source[i:], "::") && i+2 < len(source) {
			return source[:i], source[i+2:]
		}
	}
	return source, ""
}

var (
	attrPseudo     = regexp.MustCompile(`^attr\(\s*["']?([^\s"'()]+)["']?\s*\)$`)
	anyDescendant  = regexp.MustCompile(`^(?:(.*[^\s>+~])\s+)?\*$`)
	combinatorAxes = map[byte]axis{' ': descendant, '>': child, '+': nextElement, '~': followingSibling}
)

func (c *css) add(elements, pseudo string) error {
	// As in Scrapy, "p ::text" and "p *::text" are all the text under p, its own
	// too, and "p ::attr(x)" is "p *::attr(x)".
	if m := anyDescendant.FindStringSubmatch(elements); m != nil && pseudo == "text" {
		elements = m[1] + " "
	}
	anyDepth := strings.HasSuffix(elements, " ")
	if anyDepth && pseudo != "text" {
		elements += "*"
	}
	parts, err := parseCompounds(elements)
	if err != nil {
		return err
	}
	c.descends = c.descends && len(parts) > 0 && parts[0].combinator != '+' && parts[0].combinator != '~'
	c.searchesSubtree = c.searchesSubtree && len(parts) > 0 && parts[0].combinator == 0
	steps := parts.steps()
	attr := attrPseudo.FindStringSubmatch(pseudo)
	switch {
	case pseudo == "", c.ending != "":
	case pseudo == "text" && anyDepth:
		steps = append(steps, &step{axis: descendant, test: isVisibleText})
	case pseudo == "text" && len(steps) == 1 && steps[0].axis == descendant:
		// One step meets the text in document order, so it can stop at the first.
		element := steps[0].test
		steps[0] = &step{axis: belowChildren, enters: parts.namesTemplate, test: func(t *tree, r ref) bool {
			return r.isText() && element(t, ref{node: r.node.Parent}) && !isBlank(r)
		}}
	case pseudo == "text":
		steps = append(steps, &step{axis: child, test: func(_ *tree, r ref) bool { return r.isText() && !isBlank(r) }})
	case attr != nil:
		name := strings.ReplaceAll(attr[1], `\`, "")
		steps = append(steps, &step{axis: attributes, test: func(t *tree, r ref) bool { return strings.EqualFold(t.name(r), name) }})
	default:
		return fmt.Errorf("::%s is not known; a selector may end in ::text, ::attr(name), ::html, ::markdown or ::lines", pseudo)
	}
	c.paths = append(c.paths, &path{steps: steps})
	return nil
}

func isVisibleText(_ *tree, r ref) bool { return r.isText() && !isCode(r.node.Parent) && !isBlank(r) }

// steps walks forward from the row if the selector begins with a combinator.
// Otherwise it tests each node under the row, as a browser does.
func (parts compounds) steps() []*step {
	if len(parts) == 0 {
		return nil
	}
	if parts[0].combinator == 0 {
		matches := func(t *tree, r ref) bool { return parts.match(t, r.node) == matched }
		return []*step{{axis: descendant, test: matches, last: parts[len(parts)-1], enters: parts[:len(parts)-1].namesTemplate}}
	}
	steps := make([]*step, len(parts))
	for i, part := range parts {
		steps[i] = &step{axis: combinatorAxes[part.combinator], test: func(t *tree, r ref) bool { return part.match(t, r.node) }}
		if part.throughTbody {
			steps[i].axis = tableRows
		}
	}
	return steps
}

// namesTemplate reports whether one of the compounds asks for a template, by its tag or by an id, class or attribute.
func (parts compounds) namesTemplate(t *tree, r ref) bool {
	return slices.ContainsFunc(parts, func(c *compound) bool { return (c.tag != "" || c.rest != nil) && c.match(t, r.node) })
}

// inOneStep is the shortcut for a selector that is one walk over the row.
func (c *css) inOneStep(at *Node) (found, applies bool) {
	steps := c.paths[0].steps
	if len(c.paths) > 1 || len(steps) != 1 || !steps[0].axis.descends() || c.ending != "" || at.kind != inTree || at.holdsMarkup() {
		return false, false
	}
	steps[0].visit(at.tree, at.ref, func(r ref) bool {
		at.ref, found = r, true
		return false
	})
	return found, true
}

func (c *css) find(from Node, first bool) ([]Node, error) {
	t, at, err := from.treeStart(c.descends)
	if t == nil {
		return nil, err
	}
	if c.ending == "lines" {
		// The first element may have no line.
		return linesOf(from.matches(t, c.paths.find(t, at, false)), first)
	}
	found := from.matches(t, c.paths.find(t, at, first))
	for i := 0; i < len(found) && c.ending != ""; i++ {
		var text string
		if c.ending == "html" {
			text, err = t.innerHTML(found[i].node)
		} else {
			text, err = found[i].markdown()
		}
		if err != nil {
			return nil, err
		}
		found[i] = from.computed(text)
	}
	return found, nil
}
