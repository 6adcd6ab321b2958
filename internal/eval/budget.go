package eval

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

const (
	// maxRangeValues bounds the lists that ranges become. A range that is a whole `for` value never becomes one.
	maxRangeValues = 1_000_000
	// maxNestedSteps bounds the elements of the lists that are gone through inside a loop.
	maxNestedSteps = 20_000_000
	// budgetName is a variable that no spec can write.
	budgetName = "the budget"
)

var (
	errRangeBudget = fmt.Errorf("the ranges inside one expression hold at most %d values in all; one that is a whole `for` value has no limit", maxRangeValues)
	errStepBudget  = fmt.Errorf("the loops inside other loops take more than %d steps; narrow them, or use `for`", maxNestedSteps)
)

// budget is what one evaluation has used. A limit on each range would not do,
// since a loop builds the range inside it again and again.
type budget struct{ rangeValues, nestedSteps int }

// withBudget gives each evaluation of a whole expression a budget, if a part of it spends one.
func (c *compilation) withBudget(node ast.Node) ast.Node {
	if !c.spends {
		return node
	}
	fresh := c.call(node, func([]any) (any, error) { return new(budget), nil })
	return placed(&ast.VariableDeclaratorNode{Name: budgetName, Value: fresh, Expr: node}, node)
}

func (c *compilation) spend(at, arg ast.Node, fn func(b *budget, v any) (any, error)) ast.Node {
	c.spends = true
	return c.call(at, func(args []any) (any, error) { return fn(args[1].(*budget), args[0]) }, arg, &ast.IdentifierNode{Value: budgetName})
}

// listOf turns a node that gives a sequence into one that gives its list.
func (c *compilation) listOf(at, node ast.Node) ast.Node {
	return c.spend(at, node, func(b *budget, v any) (any, error) {
		s := v.(sequence)
		if s.count > maxRangeValues-b.rangeValues {
			return nil, errRangeBudget
		}
		b.rangeValues += s.count
		list := make([]any, s.count)
		for i := range list {
			list[i] = s.at(i)
		}
		return list, nil
	})
}

// walked counts the elements of a list that is about to be gone through, if that is inside a loop.
func (c *compilation) walked(at, node ast.Node) ast.Node {
	if c.loops == 0 {
		return node
	}
	return c.spend(at, node, func(b *budget, v any) (any, error) {
		switch list := v.(type) {
		case []any:
			b.nestedSteps += len(list)
		case []string:
			b.nestedSteps += len(list)
		}
		if b.nestedSteps > maxNestedSteps {
			return nil, errStepBudget
		}
		return v, nil
	})
}
