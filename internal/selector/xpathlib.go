package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"crawlrun/internal/xmlscan"
)

// libraryExpr is an expression that the XPath library evaluates.
type libraryExpr struct {
	source string
	result resultKind
	// copies holds compiled forms, since one keeps state while it runs.
	copies sync.Pool
}

type resultKind uint8

const (
	nodesResult resultKind = iota
	stringResult
	numberResult
	boolResult
)

// wrap puts an expression in the function that gives this kind of result. A function works on
// a fresh copy of its argument, so this keeps one evaluation's state from reaching the next.
func (k resultKind) wrap(source string) string {
	if k == nodesResult {
		return source
	}
	return [...]string{stringResult: "string", numberResult: "number", boolResult: "boolean"}[k] + "(" + source + ")"
}

func compileLibraryExpr(source string) (e *libraryExpr, err error) {
	defer func() {
		if p := recover(); p != nil {
			e, err = nil, fmt.Errorf("%v", p)
		}
	}()
	compiled, err := xpath.Compile(source)
	if err != nil {
		return nil, err
	}
	// The library stops reading at the first thing that it does not expect, unless a bracket is open.
	for _, wrapped := range []string{"(" + source + ")", "*[" + source + "]"} {
		if _, err := xpath.Compile(wrapped); err != nil {
			return nil, errors.New("it goes on after a complete expression; look for a missing /, | or operator")
		}
	}
	e = &libraryExpr{source: source}
	empty := &tree{root: &html.Node{Type: html.DocumentNode}}
	switch compiled.Evaluate(e.navigator(empty, ref{node: empty.root})).(type) {
	case string:
		e.result = stringResult
	case float64:
		e.result = numberResult
	case bool:
		e.result = boolResult
	}
	e.copies.New = func() any { return xpath.MustCompile(e.result.wrap(source)) }
	return e, nil
}

func (e *libraryExpr) value(t *tree, at ref) any {
	compiled := e.copies.Get().(*xpath.Expr)
	value := compiled.Evaluate(e.navigator(t, at))
	e.copies.Put(compiled)
	return value
}

func (e *libraryExpr) nodes(t *tree, at ref) []ref {
	compiled := e.copies.Get().(*xpath.Expr)
	var found []ref
	for it := compiled.Select(e.navigator(t, at)); it.MoveNext(); {
		found = append(found, it.Current().(*navigator).ref())
	}
	e.copies.Put(compiled)
	return t.sorted(slices.DeleteFunc(found, isBlank))
}

// navigator extends htmlquery's: "/" is the page's root and not the row, XML
// names keep their case and prefix, and a node's identity takes constant time.
type navigator struct {
	htmlquery.NodeNavigator
	attr int
	tree *tree
	expr *libraryExpr
	// start is the node that the expression is evaluated at.
	start *html.Node
}

func (e *libraryExpr) navigator(t *tree, at ref) *navigator {
	n := &navigator{NodeNavigator: *htmlquery.CreateXPathNavigator(at.node), tree: t, expr: e, start: at.node}
	for range at.attr {
		n.MoveToNextAttribute()
	}
	return n
}

func (n *navigator) ref() ref { return ref{n.Current(), n.attr} }

func (n *navigator) Identity() uint64 {
	return uint64(uintptr(unsafe.Pointer(n.Current())))<<16 + uint64(n.attr)
}

func (n *navigator) Value() string { return n.ref().stringValue() }

func (n *navigator) LocalName() string {
	if n.Current().Type != html.ElementNode {
		return ""
	}
	return xmlscan.LocalName(n.tree.name(n.ref()))
}

// Prefix hides an optional prefix from an expression that does not ask for it.
func (n *navigator) Prefix() string {
	prefix, _, ok := strings.Cut(n.tree.name(n.ref()), ":")
	if !ok || n.Current().Type != html.ElementNode {
		return ""
	}
	asked := strings.Contains(n.expr.source, prefix+":") || strings.Contains(n.expr.source, "name(")
	if n.attr == 0 && !asked && n.tree.prefixOptional(n.Current()) {
		return ""
	}
	return prefix
}

func (n *navigator) Copy() xpath.NodeNavigator {
	c := *n
	return &c
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	*n = *other.(*navigator)
	return true
}

func (n *navigator) MoveToRoot() { *n = *n.expr.navigator(n.tree, ref{node: n.tree.root}) }

// MoveToChild enters a template only if the expression names one, or starts from it.
func (n *navigator) MoveToChild() bool {
	if at := n.Current(); isInert(at) && !contains(at, n.start) && !strings.Contains(n.expr.source, "template") {
		return false
	}
	return n.NodeNavigator.MoveToChild()
}

func (n *navigator) MoveToParent() bool {
	n.attr = 0
	return n.NodeNavigator.MoveToParent()
}

func (n *navigator) MoveToNextAttribute() bool {
	moved := n.NodeNavigator.MoveToNextAttribute()
	if moved {
		n.attr++
	}
	return moved
}
