package eval

import (
	"errors"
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

	"crawlrun/internal/value"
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
	// forSecret says that the node is compiled only to learn the value of a secret.
	forSecret bool
	// loops counts the predicates around the node, and spends says that the expression needs a budget.
	loops  int
	spends bool
	reads  []Read
	errs   []*Error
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
	at, ok := errors.AsType[*file.Error](err)
	if !ok {
		at = &file.Error{Message: strings.SplitN(err.Error(), "\n", 2)[0]}
	}
	message := explainSyntax(goTypes.Replace(at.Message), c.source)
	c.errs = append(c.errs, errorAt(c.base+byteOffset(c.source, at.From), "%s", message))
}

// build compiles a node. A plain read needs no machine.
func (c *compilation) build(node ast.Node) getter {
	if !c.isCaptured(node) {
		if get, ok := c.read(node, false); ok {
			return get
		}
	}
	tree := &parser.Tree{Node: c.withBudget(c.rewrite(node)), Source: file.NewSource(c.source)}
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
		return value.Plain(v), err
	}, append(args, &ast.IdentifierNode{Value: "$env"})...)
}

func (c *compilation) load(at ast.Node, get getter) ast.Node {
	return c.inScope(at, func(s *Scope, _ []any) (any, error) { return get(s) })
}
