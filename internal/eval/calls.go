package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/suggest"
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
	if f, ok := boundFunctions[name]; ok {
		return c.boundCall(n, name, f, args)
	}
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
	return c.errorf(n, "unknown function %q; use one of expr-lang's, or one of %s", name, strings.Join(ownFunctionNames(), ", "))
}

func (c *compilation) function(at ast.Node, name string, args []ast.Node) ast.Node {
	f := functions[name]
	if len(args) < f.min || len(args) > f.max {
		return c.errorf(at, "wrong number of arguments; write %s", f.usage)
	}
	return c.call(at, named(name, f.call), args...)
}

func (c *compilation) boundCall(n *ast.CallNode, name string, f boundFunction, args []ast.Node) ast.Node {
	if len(args) < f.min || len(args) > f.max {
		return c.errorf(n, "wrong number of arguments; write %s", f.usage)
	}
	call := c.call(n, named(name, f.bind(c, n.Arguments)), args...)
	if f.givesSequence {
		return c.listOf(n, call)
	}
	return call
}

// constant is the value of a literal or of a var, which are known at load.
func (c *compilation) constant(node ast.Node) (any, bool) {
	switch n := node.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode:
		return n.Value, true
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && c.rootOf(n.Node).name == NameVars {
			v := c.names.Globals.Vars[name.Value]
			// An empty var may be one that a condition guards.
			return v, v != nil && v != ""
		}
	}
	return nil, false
}

// checkConstant reports what check finds wrong with a value that is known at load.
func (c *compilation) checkConstant(node ast.Node, check func(any) error) {
	if v, ok := c.constant(node); ok {
		if err := check(v); err != nil {
			c.errorf(node, "%v", err)
		}
	}
}

func (c *compilation) builtinNode(n *ast.BuiltinNode) ast.Node {
	args := c.rewriteAll(n.Arguments)
	if len(args) > 0 && !slices.Contains([]string{"len", "first", "last", "get", "take", "type"}, n.Name) {
		args[0] = c.walked(n, args[0])
	}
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

func named(name string, fn func([]any) (any, error)) func([]any) (any, error) {
	return func(args []any) (any, error) {
		v, err := fn(args)
		if err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
		return v, nil
	}
}
