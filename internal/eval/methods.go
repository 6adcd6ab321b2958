package eval

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/itchyny/timefmt-go"

	"crawlrun/internal/value"
)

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
			v = d.Time()
		}
		if t, ok := v.(time.Time); ok && property.Value == "Format" {
			return formatter{t}, nil
		}
		return v, nil
	}, callee, c.rewrite(callee.Node))
	// expr-lang works out the arguments first, and if ?. then skips the call, it leaves
	// them on its stack, in place of other values. So the receiver is tested beforehand.
	held := "receiver " + strconv.Itoa(len(c.config.Functions))
	member := placed(&ast.MemberNode{Node: &ast.IdentifierNode{Value: held}, Property: property, Method: true}, callee)
	var call ast.Node = placed(&ast.CallNode{Callee: member, Arguments: c.rewriteAll(n.Arguments)}, n)
	if inChain(callee) {
		isNull := c.apply(func(v any) (any, error) { return v == nil, nil }, n, &ast.IdentifierNode{Value: held})
		call = placed(&ast.ConditionalNode{Cond: isNull, Exp1: &ast.NilNode{}, Exp2: call}, n)
	}
	call = placed(&ast.VariableDeclaratorNode{Name: held, Value: receiver, Expr: call}, n)
	return c.apply(func(v any) (any, error) { return normal(v), nil }, n, call)
}

// formatter is a time whose Format also takes the strftime layouts that a field's format does.
type formatter struct{ t time.Time }

// Format writes the time in a layout of strftime if that has a percent sign, and else of Go.
func (f formatter) Format(layout string) string {
	if strings.Contains(layout, "%") {
		return timefmt.Format(f.t, layout)
	}
	return f.t.Format(layout)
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
