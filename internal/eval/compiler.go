package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

const (
	maxSource = 16 << 10
	maxNodes  = 2000
)

// compilation turns one parsed expression into a program for expr-lang's
// machine. It checks each name, and puts calls to Go closures in place of
// names, operators and functions. The parsed tree is left as it was.
type compilation struct {
	source string
	base   int
	names  Names
	config *conf.Config
	// bound holds the names that an enclosing let has declared.
	bound []string
	// captured numbers the parts whose values the scope brings ready-made.
	captured map[ast.Node]int
	// branched says that the expression has reached a part that may be passed over.
	branched bool
	reads    []Read
	errs     []*Error
}

// parse gives a nil node if the source is wrong.
func parse(source string, base int, names Names) (*compilation, ast.Node) {
	if names.Globals == nil {
		names.Globals = new(Globals)
	}
	c := &compilation{source: source, base: base, names: names, config: conf.CreateNew()}
	c.config.MaxNodes = maxNodes
	switch {
	case strings.TrimSpace(source) == "":
		c.errs = append(c.errs, errorAt(base, "the expression is empty; write one, such as vars.name"))
	case len(source) > maxSource:
		c.errs = append(c.errs, errorAt(base, "the expression is longer than %d KB; split it over hidden fields", maxSource>>10))
	default:
		tree, err := parser.ParseWithConfig(source, c.config)
		if err == nil {
			return c, tree.Node
		}
		c.report(err)
	}
	return c, nil
}

func (c *compilation) offset(node ast.Node) int {
	return c.base + byteOffset(c.source, node.Location().From)
}

func (c *compilation) errorf(node ast.Node, format string, args ...any) ast.Node {
	err := errorAt(c.offset(node), format, args...)
	// A chain such as a < b < c visits its middle twice.
	if !slices.ContainsFunc(c.errs, func(e *Error) bool { return e.Offset == err.Offset }) {
		c.errs = append(c.errs, err)
	}
	return &ast.NilNode{}
}

// report records a mistake that expr-lang found.
func (c *compilation) report(err error) {
	var at *file.Error
	if !errors.As(err, &at) {
		at = &file.Error{Message: strings.SplitN(err.Error(), "\n", 2)[0]}
	}
	message := explainSyntax(goTypes.Replace(at.Message), c.source)
	c.errs = append(c.errs, errorAt(c.base+byteOffset(c.source, at.From), "%s", message))
}

// build compiles a node. A plain read needs no machine.
func (c *compilation) build(node ast.Node) getter {
	if _, ready := c.captured[node]; !ready {
		if get, ok := c.read(node, false); ok {
			return get
		}
	}
	tree := &parser.Tree{Node: c.rewrite(node), Source: file.NewSource(c.source)}
	if len(c.errs) > 0 {
		return nil
	}
	if _, err := checker.Check(tree, c.config); err != nil {
		c.report(err)
		return nil
	}
	program, err := compiler.Compile(tree, c.config)
	if err != nil {
		c.report(err)
		return nil
	}
	return run(program)
}

func placed[N ast.Node](node N, at ast.Node) N {
	node.SetLocation(at.Location())
	return node
}

// call makes a node that calls fn, under a name that no spec can write.
func (c *compilation) call(at ast.Node, fn func(args []any) (any, error), args ...ast.Node) ast.Node {
	name := "fn " + strconv.Itoa(len(c.config.Functions))
	c.config.Functions[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) { return fn(args) }}
	return placed(&ast.CallNode{Callee: placed(&ast.IdentifierNode{Value: name}, at), Arguments: args}, at)
}

func (c *compilation) apply(fn func(any) (any, error), at, arg ast.Node) ast.Node {
	return c.call(at, func(args []any) (any, error) { return fn(args[0]) }, arg)
}

// inScope is call for a function that needs the scope.
func (c *compilation) inScope(at ast.Node, fn func(s *Scope, args []any) (any, error), args ...ast.Node) ast.Node {
	return c.call(at, func(args []any) (any, error) {
		last := len(args) - 1
		v, err := fn(args[last].(*Scope), args[:last])
		return Plain(v), err
	}, append(args, &ast.IdentifierNode{Value: "$env"})...)
}

func (c *compilation) load(at ast.Node, get getter) ast.Node {
	return c.inScope(at, func(s *Scope, _ []any) (any, error) { return get(s) })
}

func (c *compilation) rewriteAll(nodes []ast.Node) []ast.Node {
	out := make([]ast.Node, len(nodes))
	for i, n := range nodes {
		out[i] = c.rewrite(n)
	}
	return out
}

func (c *compilation) rewrite(node ast.Node) ast.Node {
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
	d, err := ParseDecimal(strings.ReplaceAll(digits, "_", ""))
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
	case "??":
		return same(c.optional(n.Left), c.branch().rewrite(n.Right))
	case "in":
		if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." && !c.isCaptured(span) {
			return c.call(n, withinRange, c.rewrite(n.Left), c.rewrite(span.Left), c.rewrite(span.Right))
		}
		if c.staticKind(n.Right) == kindText {
			c.errorf(n, "`in` looks in a list or an object; for part of a text, write: %s contains %s", n.Right, n.Left)
		}
		if c.rootOf(n.Right).name == NameHeaders {
			return c.call(n, func(args []any) (any, error) { return within(args[0], args[1]) }, c.headerName(n.Left), c.rewrite(n.Right))
		}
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
	return c.apply(func(v any) (any, error) { return strings.ToLower(Text(v)), nil }, node, c.rewrite(node))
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
		return functions[calleeOf(n)].gives
	case *ast.MemberNode:
		if c.shapeOf(n.Node) != nil && c.shapeOf(n) == nil {
			return kindNumber
		}
	}
	return c.rootOf(node).kind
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
