package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// allVars is the Member of an eval.Read that reads the whole vars map, not one var.
const allVars = ""

// loadVars evaluates each var in turn, so that it can read those above it.
func (l *loader) loadVars(root *node) {
	var declared Map[Node]
	l.decodeKey(root, "vars", reflect.ValueOf(&declared).Elem())
	if len(declared) > maxVars {
		l.errorf(declared[maxVars].Name.Pos, "a spec may have at most %d vars; gather these in a list or a map", maxVars)
		declared = declared[:maxVars]
	}
	values := map[string]any{}
	l.spec.Globals = eval.NewGlobals(values, l.opts.LookupEnv)
	for _, v := range declared {
		before := l.mistakes
		val := nodeValue(v.Value, l.varText)
		if given, ok := l.opts.Vars[v.Name.Value]; ok {
			val = l.override(v.Name, val, given)
		}
		values[v.Name.Value] = val
		if l.mistakes == before {
			size := len(value.Text(val))
			l.varSizes[v.Name.Value] = size
			l.varSizes[allVars] += size
		}
	}
	l.checkOverrides(declared)
}

// varText evaluates one string of a var.
func (l *loader) varText(t Text) any {
	if !hasPlaceholder(t.Value) {
		return t.Value
	}
	// A copy, so that a var which reads all of vars does not hold itself.
	above := eval.NewGlobals(maps.Clone(l.spec.Globals.Vars), nil)
	refuseEnv := func(r eval.Read) {
		if r.Name == eval.NameEnv {
			l.errorf(t.At(r.Offset), "a var cannot read env, because what is made from vars is stored and shown; write env.%s where the value is used, or pass it with --var", r.Member)
		}
	}
	value, err := l.evaluate(t, eval.Names{Globals: above, Has: eval.Settings, OnRead: refuseEnv})
	if err != nil {
		return t.Value
	}
	return value
}

func (l *loader) checkOverrides(declared Map[Node]) {
	for _, name := range slices.Sorted(maps.Keys(l.opts.Vars)) {
		if _, ok := declared.Get(name); ok {
			continue
		}
		fix := "declare it under vars, with its default"
		if len(declared) > 0 {
			fix = suggest.Hint(name, declared.Names())
		}
		l.errorf(Pos{File: l.spec.Path}, "--var %s names no var of this spec; %s", clip(name), fix)
	}
}

// nodeValue turns a Node into a value, with text giving each string's.
func nodeValue(n Node, text func(Text) any) any {
	switch n.Kind {
	case NodeLiteral:
		return n.Literal
	case NodeList:
		return xslices.Map(n.List, func(item Node) any { return nodeValue(item, text) })
	case NodeMap:
		m := make(map[string]any, len(n.Map))
		for _, e := range n.Map {
			m[e.Name.Value] = nodeValue(e.Value, text)
		}
		return m
	}
	return text(n.Text)
}

// override reads the text of a --var as the type of the var's own value.
func (l *loader) override(name Text, declared any, given string) any {
	var want string
	var val any
	var ok bool
	switch declared.(type) {
	case int:
		val, _ = value.ParseNumber(given)
		_, ok = val.(int)
		want = "a whole number"
	case value.Decimal, float64:
		d, err := value.ParseDecimal(given)
		val, ok, want = d, err == nil, "a number"
	case bool:
		val, _ = literal(&node{kind: yaml.ScalarNode, plain: true, text: Text{Value: given}})
		_, ok = val.(bool)
		want = "true or false"
	case []any:
		val = flowValue(given)
		_, ok = val.([]any)
		want = "a list, written as [a, b]"
	case map[string]any:
		val = flowValue(given)
		_, ok = val.(map[string]any)
		want = "a map, written as {a: 1}"
	default:
		return given
	}
	if !ok {
		l.errorf(name.Pos, "--var %s cannot be %s; as declared here, it takes %s", clip(name.Value), quote(given), want)
		return declared
	}
	return val
}

// flowValue reads YAML from the command line. It is nil if that has a mistake.
func flowValue(text string) any {
	l := newLoader("--var", Options{})
	n := l.parseYAML("--var", []byte(strings.TrimSpace(text)))
	if n == nil {
		return nil
	}
	value := nodeValue(l.userValue(n, false), func(t Text) any { return t.Value })
	if l.diags.Failed() {
		return nil
	}
	return value
}
