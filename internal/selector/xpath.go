package selector

import (
	"math"
	"regexp"
	"strings"
)

// xpathFinder is an XPath expression in one of three forms: paths alone, a
// function of what paths find, or, for all else, a whole expression that the
// library evaluates.
type xpathFinder struct {
	paths union
	// counts says that the result is the number of matches of paths.
	counts bool
	expr   *libraryExpr
	// formula is expr, unless that gives nodes.
	formula *formula
	// absolute and descends tell where the expression begins.
	absolute, descends bool
}

var (
	xpathStart = regexp.MustCompile(`^(/|\./|\.\.|\.\[|\(|@|[a-z][a-z-]*\(|` +
		`(ancestor|descendant)(-or-self)?::|(following|preceding)(-sibling)?::|(attribute|child|parent|self)::)`)
	tableRow     = regexp.MustCompile(`(^|[/:])table(\[[^\]]*\])*/tr\b`)
	absolutePath = regexp.MustCompile(`^([a-z-]*\(\s*)*/`)
	pathFunction = regexp.MustCompile(`^(count|string|normalize-space|number)\s*\(`)
	// These forms compile, but would mean nothing or the wrong thing.
	xpathMistakes = []struct {
		pattern *regexp.Regexp
		fix     string
	}{
		{regexp.MustCompile(`^,`), `join alternatives with "|", not with a comma`},
		{regexp.MustCompile(`^/(href|src)\(`), "an attribute is not a function; write /@href or /@src"},
		{regexp.MustCompile(`^::(text$|text[^(]|attr\(|html$)`), "::text, ::attr and ::html belong to CSS; write /text() or /@name"},
		{regexp.MustCompile(`^/(string|normalize-space|count|number|concat|name|substring[a-z-]*)\(`), "a function is not a step; put the path inside it, as in normalize-space(.//h1)"},
	}
)

func compileXPath(source string) (*Selector, *Error) {
	whole, err := checkXPath(source)
	if err != nil {
		err.Message = "bad XPath: " + err.Message
		return nil, err
	}
	source = strings.TrimSpace(source)
	x := &xpathFinder{absolute: absolutePath.MatchString(source), descends: strings.HasPrefix(source, ".//")}
	if x.plan(source, whole); x.expr != nil && x.expr.result != nodesResult {
		x.formula = newFormula(x.expr)
	}
	return &Selector{
		finder: x, Absolute: x.absolute, SkipsTbody: x.paths == nil && tableRow.MatchString(source),
		Scalar: whole.result == numberResult || whole.result == boolResult,
	}, nil
}

func checkXPath(source string) (*libraryExpr, *Error) {
	if err := checkBrackets(source, false); err != nil {
		return nil, err
	}
	for i := range outside(source, false) {
		for _, mistake := range xpathMistakes {
			if mistake.pattern.MatchString(source[i:]) {
				return nil, &Error{i, mistake.fix}
			}
		}
	}
	whole, err := compileLibraryExpr(source)
	if err == nil {
		return whole, nil
	}
	return nil, explainXPath(source, strings.TrimPrefix(err.Error(), "xpath: "))
}

var unknownFunction = regexp.MustCompile(`^not yet support this function (.+)\(\)`)

func explainXPath(source, message string) *Error {
	m := unknownFunction.FindStringSubmatch(message)
	if m == nil {
		if at := strings.Index(source, "=="); at >= 0 {
			return &Error{at, "to compare, write one ="}
		}
		return &Error{Message: message}
	}
	name := m[1]
	fix := "XPath 1.0 has no function " + name + "(); for text, there are contains(), starts-with() and normalize-space()"
	switch name {
	case "has-class":
		fix = "has-class is Scrapy's own; use a CSS selector, or contains(@class, 'name')"
	case "test":
		fix = "re:test is not part of XPath 1.0; use the field's `regex`, or the follow's `match`"
	}
	return &Error{max(0, strings.Index(source, name+"(")), fix}
}

func (x *xpathFinder) plan(source string, whole *libraryExpr) {
	if x.paths = planUnion(source); x.paths != nil {
		// White space between tags is no match for text(), as with ::text.
		for _, p := range x.paths {
			p.steps = append(p.steps, &step{axis: self, test: func(_ *tree, r ref) bool { return !isBlank(r) }})
		}
		return
	}
	x.expr = whole
	m := pathFunction.FindStringSubmatch(source)
	if m == nil {
		return
	}
	argument, rest, _ := cutBracket(source[len(m[0])-1:], false)
	if ofOne, err := compileLibraryExpr(m[1] + "(.)"); err == nil && rest == "" {
		if x.paths = planUnion(argument); x.paths != nil {
			x.expr, x.counts = ofOne, m[1] == "count"
		}
	}
}

func (x *xpathFinder) find(from Node, first bool) ([]Node, error) {
	t, at, err := from.treeStart(x.descends || x.absolute && from.kind == inTree && !from.isElement())
	if t == nil {
		return nil, err
	}
	switch {
	case x.expr == nil:
		return from.matches(t, x.paths.find(t, at, first)), nil
	case x.counts:
		return []Node{from.computed(len(x.paths.find(t, at, false)))}, nil
	case x.expr.result == nodesResult:
		return from.matches(t, atMostOne(x.expr.nodes(t, at), first)), nil
	case x.paths != nil:
		found := x.paths.find(t, at, true)
		if len(found) == 0 {
			return nil, nil
		}
		at = found[0]
	}
	if value := scalarValue(x.formula.value(t, focus{ref: at})); value != nil {
		return []Node{from.computed(value)}, nil
	}
	return nil, nil
}

// scalarValue is nil for the results by which XPath says that it found nothing.
func scalarValue(result any) any {
	switch v := result.(type) {
	case string:
		if v == "" {
			return nil
		}
		return strings.Clone(v)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return int(v)
		}
	}
	return result
}
