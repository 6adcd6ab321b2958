package selector

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/antchfx/xpath"
)

// formula is an XPath expression that gives a string, a number or a truth value. The library
// evaluates it, but would walk the whole table anew for each row to find a position, or a path
// that leaves the row. Those parts are holes, which are filled with literals from the page's indexes.
type formula struct {
	whole *libraryExpr
	// pieces is empty if there is no hole.
	pieces []piece
	// compiled holds maps from a filled-in source to its compiled form, since most rows fill it alike.
	compiled sync.Pool
}

// piece is a part of a formula's source. If it is a hole, fill gives what stands in its place.
type piece struct {
	source string
	fill   func(t *tree, at focus) string
}

// focus is the node that a predicate tests, and its position in a list of that size. Outside
// a predicate there is no list, and the size is 0.
type focus struct {
	ref
	position, size int
}

const (
	// maxCompiled bounds each map of formula.compiled.
	maxCompiled = 64
	// maxPredicates bounds the time to plan a hole, which multiplies with each level of predicates.
	maxPredicates = 8
)

func newFormula(whole *libraryExpr) *formula {
	f := &formula{whole: whole}
	f.compiled.New = func() any { return map[string]*xpath.Expr{} }
	f.add(whole.result.wrap(whole.source), nodesResult)
	for _, p := range f.pieces {
		if p.fill != nil {
			return f
		}
	}
	f.pieces = nil
	return f
}

func (f *formula) value(t *tree, at focus) any {
	if f.pieces == nil {
		return f.whole.value(t, at.ref)
	}
	source := make([]byte, 0, 128)
	for _, p := range f.pieces {
		if p.fill != nil {
			p.source = p.fill(t, at)
		}
		source = append(source, p.source...)
	}
	known := f.compiled.Get().(map[string]*xpath.Expr)
	expr := known[string(source)]
	if expr == nil {
		if len(known) == maxCompiled {
			clear(known)
		}
		expr = xpath.MustCompile(string(source))
		known[string(source)] = expr
	}
	value := expr.Evaluate(f.whole.navigator(t, at.ref))
	f.compiled.Put(known)
	return value
}

var (
	logicOperator = regexp.MustCompile(`^[\s)\]](?:and|or)(?:\s|\()`)
	equalsSign    = regexp.MustCompile(`^[!<>]?=`)
	calledName    = regexp.MustCompile(`([a-z][a-z-]*)\s*$`)
	leavesRow     = regexp.MustCompile(`(?:^|[(|])\s*/|\.\.|\b(?:ancestor|parent|preceding|following)[a-z-]*\s*::`)
	// After a path such as td/a[1], the library reads the rest of the expression from the td.
	laterFilter = regexp.MustCompile(`[^.]/.*\[`)
	// Of the matches of a path such as preceding-sibling::tr/td, the library gives a function the nearest, not the first.
	earlierReverse = regexp.MustCompile(`(?:preceding|ancestor).*/`)
	// argumentKinds says what some functions make of a path that they are given.
	argumentKinds = map[string]resultKind{
		"not": boolResult, "boolean": boolResult, "string": stringResult, "normalize-space": stringResult, "concat": stringResult,
		"contains": stringResult, "starts-with": stringResult, "string-length": stringResult, "number": stringResult,
		"substring-before": stringResult, "substring-after": stringResult, "translate": stringResult,
	}
)

// compared is how = and != take a path: by the text of every match, where a function takes that of the first.
const compared = boolResult + 1

// add appends the pieces of an expression whose result is taken as the given kind.
func (f *formula) add(source string, as resultKind) {
	if left, operator, right := cutOperator(source, logicOperator); operator != "" {
		f.addOperands(left, operator, right, boolResult)
		return
	}
	if fill := pathHole(source, as); fill != nil {
		f.pieces = append(f.pieces, piece{fill: fill})
		return
	}
	if left, operator, right := cutOperator(source, equalsSign); (operator == "=" || operator == "!=") && isOperand(left) && isOperand(right) {
		f.addOperands(left, operator, right, compared)
		return
	}
	for i := range outside(source, false) {
		if source[i] == '(' {
			f.addCall(source[:i], source[i:], as)
			return
		}
	}
	f.addText(source)
}

func (f *formula) addText(source string) { f.pieces = append(f.pieces, piece{source: source}) }

func (f *formula) addOperands(left, operator, right string, as resultKind) {
	f.add(left, as)
	f.addText(" " + operator + " ")
	f.add(right, as)
}

// addCall appends what comes before a round bracket, the call or group that it opens, and what follows.
func (f *formula) addCall(before, call string, as resultKind) {
	arguments, after, _ := cutBracket(call, false)
	name, start := "", len(before)
	if m := calledName.FindStringSubmatchIndex(before); m != nil {
		name, start = before[m[2]:m[3]], m[0]
	}
	if fill := callHole(name, arguments); fill != nil {
		f.pieces = append(f.pieces, piece{source: before[:start]}, piece{fill: fill})
	} else {
		if strings.TrimSpace(before+after) != "" {
			as = argumentKinds[name]
		}
		f.addText(before + "(")
		for i, argument := range splitOutside(arguments, ',', false) {
			if i > 0 {
				f.addText(",")
			}
			f.add(argument, as)
		}
		f.addText(")")
	}
	// What follows may go on with a path, so only the calls in it can be holes.
	for i := range outside(after, false) {
		if after[i] == '(' {
			f.addCall(" "+after[:i], after[i:], nodesResult)
			return
		}
	}
	f.addText(" " + after)
}

// cutOperator splits source at the first such operator that is not in quotes or brackets.
func cutOperator(source string, pattern *regexp.Regexp) (left, operator, right string) {
	for i := range outside(source, false) {
		if found := pattern.FindString(source[i:]); found != "" {
			operator = strings.Trim(found, " \t\r\n()]")
			start := i + strings.Index(found, operator)
			left, right = source[:start], source[start+len(operator):]
			// An element may be named "or".
			if _, err := compileLibraryExpr(left); err == nil {
				return left, operator, right
			}
		}
	}
	return source, "", ""
}

// isOperand reports whether = treats a path of one node, beside this expression, as the node's text.
func isOperand(source string) bool {
	e, err := compileLibraryExpr(source)
	return err == nil && e.result != boolResult
}

func callHole(name, argument string) func(*tree, focus) string {
	switch name {
	case "position", "last":
		return func(_ *tree, at focus) string {
			switch {
			case at.size == 0:
				return name + "()"
			case name == "last":
				return strconv.Itoa(at.size)
			}
			return strconv.Itoa(at.position)
		}
	case "count":
		if worthAHole(argument) {
			if paths := planUnion(argument); paths != nil {
				return func(t *tree, at focus) string { return strconv.Itoa(len(paths.find(t, at.ref, false))) }
			}
		}
	}
	return nil
}

func worthAHole(source string) bool {
	return (leavesRow.MatchString(source) || laterFilter.MatchString(source)) && strings.Count(source, "[") <= maxPredicates
}

func pathHole(source string, as resultKind) func(*tree, focus) string {
	if source = strings.TrimSpace(source); as == nodesResult || !worthAHole(source) {
		return nil
	}
	if as == boolResult {
		if passes := planPathTest(source); passes != nil {
			return func(t *tree, at focus) string { return strconv.FormatBool(passes(t, at.ref)) + "()" }
		}
		return nil
	}
	paths := planUnion(source)
	if paths == nil {
		return nil
	}
	first := as != compared && !earlierReverse.MatchString(source)
	return func(t *tree, at focus) string {
		switch found := paths.find(t, at.ref, first); len(found) {
		case 0:
			return "(/..)"
		case 1:
			if literal, ok := quoteXPath(found[0].stringValue()); ok {
				return literal
			}
		}
		return source
	}
}

// quoteXPath writes text as a literal. XPath has no escapes, so some texts have none.
func quoteXPath(text string) (literal string, ok bool) {
	quote := "'"
	if strings.Contains(text, quote) {
		quote = `"`
	}
	return quote + text + quote, !strings.ContainsAny(text, quote+"\x00") && utf8.ValidString(text)
}
