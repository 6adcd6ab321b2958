package eval

import (
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// Expr is a compiled expression.
type Expr struct {
	source string
	// base is the offset of source in the text that holds it.
	base  int
	names Names
	get   getter
	reads []Read
	// raw says that the whole is wrapped in raw().
	raw bool
	// encodes says that the whole is a call of urlencode().
	encodes bool
	// gives is the kind of the result, if that is known at load.
	gives kind
}

// CompileExpr compiles an expression, or gives all its mistakes.
func CompileExpr(source string, names Names) (*Expr, []*Error) {
	if at := strings.Index(source, opener); at >= 0 && !strings.ContainsAny(source[:at], "\"'`") {
		return nil, []*Error{errorAt(at, "this is already an expression; leave out the ${{ and }}")}
	}
	return compileExpr(source, 0, names)
}

// CompileCond is CompileExpr for what must give true or false.
func CompileCond(source string, names Names) (*Expr, []*Error) {
	e, errs := CompileExpr(source, names)
	if e != nil && e.gives != kindOther {
		return nil, []*Error{errorAt(0, "a condition must be true or false; compare this with something, using ==, > or contains")}
	}
	return e, errs
}

func compileExpr(source string, base int, names Names) (*Expr, []*Error) {
	c, node := parse(source, base, names)
	if node == nil {
		return nil, c.errs
	}
	e := &Expr{source: source, base: base, names: c.names}
	node, e.raw = unwrapRaw(node)
	if call, ok := node.(*ast.CallNode); ok {
		e.encodes = calleeOf(call) == "urlencode"
	}
	e.gives = c.staticKind(node)
	if e.get = c.build(node); len(c.errs) > 0 {
		return nil, c.errs
	}
	e.reads = c.reads
	if names.OnRead != nil {
		for _, r := range e.reads {
			names.OnRead(r)
		}
	}
	return e, nil
}

func unwrapRaw(node ast.Node) (ast.Node, bool) {
	if call, ok := node.(*ast.CallNode); ok && calleeOf(call) == "raw" && len(call.Arguments) == 1 {
		return call.Arguments[0], true
	}
	return node, false
}

// Source is the expression as it was written.
func (e *Expr) Source() string { return strings.TrimSpace(e.source) }

// IsURLEncoded reports whether the whole expression is a call of urlencode().
func (e *Expr) IsURLEncoded() bool { return e != nil && e.encodes }

// Reads lists each use of a name.
func (e *Expr) Reads() []Read {
	if e == nil {
		return nil
	}
	return e.reads
}

// Uses is the set of names that the expression reads.
func (e *Expr) Uses() Name { return uses(e.Reads()) }

func uses(reads []Read) (all Name) {
	for _, r := range reads {
		all |= r.Name
	}
	return all
}

// Eval gives the expression's value. A duration becomes text.
func (e *Expr) Eval(s *Scope) (any, error) {
	v, err := e.get(s)
	if err != nil {
		return nil, e.failure(err)
	}
	if d, ok := v.(time.Duration); ok {
		return d.String(), nil
	}
	return v, nil
}

// Bool evaluates a condition. One that was left out, a nil Expr, holds.
func (e *Expr) Bool(s *Scope) (bool, error) {
	if e == nil {
		return true, nil
	}
	v, err := e.get(s)
	if err != nil {
		return false, e.failure(err)
	}
	holds, err := truth(v)
	if err != nil {
		return false, e.failure(err)
	}
	return holds, nil
}

var machines = sync.Pool{New: func() any { return new(vm.VM) }}

func run(program *vm.Program) getter {
	return func(s *Scope) (any, error) {
		machine := machines.Get().(*vm.VM)
		v, err := machine.Run(program, s)
		machines.Put(machine)
		return normal(v), err
	}
}
