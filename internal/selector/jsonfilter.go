package selector

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"

	"crawlrun/internal/value"
)

// Filters are evaluated here because the library compares numbers as floats, and
// hides the operands of what it has parsed. It has checked the source, though,
// so the functions below expect a valid filter, and may panic on any other.

// A condition is a filter's test of the member that @ stands for.
type condition func(w *jsonWalk, at value.JSON) bool

// An operand gives a value, or false for the standard's Nothing.
type operand func(w *jsonWalk, at value.JSON) (any, bool)

func planCondition(source string) condition {
	source = strings.TrimSpace(source)
	for _, op := range []string{"||", "&&"} {
		for i := range outside(source, true) {
			if strings.HasPrefix(source[i:], op) {
				left, right, settles := planCondition(source[:i]), planCondition(source[i+2:]), op == "||"
				return func(w *jsonWalk, at value.JSON) bool {
					if left(w, at) == settles {
						return settles
					}
					return right(w, at)
				}
			}
		}
	}
	for i := range outside(source, true) {
		if op := comparisonOperator.FindString(source[i:]); op != "" {
			return planComparison(planOperand(source[:i]), op, planOperand(source[i+len(op):]))
		}
	}
	switch source[0] {
	case '!':
		holds := planCondition(source[1:])
		return func(w *jsonWalk, at value.JSON) bool { return !holds(w, at) }
	case '(':
		return planCondition(source[1 : len(source)-1])
	case '@', '$':
		query := planQuery(source)
		return func(w *jsonWalk, at value.JSON) bool { return len(query(w, at)) > 0 }
	}
	return planMatch(source)
}

var comparisonOperator = regexp.MustCompile(`^(?:[=!]=|[<>]=?)`)

func planComparison(left operand, op string, right operand) condition {
	takesEqual, takesLess, takesGreater := op == "==" || op == "<=" || op == ">=", op[0] == '<', op[0] == '>'
	return func(w *jsonWalk, at value.JSON) bool {
		a, hasA := left(w, at)
		b, hasB := right(w, at)
		if hasA == hasB && equalJSON(a, b) {
			return takesEqual
		}
		order, ordered := compareJSON(a, b)
		return op == "!=" || ordered && (order < 0 && takesLess || order > 0 && takesGreater)
	}
}

// compareJSON orders two numbers exactly, or two strings.
func compareJSON(a, b any) (order int, ok bool) {
	if x, isText := a.(string); isText {
		y, ok := b.(string)
		return strings.Compare(x, y), ok
	}
	x, isInt := a.(int)
	if y, ok := b.(int); ok && isInt {
		return cmp.Compare(x, y), true
	}
	nearA, okA := nearestFloat(a)
	nearB, okB := nearestFloat(b)
	// Rounding keeps order, so only numbers that round alike need their digits compared.
	if !okA || !okB || nearA != nearB {
		return cmp.Compare(nearA, nearB), okA && okB
	}
	return decimal.RequireFromString(value.Text(a)).Cmp(decimal.RequireFromString(value.Text(b))), true
}

func nearestFloat(v any) (float64, bool) {
	switch v := v.(type) {
	case int:
		return float64(v), true
	case value.Decimal:
		return v.Float(), true
	}
	return 0, false
}

func equalJSON(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalJSON)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equalJSON)
	case nil, bool:
		return a == b
	}
	order, ok := compareJSON(a, b)
	return ok && order == 0
}

func planInnerPath(source string) *jsonPath {
	p, err := planJSONPath("$" + source[1:])
	if err != nil {
		panic(err)
	}
	return p
}

// planQuery reads a path from @ or $.
func planQuery(source string) func(*jsonWalk, value.JSON) []value.JSON {
	p := planInnerPath(source)
	if source[0] == '@' {
		return func(w *jsonWalk, at value.JSON) []value.JSON { return w.all(p, at) }
	}
	return once(func(w *jsonWalk, _ value.JSON) []value.JSON { return w.all(p, w.root) })
}

// once keeps a result that depends only on $, so that a filter stays linear in its list.
func once[T any](compute func(*jsonWalk, value.JSON) T) func(*jsonWalk, value.JSON) T {
	key := new(byte)
	return func(w *jsonWalk, at value.JSON) T {
		known, ok := w.constants[key]
		if !ok {
			known = compute(w, at)
			put(&w.constants, key, known)
		}
		result, _ := known.(T)
		return result
	}
}

func planOperand(source string) operand {
	source = strings.TrimSpace(source)
	if source[0] == '@' || source[0] == '$' {
		return planSingle(source)
	}
	if !strings.HasSuffix(source, ")") {
		literal, err := value.ParseLooseJSON([]byte(source))
		return func(*jsonWalk, value.JSON) (any, bool) { return literal, err == nil }
	}
	switch name, arguments := cutCall(source); name {
	case "count":
		query := planQuery(arguments[0])
		return func(w *jsonWalk, at value.JSON) (any, bool) { return len(query(w, at)), true }
	case "length":
		return lengthOf(planOperand(arguments[0]))
	default:
		return planSingle(arguments[0])
	}
}

// planSingle gives the value of a query that has just one match.
func planSingle(source string) operand {
	p := planInnerPath(source)
	read := func(w *jsonWalk, at value.JSON) any {
		if source[0] == '$' {
			at = w.root
		}
		n := Node{kind: inJSON, json: at}
		if found, applies := p.byNames(&n); found {
			return n.json.Value()
		} else if applies {
			return nothing{}
		}
		if found := w.all(p, at); len(found) == 1 {
			return found[0].Value()
		}
		return nothing{}
	}
	if source[0] == '$' {
		read = once(read)
	}
	return func(w *jsonWalk, at value.JSON) (any, bool) {
		v := read(w, at)
		if _, absent := v.(nothing); absent {
			return nil, false
		}
		return v, true
	}
}

type nothing struct{}

func lengthOf(argument operand) operand {
	return func(w *jsonWalk, at value.JSON) (any, bool) {
		switch v, _ := argument(w, at); v := v.(type) {
		case string:
			return utf8.RuneCountInString(v), true
		case []any:
			return len(v), true
		case map[string]any:
			return len(v), true
		}
		return nil, false
	}
}

var jsonFunctions = registry.New()

// planMatch reads a call of match or search, which the library evaluates.
func planMatch(source string) condition {
	name, arguments := cutCall(source)
	function, text, pattern := jsonFunctions.Get(name), planOperand(arguments[0]), planOperand(arguments[1])
	if function == nil {
		panic(errBadFilter)
	}
	return func(w *jsonWalk, at value.JSON) bool {
		a, _ := text(w, at)
		b, _ := pattern(w, at)
		return function.Evaluate([]spec.PathValue{spec.Value(a), spec.Value(b)}) == spec.LogicalTrue
	}
}

func cutCall(source string) (name string, arguments []string) {
	name, rest, _ := strings.Cut(source, "(")
	return strings.TrimSpace(name), splitOutside(strings.TrimSuffix(rest, ")"), ',', true)
}
