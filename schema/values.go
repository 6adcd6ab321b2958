package schema

import (
	"time"

	"crawlrun/internal/xslices"
)

// Expr is the source of an expression.
type Expr struct{ Text }

// Template is text that may hold placeholders, to be filled during the crawl.
type Template struct{ Text }

// Selector is the source of one selector.
type Selector struct{ Text }

// Chain is a list of selectors, each of which searches what the previous one matched.
type Chain []Selector

// Setting is text that may read vars and env. An unset variable is an error
// only for whoever asks for the value, so that a worker needs no database
// password and validate needs no secret at all.
type Setting struct {
	Pos   Pos
	value string
	err   error
	// written is the text in the spec, before its placeholders were filled.
	written string
}

// Fixed makes a Setting from a flag or in a test.
func Fixed(value string) Setting { return Setting{value: value} }

// IsSet reports whether the setting was given.
func (s Setting) IsSet() bool { return s.value != "" || s.err != nil }

// Get returns the value, or an error that names the unset variable and its place.
func (s Setting) Get() (string, error) { return s.value, s.err }

// Written returns the setting as the spec has it, which is all that is known of one whose variable is unset.
func (s Setting) Written() string { return s.written }

// Map is a YAML map in the order that it was written.
type Map[T any] []Entry[T]

func (Map[T]) userKeyed() {}

// Entry is one key of a Map.
type Entry[T any] struct {
	Name  Text
	Value T
}

// Get finds a key.
func (m Map[T]) Get(name string) (value T, ok bool) {
	for _, e := range m {
		if e.Name.Value == name {
			return e.Value, true
		}
	}
	return value, false
}

// Names lists the keys in order.
func (m Map[T]) Names() []string {
	return xslices.Map(m, func(e Entry[T]) string { return e.Name.Value })
}

// Node is a free-form YAML value, such as a JSON body.
type Node struct {
	Kind NodeKind
	// Text has the place of every node, and the source text of a scalar.
	Text Text
	// Literal is what a NodeLiteral stands for: nil, a bool or an exact number.
	Literal any
	List    []Node
	Map     Map[Node]
}

// NodeKind is the shape of a Node.
type NodeKind int

// The shapes of a Node.
const (
	NodeString NodeKind = iota
	NodeLiteral
	NodeList
	NodeMap
)

// Size is a number of bytes.
type Size int64

// Rate is a number of requests in a time. The zero Rate is no limit.
type Rate struct {
	Count float64
	Per   time.Duration
}

// Span is one duration, or a range to draw from.
type Span struct{ Min, Max time.Duration }

// Scope is how long dedup remembers a request or an item.
type Scope struct {
	Kind ScopeKind
	// For is the life of a lasting mark. Zero is for ever.
	For time.Duration
}

// ScopeKind is none, run, or longer than a run.
type ScopeKind int

// The kinds of Scope.
const (
	ScopeNone ScopeKind = iota
	ScopeRun
	ScopeLasting
)
