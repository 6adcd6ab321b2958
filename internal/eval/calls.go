package eval

import (
	"fmt"
	"reflect"
	"time"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
)

// calleeOf is the name of the function that is called, or "" for a method.
func calleeOf(n *ast.CallNode) string {
	if id, ok := n.Callee.(*ast.IdentifierNode); ok {
		return id.Value
	}
	return ""
}

func (c *compilation) callNode(n *ast.CallNode) ast.Node {
	name := calleeOf(n)
	if method, ok := n.Callee.(*ast.MemberNode); ok {
		return c.method(n, method)
	}
	if _, ok := pageFunctions[name]; ok {
		return c.pageCall(n, name)
	}
	args := c.rewriteAll(n.Arguments)
	if _, ok := functions[name]; ok {
		return c.function(n, name, args)
	}
	if name == "raw" {
		return c.errorf(n, "raw() takes one value and must wrap a whole placeholder, as in ${{ raw(task.path) }}")
	}
	if fix, ok := foreignCalls[name]; ok {
		return c.errorf(n, "unknown function %q; write %s", name, fix)
	}
	if near, ok := suggest.Nearest(name, functionNames()); ok {
		return c.errorf(n, "unknown function %q; did you mean %q?", name, near)
	}
	return c.errorf(n, "unknown function %q; use one of expr-lang's, or exists, text, texts, form_of, param, md5, sha256, hmac_sha256 or raw", name)
}

func (c *compilation) function(at ast.Node, name string, args []ast.Node) ast.Node {
	f := functions[name]
	if len(args) < f.min || len(args) > f.max {
		return c.errorf(at, "wrong number of arguments; write %s", f.usage)
	}
	return c.call(at, named(name, f.call), args...)
}

func (c *compilation) builtinNode(n *ast.BuiltinNode) ast.Node {
	args := c.rewriteAll(n.Arguments)
	mapped := func(each ast.Node) ast.Node {
		return placed(&ast.BuiltinNode{Name: "map", Arguments: []ast.Node{args[0], each}}, n)
	}
	switch _, replaced := functions[n.Name]; {
	case n.Name == "now":
		return c.now(n)
	case n.Name == "sum" && len(args) == 2:
		return c.function(n, n.Name, []ast.Node{mapped(args[1])})
	case n.Name == "sortBy" && len(args) >= 2:
		key, ok := args[1].(*ast.PredicateNode)
		if !ok {
			return c.errorf(n, "write sortBy(list, .field)")
		}
		pair := &ast.PredicateNode{Node: &ast.ArrayNode{Nodes: []ast.Node{key.Node, &ast.PointerNode{}}}}
		return c.call(n, named(n.Name, sortPairs), append([]ast.Node{mapped(pair)}, args[2:]...)...)
	case replaced:
		return c.function(n, n.Name, args)
	}
	return placed(&ast.BuiltinNode{Name: n.Name, Arguments: args}, n)
}

func (c *compilation) now(n *ast.BuiltinNode) ast.Node {
	switch {
	case c.names.Has&NameNow == 0:
		return c.errorf(n, "now() cannot be used here, where a value must stay the same; use it in a request or a field")
	case len(n.Arguments) > 0:
		return c.errorf(n, `now() takes no arguments; for another zone write now().In(timezone("Asia/Shanghai"))`)
	}
	c.reads = append(c.reads, Read{Name: NameNow, Offset: c.offset(n)})
	return c.load(n, func(s *Scope) (any, error) { return s.now(), nil })
}

func (c *compilation) pageCall(n *ast.CallNode, name string) ast.Node {
	switch {
	case c.captured != nil:
		return c.errorf(n, "this selector depends on a value that is worked out when the page is gone; read it in a page field")
	case c.names.Has&NameSelectors == 0:
		return c.errorf(n, "%s() cannot be used here, only %s", name, withResponse)
	case len(n.Arguments) != 1:
		return c.errorf(n, `wrong number of arguments; write %s("selector")`, name)
	}
	if literal, ok := n.Arguments[0].(*ast.StringNode); ok && c.names.Selector != nil {
		if err := c.names.Selector(literal.Value); err != nil {
			return c.errorf(literal, "%v", err)
		}
	}
	c.reads = append(c.reads, Read{Name: NameSelectors, Offset: c.offset(n)})
	ask := pageFunctions[name]
	return c.inScope(n, func(s *Scope, args []any) (any, error) {
		selector, ok := args[0].(string)
		switch {
		case !ok:
			return nil, needs("a selector", args[0])
		case s.Doc == nil:
			return nil, errNoPage
		}
		return ask(s.Doc, selector)
	}, c.rewrite(n.Arguments[0]))
}

// slice cuts text by characters, as len counts them. expr-lang would cut bytes.
func (c *compilation) slice(n *ast.SliceNode) ast.Node {
	whole := c.apply(func(v any) (any, error) {
		if text, ok := v.(string); ok {
			return []rune(text), nil
		}
		return v, nil
	}, n, c.rewrite(n.Node))
	part := placed(&ast.SliceNode{Node: whole, From: c.rewrite(n.From), To: c.rewrite(n.To), Optional: n.Optional}, n)
	return c.apply(func(v any) (any, error) {
		if characters, ok := v.([]rune); ok {
			return string(characters), nil
		}
		return v, nil
	}, n, part)
}

// method compiles a call such as now().Unix(). Only times and durations have
// methods, and a date has those of a time.
func (c *compilation) method(n *ast.CallNode, callee *ast.MemberNode) ast.Node {
	property, ok := callee.Property.(*ast.StringNode)
	if ok && foreignCalls[property.Value] != "" {
		return c.errorf(property, "there is no method %q; write %s", property.Value, foreignCalls[property.Value])
	}
	if !ok || !isMethod(property.Value) {
		return c.errorf(callee.Property, "only times and durations have methods, such as Format and Unix; write a function as upper(x), or x | upper()")
	}
	receiver := c.apply(func(v any) (any, error) {
		if d, ok := v.(value.Date); ok {
			return d.Time(), nil
		}
		return v, nil
	}, callee, c.rewrite(callee.Node))
	member := placed(&ast.MemberNode{Node: receiver, Property: property, Optional: callee.Optional, Method: true}, callee)
	call := placed(&ast.CallNode{Callee: member, Arguments: c.rewriteAll(n.Arguments)}, n)
	return c.apply(func(v any) (any, error) { return normal(v), nil }, n, call)
}

// notMethod refuses now().Unix, which would put a function where a value belongs.
func (c *compilation) notMethod(member ast.Node, name string) ast.Node {
	return c.apply(func(v any) (any, error) {
		if reflect.ValueOf(v).Kind() == reflect.Func {
			return nil, fmt.Errorf("%s is a method; write %[1]s()", name)
		}
		return v, nil
	}, member, member)
}

func isMethod(name string) bool {
	_, ofTime := reflect.TypeFor[time.Time]().MethodByName(name)
	_, ofDuration := reflect.TypeFor[time.Duration]().MethodByName(name)
	return ofTime || ofDuration
}

func named(name string, fn func([]any) (any, error)) func([]any) (any, error) {
	return func(args []any) (any, error) {
		v, err := fn(args)
		if err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
		return v, nil
	}
}
