// Package selector finds things in pages with CSS, XPath, JSONPath and regular
// expressions.
//
// HTML and XML share one tree type, so CSS and XPath work on both. A Document
// is decoded and parsed at most once, when a selector first needs it, and
// belongs to one goroutine. A Selector may be shared. Matches come in document
// order, and no match refers to the bytes that the Document was given.
//
// The CSS and XPath libraries decide whether one node passes a test. Walking
// from node to node is done here, because their walks take time that grows
// with the square of the number of siblings.
package selector

import (
	"fmt"
	"regexp"
	"strings"
)

// Error is a mistake in the source of a selector or a pattern.
type Error struct {
	// Offset is in bytes.
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Selector is one compiled selector.
type Selector struct {
	finder finder
	// deep says that it finds from a node all that it finds from the node's descendants.
	deep bool
	// JSON says that matches are JSON values, with types of their own.
	JSON bool
	// Regex says that matches are pieces of text.
	Regex bool
	// Scalar says that the match is the number or truth value of an XPath function.
	Scalar bool
	// Absolute says that this is an XPath that reads the whole page, whatever the row.
	Absolute bool
	// SkipsTbody says that it looks for a tr right under a table, where HTML never has one.
	SkipsTbody bool
}

// A finder returns the matches from a node: all of them, or with first set, at most one.
type finder interface {
	find(from Node, first bool) ([]Node, error)
}

type itself struct{}

func (itself) find(from Node, _ bool) ([]Node, error) { return []Node{from}, nil }

var xpathStart = regexp.MustCompile(`^(/|\./|\.\.|\.\[|\(|@|[a-z][a-z-]*\(|` +
	`(ancestor|descendant)(-or-self)?::|(following|preceding)(-sibling)?::|(attribute|child|parent|self)::)`)

// Compile reads a selector. Its error is an *Error.
func Compile(source string) (*Selector, error) {
	compile, text := kindOf(strings.TrimLeft(source, " \t\r\n"))
	offset := len(source) - len(text)
	if strings.TrimSpace(text) == "" {
		return nil, &Error{Message: `the selector is empty; write one, or "." for the current row`}
	}
	s, err := compile(text)
	if err != nil {
		err.Offset = min(offset+err.Offset, len(source))
		return nil, err
	}
	return s, nil
}

func kindOf(source string) (compile func(string) (*Selector, *Error), text string) {
	if kind, rest, ok := strings.Cut(source, "="); ok {
		switch kind {
		case "css":
			return compileCSS, rest
		case "xpath":
			return compileXPath, rest
		case "json":
			return compileJSONPath, rest
		case "regex":
			return compileRegex, rest
		}
	}
	switch {
	case strings.TrimSpace(source) == ".":
		return func(string) (*Selector, *Error) { return &Selector{finder: itself{}}, nil }, source
	case strings.HasPrefix(source, "$"):
		return compileJSONPath, source
	case xpathStart.MatchString(source):
		return compileXPath, source
	}
	return compileCSS, source
}

// IsRow reports whether the selector is ".", which finds whatever it is given.
func (s *Selector) IsRow() bool { return s.finder == itself{} }

// Find returns the matches from a node: all of them, or with first set, at most one.
func (s *Selector) Find(from Node, first bool) (found []Node, err error) {
	// XPath functions panic on arguments of the wrong type.
	defer func() {
		if p := recover(); p != nil {
			found, err = nil, fmt.Errorf("the selector cannot be worked out: %v", p)
		}
	}()
	return s.finder.find(from, first)
}
