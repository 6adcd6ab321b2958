package eval

import (
	"errors"
	"fmt"
	"math"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/value"
)

// Combinations is a compiled `for`.
type Combinations struct{ Axes []Axis }

// Axis is one name of a `for`, and where its values come from.
type Axis struct {
	Name string
	// List gives the values, unless the axis is a range.
	List     *Tree
	from, to *Expr
	// width is that of numbers that keep their zeros in front.
	width int
}

// CompileAxis compiles an expression that gives a list. A range is never built.
func CompileAxis(source string, names Names) (Axis, []*Error) {
	e, errs := CompileExpr(source, names)
	if e == nil {
		return Axis{}, errs
	}
	axis := Axis{List: &Tree{Template: &Template{Parts: []Part{{Expr: e}}}}}
	c, node := parse(source, 0, names)
	if span, ok := node.(*ast.BinaryNode); ok && span.Operator == ".." {
		axis.from = &Expr{source: source, names: names, get: c.build(span.Left)}
		axis.to = &Expr{source: source, names: names, get: c.build(span.Right)}
		axis.width = c.rangeWidth(span)
	}
	return axis, c.errs
}

// Names lists the names in the order of the spec.
func (c *Combinations) Names() (names []string) {
	if c != nil {
		for _, a := range c.Axes {
			names = append(names, a.Name)
		}
	}
	return names
}

// Uses is the set of names that the values read.
func (c *Combinations) Uses() (all Name) {
	if c != nil {
		for _, a := range c.Axes {
			all |= a.List.Uses()
		}
	}
	return all
}

// Grid is every combination of some values. Any one can be had at once.
type Grid struct {
	axes []span
	size int
}

// span is the values of one name.
type span struct {
	name string
	sequence
}

// Open works out the values. Nil Combinations give one combination, of nothing.
func (c *Combinations) Open(s *Scope) (*Grid, error) {
	g := &Grid{size: 1}
	if c == nil {
		return g, nil
	}
	for _, a := range c.Axes {
		values, err := a.open(s)
		if err != nil {
			return nil, err
		}
		if values.count > 0 && g.size > math.MaxInt/values.count {
			return nil, errors.New("`for` has too many combinations to count; narrow its ranges")
		}
		g.axes, g.size = append(g.axes, values), g.size*values.count
	}
	return g, nil
}

func (a Axis) open(s *Scope) (span, error) {
	if a.from != nil {
		return a.openRange(s)
	}
	v, err := a.List.Eval(s)
	list, ok := v.([]any)
	if err == nil && !ok && v != nil {
		err = fmt.Errorf("for.%s is %s; it must be a list, or a range such as 1..50", a.Name, value.Describe(v))
	}
	return span{a.Name, sequence{len(list), func(i int) any { return list[i] }}}, err
}

func (a Axis) openRange(s *Scope) (span, error) {
	first, err := a.from.Eval(s)
	if err != nil {
		return span{}, err
	}
	last, err := a.to.Eval(s)
	if err != nil {
		return span{}, err
	}
	values, err := rangeOf(first, last, a.width)
	if err != nil {
		return span{}, a.from.failure(err)
	}
	return span{a.Name, values}, nil
}

// Len is the number of combinations.
func (g *Grid) Len() int { return g.size }

// At gives a combination, counting from 0. The last name changes fastest.
func (g *Grid) At(index int) []value.Field {
	fields := make([]value.Field, len(g.axes))
	for i := len(g.axes) - 1; i >= 0; i-- {
		a := g.axes[i]
		fields[i] = value.Field{Name: a.name, Value: a.at(index % a.count)}
		index /= a.count
	}
	return fields
}
