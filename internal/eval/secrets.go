package eval

import (
	"github.com/expr-lang/expr/ast"
)

// rewrite compiles a node, and makes a secret of any text that it computes from env. A field's result is
// left alone: it is what the user asked for, and cannot go into a request.
func (c *compilation) rewrite(node ast.Node) ast.Node {
	before := len(c.reads)
	out := c.rewriteNode(node)
	if c.forSecret || !computes(node) || c.names.Has&NameURL != 0 && c.names.Has&NameRequest == 0 {
		return out
	}
	read, r := uses(c.reads[before:]), reachOf(node, c.bound, nil, false)
	switch {
	case read&NameEnv == 0 && (!r.open || uses(c.reads)&NameEnv == 0), len(c.errs) > 0:
		return out
	case read&^(NameEnv|NameVars) == 0 && !r.early && !r.open:
		c.addComputed(node)
		return out
	}
	return c.call(node, func(args []any) (any, error) {
		if text, ok := args[0].(string); ok && args[1].(*Scope).Secrets != nil {
			secrets := args[1].(*Scope).Secrets
			*secrets = append(*secrets, text)
		}
		return args[0], nil
	}, out, &ast.IdentifierNode{Value: "$env"})
}

// computes reports whether a node may give text in which a secret that it was given cannot be found.
func computes(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CallNode, *ast.BuiltinNode, *ast.SliceNode:
		return storable(node)
	case *ast.MemberNode:
		_, indexed := n.Property.(*ast.IntegerNode)
		return indexed && storable(node)
	}
	return false
}

// addComputed compiles a node that reads only env and vars once more, for the spec's secrets to evaluate.
func (c *compilation) addComputed(node ast.Node) {
	alone, _ := parse(c.source, c.base, c.names)
	alone.forSecret, alone.branched, alone.captured = true, true, c.captured
	get := alone.build(node)
	if len(alone.errs) > 0 {
		return
	}
	c.names.Globals.Secrets.AddComputed(node.String(), func() string {
		v, _ := get(new(Scope)) // what cannot be computed cannot leak
		text, _ := v.(string)
		return text
	})
}
