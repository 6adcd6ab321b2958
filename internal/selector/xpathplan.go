package selector

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/xmlscan"
)

// planUnion turns valid XPath into steps. It returns nil unless the expression
// is made of location paths.
func planUnion(source string) union {
	var u union
	for _, alternative := range splitOutside(source, '|', false) {
		p := planPath(alternative)
		if p == nil {
			return nil
		}
		u = append(u, p)
	}
	return u
}

func planPath(source string) *path {
	p, parts := &path{}, splitOutside(source, '/', false)
	switch {
	case source == "":
		return nil
	case parts[0] == "":
		p.absolute, parts = true, parts[1:]
	case parts[0][0] == '(':
		inner, predicates, _ := cutBracket(parts[0], false)
		var ok bool
		p.filters, ok = planFilters(predicates)
		if p.group, parts = planUnion(inner), parts[1:]; !ok || p.group == nil {
			return nil
		}
	}
	anyDepth := false
	for _, part := range parts {
		if part == "" {
			anyDepth = true
			continue
		}
		s := planStep(part)
		switch {
		case s == nil:
			return nil
		case anyDepth && s.axis == child && len(s.filters) == 0:
			s.axis = descendant
		case anyDepth:
			p.steps = append(p.steps, &step{axis: descendantOrSelf, test: anyNode, onTheWay: true})
		case s.axis == child && rowStep.MatchString(part):
			s.axis = tableRows
		}
		p.steps, anyDepth = append(p.steps, s), false
	}
	if anyDepth {
		return nil
	}
	return p
}

var rowStep = regexp.MustCompile(`^(?:child::)?tr\s*(?:$|\[)`)

var axisNames = map[string]axis{
	"self": self, "child": child, "attribute": attributes, "descendant": descendant, "descendant-or-self": descendantOrSelf,
	"following-sibling": followingSibling, "following": following, "parent": parent, "ancestor": ancestor,
	"ancestor-or-self": ancestorOrSelf, "preceding-sibling": precedingSibling, "preceding": preceding,
	"": child, ".": self, "..": parent, "@": attributes,
}

var stepHead = regexp.MustCompile(`^(?:(\.\.?)|(?:(@)|([a-z-]+)\s*::)?\s*(\*|(?:text|node|comment)\(\)|[\pL_][\pL\pN_.-]*(?::[\pL_][\pL\pN_.-]*)?))`)

func planStep(source string) *step {
	m := stepHead.FindStringSubmatch(source)
	if m == nil {
		return nil
	}
	direction, known := axisNames[m[1]+m[2]+m[3]]
	filters, ok := planFilters(source[len(m[0]):])
	if !ok || !known {
		return nil
	}
	s := &step{axis: direction, test: nodeTest(m[4], direction == attributes)}
	for i, f := range filters {
		if f.test != nil && direction.ascends() {
			filters[i].test = remembered(f.test)
		}
	}
	for len(filters) > 0 && filters[0].test != nil {
		s.test, filters = both(s.test, filters[0].test), filters[1:]
	}
	s.filters = filters
	return s
}

func anyNode(*tree, ref) bool { return true }

func nodeTest(name string, ofAttribute bool) test {
	switch {
	case name == "", name == "node()", name == "*" && ofAttribute:
		return anyNode
	case name == "text()":
		return func(_ *tree, r ref) bool { return r.isText() }
	case name == "comment()":
		return func(_ *tree, r ref) bool { return r.node.Type == html.CommentNode }
	case name == "*":
		return func(_ *tree, r ref) bool { return r.isElement() }
	case ofAttribute:
		return func(t *tree, r ref) bool { return t.name(r) == name }
	}
	return func(t *tree, r ref) bool {
		if !t.xml {
			return r.node.Data == name && r.isElement()
		}
		return r.isElement() && (t.name(r) == name || xmlscan.LocalName(t.name(r)) == name && t.prefixOptional(r.node))
	}
}

// planFilters reads a run of predicates.
func planFilters(source string) (filters []filter, ok bool) {
	for source = strings.TrimSpace(source); source != ""; source = strings.TrimSpace(source) {
		if source[0] != '[' {
			return nil, false
		}
		var predicate string
		if predicate, source, ok = cutBracket(source, false); !ok {
			return nil, false
		}
		more := planPredicate(strings.TrimSpace(predicate))
		if more == nil {
			return nil, false
		}
		filters = append(filters, more...)
	}
	return filters, true
}

// planPredicate returns nil for a predicate that it cannot read.
func planPredicate(predicate string) []filter {
	if w, ok := parseWindow(predicate); ok {
		return []filter{{window: w}}
	}
	if passes := planPathTest(predicate); passes != nil {
		return []filter{{test: passes}}
	}
	if w, others, ok := cutWindow(predicate); ok {
		if filters := planPredicate("boolean(" + others + ")"); filters != nil {
			return append([]filter{{window: w}}, filters...)
		}
	}
	e, err := compileLibraryExpr(predicate)
	if err == nil && e.result != numberResult {
		e, err = compileLibraryExpr(boolResult.wrap(predicate))
	}
	if err != nil {
		return nil
	}
	f := newFormula(e)
	if e.result == boolResult && !readsPosition(predicate) {
		return []filter{{test: func(t *tree, r ref) bool { return f.value(t, focus{ref: r}) == true }}}
	}
	return []filter{{window: wholeList, keeps: func(t *tree, at focus) bool {
		result := f.value(t, at)
		return result == true || result == float64(at.position)
	}}}
}

// cutWindow splits "position()<3 and td" into its window, which needs only that much of the list, and its other conditions.
func cutWindow(predicate string) (w window, others string, ok bool) {
	var bounds, tests []string
	for operator := "and"; operator != ""; {
		var condition string
		condition, operator, predicate = cutOperator(predicate, logicOperator)
		switch {
		case operator == "or":
			return w, "", false
		case !readsPosition(condition):
			tests = append(tests, condition)
		case !strings.Contains(condition, "position"):
			return w, "", false
		default:
			bounds = append(bounds, condition)
		}
	}
	w, ok = parseWindow(strings.Join(bounds, " and "))
	return w, strings.Join(tests, " and "), ok && len(tests) > 0
}

var pathEquals = regexp.MustCompile(`^(.+?)\s*=\s*(?:'([^']*)'|"([^"]*)")$`)

// planPathTest handles a path, a path compared with a string, and the negation of either.
func planPathTest(predicate string) test {
	if strings.HasPrefix(predicate, "not(") {
		if inner, rest, _ := cutBracket(predicate[len("not"):], false); rest == "" {
			if passes := planPathTest(strings.TrimSpace(inner)); passes != nil {
				return func(t *tree, r ref) bool { return !passes(t, r) }
			}
		}
		return nil
	}
	var last []*step
	if m := pathEquals.FindStringSubmatch(predicate); m != nil && checkBrackets(m[1], false) == nil {
		want := m[2] + m[3]
		predicate, last = m[1], []*step{{axis: self, test: func(_ *tree, r ref) bool { return r.stringValue() == want }}}
	}
	paths := planUnion(predicate)
	if paths == nil {
		return nil
	}
	for _, p := range paths {
		p.steps = append(p.steps, last...)
	}
	return func(t *tree, r ref) bool { return len(paths.find(t, r, true)) > 0 }
}

var (
	innerPredicate = regexp.MustCompile(`'[^']*'|"[^"]*"|\[[^\[\]'"]*\]`)
	positionCall   = regexp.MustCompile(`\b(position|last)\s*\(`)
)

// readsPosition looks for position() and last(), but not in strings or inner predicates.
func readsPosition(predicate string) bool {
	for innerPredicate.MatchString(predicate) {
		predicate = innerPredicate.ReplaceAllString(predicate, "")
	}
	return positionCall.MatchString(predicate)
}
