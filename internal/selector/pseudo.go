package selector

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	nthPseudo   = regexp.MustCompile(`^(?i):nth-(last-)?(child|of-type)\(\s*(?:(odd)|(even)|([+-]?)(\d{0,9})n\s*(?:([+-])\s*(\d{1,9}))?|\+?(\d{3,9}))\s*\)`)
	pseudoCall  = regexp.MustCompile(`^:(?i:has|not|is|where|contains|containsOwn)\(`)
	cssEscape   = regexp.MustCompile(`(?s)\\(?:[0-9a-fA-F]{1,6} ?|.)`)
	quotedValue = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')$`)
)

// takePseudoClasses turns the pseudo-classes that are evaluated here into tests, and returns the rest.
func (c *compound) takePseudoClasses(source string) (string, error) {
	for i := range outside(source, true) {
		var after string
		if m := nthPseudo.FindStringSubmatch(source[i:]); m != nil {
			c.tests, after = append(c.tests, nthTest(m)), source[i+len(m[0]):]
		} else if call := pseudoCall.FindString(source[i:]); call != "" {
			var argument string
			argument, after, _ = cutBracket(source[i+len(call)-1:], true)
			passes, err := pseudoTest(strings.ToLower(call[1:len(call)-1]), strings.TrimSpace(argument))
			if err != nil {
				return "", err
			}
			c.tests = append(c.tests, passes)
		} else {
			continue
		}
		if after != "" && strings.IndexByte(".#[:", after[0]) < 0 {
			return "", fmt.Errorf("%q cannot follow a pseudo-class; put a tag's name first", after)
		}
		after, err := c.takePseudoClasses(after)
		return source[:i] + after, err
	}
	return source, nil
}

func pseudoTest(name, argument string) (test, error) {
	if argument == "" {
		return nil, fmt.Errorf(":%s() needs something in its brackets", name)
	}
	switch name {
	case "has":
		has, err := parseCSS(argument)
		return func(t *tree, r ref) bool { return len(has.paths.find(t, r, true)) > 0 }, err
	case "contains", "containsown":
		return containsTest(argument, name == "containsown")
	}
	var alternatives []compounds
	for _, source := range splitOutside(argument, ',', true) {
		parts, err := parseCompounds(source)
		if err != nil {
			return nil, err
		}
		if len(parts) == 0 || parts[0].combinator != 0 {
			return nil, fmt.Errorf(":%s() takes whole selectors, with commas between them; to test for a child, write :%[1]s(:has(> x))", name)
		}
		alternatives = append(alternatives, parts)
	}
	wanted := name != "not"
	return func(t *tree, r ref) bool {
		return slices.ContainsFunc(alternatives, func(parts compounds) bool { return parts.match(t, r.node) == matched }) == wanted
	}, nil
}

// containsTest looks, in any letter case, in the text that a field would give. With own, that is ::text.
func containsTest(argument string, own bool) (test, error) {
	if quotedValue.MatchString(argument) {
		argument = argument[1 : len(argument)-1]
	} else if strings.ContainsAny(argument, `"'“”‘’`) {
		return nil, fmt.Errorf(`:contains(%s) cannot be read; give one text in straight quotes, as in :contains("In stock")`, argument)
	}
	// A space at either end of the words also matches that end of the text.
	words := strings.ToLower(string(appendWords([]byte("."), cssUnescape(argument))[1:]))
	holds := func(t *tree, r ref) bool { return strings.Contains(" "+strings.ToLower(t.text(r))+" ", words) }
	if !own {
		return holds, nil
	}
	return func(_ *tree, r ref) bool {
		var text []byte
		for n := range r.node.ChildNodes() {
			if (ref{node: n}).isText() {
				text = appendWords(text, n.Data)
			}
		}
		return strings.Contains(" "+strings.ToLower(string(text))+" ", words)
	}, nil
}

func cssUnescape(text string) string {
	return cssEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if code, err := strconv.ParseUint(strings.TrimSpace(escape[1:]), 16, 31); err == nil {
			return string(rune(code))
		}
		return escape[1:]
	})
}

func nthTest(m []string) test {
	fromEnd, ofType := m[1] != "", strings.EqualFold(m[2], "of-type")
	a, b := number(m[5]+m[6]), number(m[7]+m[8])
	switch {
	case m[3] != "":
		a, b = 2, 1
	case m[4] != "":
		a = 2
	case m[9] != "":
		b = number(m[9])
	case m[6] == "":
		a = number(m[5] + "1")
	}
	return func(t *tree, r ref) bool {
		p := t.positionOf(r.node)
		position, tag := p.element, anyTag
		if ofType {
			position, tag = p.ofType, r.node.Data
		}
		if fromEnd {
			position = p.totals[tag] - position + 1
		}
		return position == b || a != 0 && (position-b)%a == 0 && (position-b)/a > 0
	}
}
