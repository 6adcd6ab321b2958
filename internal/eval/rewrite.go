package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

func (c *compilation) rewriteAll(nodes []ast.Node) []ast.Node {
	return xslices.Map(nodes, c.rewrite)
}

func (c *compilation) rewriteNode(node ast.Node) ast.Node {
	if i, ok := c.captured[node]; ok {
		return c.load(node, func(s *Scope) (any, error) { return s.capturedValue(i) })
	}
	if get, ok := c.read(node, false); ok {
		return c.load(node, get)
	}
	switch n := node.(type) {
	case *ast.FloatNode:
		return c.decimalLiteral(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.CallNode:
		return c.callNode(n)
	case *ast.BuiltinNode:
		return c.builtinNode(n)
	case *ast.ConditionalNode:
		return placed(&ast.ConditionalNode{Cond: c.condition(n.Cond), Exp1: c.branch().rewrite(n.Exp1), Exp2: c.rewrite(n.Exp2)}, n)
	case *ast.VariableDeclaratorNode:
		value := c.rewrite(n.Value)
		c.bound = append(c.bound, n.Name)
		defer func() { c.bound = c.bound[:len(c.bound)-1] }()
		return placed(&ast.VariableDeclaratorNode{Name: n.Name, Value: value, Expr: c.rewrite(n.Expr)}, n)
	case *ast.ChainNode:
		return placed(&ast.ChainNode{Node: c.rewrite(n.Node)}, n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.PredicateNode:
		c.loops++
		defer func() { c.loops-- }()
		return placed(&ast.PredicateNode{Node: c.rewrite(n.Node)}, n)
	case *ast.SequenceNode:
		return placed(&ast.SequenceNode{Nodes: c.rewriteAll(n.Nodes)}, n)
	case *ast.ArrayNode:
		return placed(&ast.ArrayNode{Nodes: c.rewriteAll(n.Nodes)}, n)
	case *ast.MapNode:
		return placed(&ast.MapNode{Pairs: c.rewriteAll(n.Pairs)}, n)
	case *ast.PairNode:
		return placed(&ast.PairNode{Key: c.rewrite(n.Key), Value: c.rewrite(n.Value)}, n)
	}
	return node
}

// decimalLiteral keeps the digits of 1.10, so that prices stay exact.
func (c *compilation) decimalLiteral(n *ast.FloatNode) ast.Node {
	at := n.Location()
	digits := c.source[byteOffset(c.source, at.From):byteOffset(c.source, at.To)]
	d, err := value.ParseDecimal(strings.ReplaceAll(digits, "_", ""))
	if err != nil {
		return c.errorf(n, "%v", err)
	}
	var v any = d
	return c.call(n, func([]any) (any, error) { return v, nil })
}

func (c *compilation) condition(node ast.Node) ast.Node {
	return c.apply(func(v any) (any, error) { return truth(v) }, node, c.rewrite(node))
}

func (c *compilation) unary(n *ast.UnaryNode) ast.Node {
	switch n.Operator {
	case "-":
		return c.apply(negate, n, c.rewrite(n.Node))
	case "+":
		return c.apply(func(v any) (any, error) { return add(0, v) }, n, c.rewrite(n.Node))
	}
	return placed(&ast.UnaryNode{Operator: n.Operator, Node: c.condition(n.Node)}, n)
}

func (c *compilation) binary(n *ast.BinaryNode) ast.Node {
	same := func(left, right ast.Node) ast.Node {
		return placed(&ast.BinaryNode{Operator: n.Operator, Left: left, Right: right}, n)
	}
	switch n.Operator {
	case "and", "&&", "or", "||":
		return same(c.condition(n.Left), c.branch().condition(n.Right))
	case "..":
		return c.rangeNode(n)
	case "-":
		if date, ok := c.dateLiteral(n); ok {
			return date
		}
	case "??":
		return same(c.optional(n.Left), c.branch().rewrite(n.Right))
	case "in":
		if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." && !c.isCaptured(span) {
			return c.call(n, withinRange, c.rewrite(n.Left), c.rewrite(span.Left), c.rewrite(span.Right))
		}
		if c.staticKind(n.Right) == kindText {
			c.errorf(n, "`in` looks in a list or an object; for part of a text, write: %s contains %s", n.Right, n.Left)
		}
		isIn := func(args []any) (any, error) { return within(args[0], args[1]) }
		if c.rootOf(n.Right).name == NameHeaders {
			return c.call(n, isIn, c.headerName(n.Left), c.rewrite(n.Right))
		}
		return c.call(n, isIn, c.rewrite(n.Left), c.walked(n, c.rewrite(n.Right)))
	case "==", "!=", "<", "<=", ">", ">=":
		if shape := c.shapeOf(n.Left); len(shape) > 0 && c.staticKind(n.Right) == kindNumber {
			c.errorf(n.Left, "%s holds several figures; name one, as in %[1]s.%s", n.Left, slices.Min(slices.Collect(maps.Keys(shape))))
		}
		if a, b := c.staticKind(n.Left), c.staticKind(n.Right); a != b && min(a, b) == kindText && max(a, b) == kindNumber {
			c.errorf(n, "this compares text with a number; take the quotes off the number, or convert one side with int() or string()")
		}
	}
	if op, ok := operators[n.Operator]; ok {
		return c.call(n, func(args []any) (any, error) { return op(args[0], args[1]) }, c.rewrite(n.Left), c.rewrite(n.Right))
	}
	return same(c.rewrite(n.Left), c.rewrite(n.Right))
}

func (c *compilation) branch() *compilation {
	c.branched = true
	return c
}

func (c *compilation) isCaptured(node ast.Node) bool {
	_, ok := c.captured[node]
	return ok
}

// optional compiles what stands before ??, where a variable may be unset.
func (c *compilation) optional(node ast.Node) ast.Node {
	if c.isCaptured(node) {
		return c.rewrite(node)
	}
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "??" {
		return placed(&ast.BinaryNode{Operator: "??", Left: c.optional(n.Left), Right: c.optional(n.Right)}, n)
	}
	if get, ok := c.read(node, true); ok {
		return c.load(node, get)
	}
	return c.rewrite(node)
}

func (c *compilation) headerName(node ast.Node) ast.Node {
	return c.apply(func(v any) (any, error) { return strings.ToLower(value.Text(v)), nil }, node, c.rewrite(node))
}

func (c *compilation) member(n *ast.MemberNode) ast.Node {
	c.checkDeepMember(n)
	out := placed(&ast.MemberNode{Node: c.rewrite(n.Node), Optional: n.Optional, Method: n.Method}, n)
	if c.rootOf(n.Node).name == NameHeaders {
		out.Property = c.headerName(n.Property)
	} else {
		out.Property = c.rewrite(n.Property)
	}
	if property, ok := n.Property.(*ast.StringNode); ok && isMethod(property.Value) {
		return c.notMethod(out, property.Value)
	}
	return out
}

// staticKind is the kind of a node's value, where its form alone tells.
func (c *compilation) staticKind(node ast.Node) kind {
	switch n := node.(type) {
	case *ast.StringNode:
		return kindText
	case *ast.IntegerNode, *ast.FloatNode:
		return kindNumber
	case *ast.BuiltinNode:
		if n.Name == "len" || n.Name == "count" {
			return kindNumber
		}
		return functions[n.Name].gives
	case *ast.CallNode:
		if f, ok := boundFunctions[calleeOf(n)]; ok {
			return f.gives
		}
		return functions[calleeOf(n)].gives
	case *ast.MemberNode:
		if c.shapeOf(n.Node) != nil && c.shapeOf(n) == nil {
			return kindNumber
		}
	}
	return c.rootOf(node).kind
}
