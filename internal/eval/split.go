package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/value"
)

// Split is an expression cut in two. Its largest parts that read the page, or
// anything else that will be gone, are captured when a request is made. The
// rest is worked out from those values at each attempt.
type Split struct {
	parts []*Expr
	rest  *Expr
	// IsEnv says that the expression is one variable, with or without a default.
	IsEnv bool
}

// Split cuts an expression that reads something Late.
func (e *Expr) Split() (*Split, []*Error) {
	split, nodes, errs := splitSource(e.source, e.base, e.names.Globals)
	if errs != nil {
		return nil, errs
	}
	split.rest.names.Where = e.names.Where
	for _, node := range nodes {
		c, _ := parse(e.source, e.base, e.names)
		part := &Expr{source: e.source, base: e.base, names: e.names, get: c.build(node)}
		if len(c.errs) > 0 {
			return nil, c.errs
		}
		split.parts = append(split.parts, part)
	}
	return split, nil
}

// ReviveSplit compiles the source of a stored expression, which the spec may no
// longer hold. The result can Finish, but not Capture.
func ReviveSplit(source string, g *Globals) (*Split, error) {
	split, _, errs := splitSource(source, 0, g)
	if errs != nil {
		return nil, fmt.Errorf("the stored expression `%s` cannot be used: %w", source, errs[0])
	}
	return split, nil
}

// splitSource goes by the source alone, so that every worker cuts alike.
func splitSource(source string, base int, g *Globals) (*Split, []ast.Node, []*Error) {
	c, node := parse(source, base, Names{Globals: g, Has: Late | NameVars, Open: Late})
	if node == nil {
		return nil, nil, c.errs
	}
	node, _ = unwrapRaw(node)
	nodes := capturable(node, nil)
	c.captured = make(map[ast.Node]int, len(nodes))
	for i, n := range nodes {
		c.captured[n] = i
	}
	rest := &Expr{source: source, base: base, names: c.names, get: c.build(node)}
	if len(c.errs) > 0 {
		return nil, nil, c.errs
	}
	rest.reads = c.reads
	return &Split{rest: rest, IsEnv: isEnv(node)}, nodes, nil
}

func isEnv(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.BinaryNode:
		_, literal := n.Right.(*ast.StringNode)
		return n.Operator == "??" && literal && isEnv(n.Left)
	case *ast.MemberNode:
		return n.Node.String() == "env"
	}
	return false
}

// Rest is the part that is left for each attempt. It names the whole in errors.
func (s *Split) Rest() *Expr { return s.rest }

// Capture gives the values to store. A part that fails is stored as its
// failure, which counts only if the rest of the expression comes to need it.
func (s *Split) Capture(scope *Scope) []any {
	values := make([]any, len(s.parts))
	for i, part := range s.parts {
		v, err := part.get(scope)
		if values[i] = value.Plain(v); err != nil {
			values[i] = value.Object{{Name: "error", Value: errors.Unwrap(part.failure(err).Err).Error()}}
		}
	}
	return values
}

// Finish works out the expression from what Capture gave.
func (s *Split) Finish(scope *Scope, captured []any) (any, error) {
	late := *scope
	late.captured = captured
	return s.rest.Eval(&late)
}

func (s *Scope) capturedValue(i int) (any, error) {
	if i >= len(s.captured) {
		return nil, value.ErrDamaged
	}
	if failure, ok := s.captured[i].(value.Object); ok {
		return nil, errors.New(value.Text(memberOf(failure, "error")))
	}
	return s.captured[i], nil
}

// reach is what a part of an expression depends on.
type reach struct {
	// early is something that is gone by the time of an attempt.
	early bool
	late  bool
	// open is a name or # that is declared outside the part.
	open bool
}

// capturable lists the largest parts of a node that are early and nothing else.
func capturable(node ast.Node, bound []string) (parts []ast.Node) {
	if r := reachOf(node, bound, nil, false); !r.early {
		return nil
	} else if !r.late && !r.open && storable(node) {
		return []ast.Node{node}
	}
	for i, child := range children(node) {
		if let, ok := node.(*ast.VariableDeclaratorNode); ok && i == 1 {
			bound = append(slices.Clone(bound), let.Name)
		}
		parts = append(parts, capturable(child, bound)...)
	}
	return parts
}

// storable reports whether a node gives a value by itself.
func storable(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.PredicateNode, *ast.PairNode:
		return false
	case *ast.BuiltinNode:
		return n.Name != "timezone"
	}
	return !inChain(node)
}

// inChain reports whether a ?. in the node skips what follows the node.
func inChain(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.MemberNode:
		return n.Optional || inChain(n.Node)
	case *ast.SliceNode:
		return n.Optional || inChain(n.Node)
	case *ast.CallNode:
		return inChain(n.Callee)
	}
	return false
}

func reachOf(node ast.Node, outer, inner []string, inPredicate bool) (r reach) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		switch name := roots[n.Value].name; {
		case slices.Contains(inner, n.Value):
		case slices.Contains(outer, n.Value):
			r.open = true
		default:
			r.late, r.early = name&Late != 0, name&(Late|NameVars) == 0
		}
	case *ast.PointerNode:
		r.open = !inPredicate
	case *ast.PredicateNode:
		inPredicate = true
	case *ast.BuiltinNode:
		r.late = n.Name == "now"
	case *ast.CallNode:
		_, r.early = pageFunctions[calleeOf(n)]
	}
	for i, child := range children(node) {
		if let, ok := node.(*ast.VariableDeclaratorNode); ok && i == 1 {
			inner = append(slices.Clone(inner), let.Name)
		}
		of := reachOf(child, outer, inner, inPredicate)
		r = reach{r.early || of.early, r.late || of.late, r.open || of.open}
	}
	return r
}

// children lists the nodes that give values to a node. Some may be nil.
func children(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return []ast.Node{n.Node}
	case *ast.BinaryNode:
		return []ast.Node{n.Left, n.Right}
	case *ast.ChainNode:
		return []ast.Node{n.Node}
	case *ast.MemberNode:
		return []ast.Node{n.Node, n.Property}
	case *ast.SliceNode:
		return []ast.Node{n.Node, n.From, n.To}
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return append([]ast.Node{method.Node}, n.Arguments...)
		}
		return n.Arguments
	case *ast.BuiltinNode:
		return n.Arguments
	case *ast.PredicateNode:
		return []ast.Node{n.Node}
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.VariableDeclaratorNode:
		return []ast.Node{n.Value, n.Expr}
	case *ast.SequenceNode:
		return n.Nodes
	case *ast.ArrayNode:
		return n.Nodes
	case *ast.MapNode:
		return n.Pairs
	case *ast.PairNode:
		return []ast.Node{n.Key, n.Value}
	}
	return nil
}
