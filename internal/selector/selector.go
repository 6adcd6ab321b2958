// Package selector finds things in pages with CSS, XPath, JSONPath and regular
// expressions.
//
// HTML and XML share one tree type, so CSS and XPath work on both. A Document
// is decoded and parsed at most once, when a selector first needs it, and
// belongs to one goroutine. A Selector may be shared. Matches come in document
// order. A match is good until its Document is closed. The strings of a
// tree are parts of the page, so every one that leaves this package is cloned.
//
// Each kind of selector is a finder, compiled by one file: css.go, xpath.go,
// jsonpath.go, regex.go, schema.go, js.go, column.go, label.go and as.go. To add
// one, write such a file and list it in kinds.
//
// cascadia tests classes, attributes and most pseudo-classes, and antchfx/xpath
// evaluates functions, operators and any path that xpathplan.go does not take.
// Stepping from node to node is done here (path.go, step.go, axis.go), because
// the libraries take quadratic time: in a table's rows for positions, unions,
// sibling axes, "~", :nth-child(an+b) and paths that leave the row, and in a
// page's depth for descendant combinators. BenchmarkQuadratic shows each beside
// ours. Ordinary paths use the same steps, since cascadia would be about as fast
// and antchfx/xpath two to five times slower: see BenchmarkLinear.
// For the same reason, formula.go works out the positions and the paths that
// leave the row in any expression, before the library gets it.
//
// No selector changes a tree. `until` and `remove` give copies: see standin.go.
package selector

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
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
	source string
	// edit, if set, changes what the finder finds.
	edit *edit
	// searchesSubtree says that its matches from a node include those from the node's descendants.
	searchesSubtree bool
	// JSON says that matches are JSON values, with types of their own.
	JSON bool
	// Regex says that matches are pieces of text.
	Regex bool
	// Scalar says that the match is the number or truth value of an XPath function.
	Scalar bool
	// Absolute says that this is an XPath that reads the whole page, whatever the row.
	Absolute bool
	// SkipsTbody says that it looks for a tr right under a table, where HTML never has one, in an
	// XPath that the library evaluates. Other selectors look through the tbody.
	SkipsTbody bool
}

// A finder is the compiled form of one kind of selector.
type finder interface {
	// find returns the matches from a node: all of them, or with first set, at
	// most one. It may be called concurrently on different documents. A node
	// that it cannot read gives an error; one with nothing to find does not.
	find(from Node, first bool) ([]Node, error)
}

// kinds is tried in order. A selector is of a kind if it has the prefix, which
// is then cut off, or if it matches guess.
var kinds = []struct {
	prefix  string
	guess   *regexp.Regexp
	compile func(source string) (*Selector, *Error)
}{
	{"regex=", nil, compileRegex},
	{"schema=", nil, compileSchema},
	{"js=", nil, compileJS},
	{"column=", nil, compileColumn},
	{"label=", nil, compileLabel},
	{"as=", nil, compileAs},
	{"json=", regexp.MustCompile(`^\$`), compileJSONPath},
	{"xpath=", xpathStart, compileXPath},
	{"css=", nil, compileCSS},
}

// endingOnKind matches a CSS ending where it would be taken for a part of a name.
var endingOnKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:label|column|as)=.*?) ?(::(?:text|html|markdown|lines|attr\(.*\)))$`)
})

// Compile reads a selector. Its error is an *Error.
func Compile(source string) (*Selector, error) {
	if strings.TrimSpace(source) == "." {
		return &Selector{finder: currentRow{}}, nil
	}
	_, compile, text := kindOf(strings.TrimLeft(source, " \t\r\n"))
	if strings.TrimSpace(text) == "" {
		return nil, &Error{Message: `the selector is empty; write one, or "." for the current row`}
	}
	if m := endingOnKind().FindStringSubmatch(strings.TrimSpace(source)); m != nil {
		return nil, &Error{Offset: strings.LastIndex(source, m[2]), Message: fmt.Sprintf("only CSS takes an ending; make it the next step of a chain, as in [%q, %q]", m[1], m[2])}
	}
	s, err := compile(text)
	if err != nil {
		err.Offset = min(len(source)-len(text)+err.Offset, len(source))
		return nil, err
	}
	s.source = strings.TrimSpace(source)
	return s, nil
}

// KindOf gives the prefix of a selector's kind, such as "xpath=", whether or not that is written, and the text after it.
func KindOf(source string) (prefix, text string) {
	prefix, _, text = kindOf(source)
	return prefix, text
}

func kindOf(source string) (prefix string, compile func(string) (*Selector, *Error), text string) {
	for _, kind := range kinds {
		if text, ok := strings.CutPrefix(source, kind.prefix); ok || kind.guess != nil && kind.guess.MatchString(source) {
			return kind.prefix, kind.compile, text
		}
	}
	return "css=", compileCSS, source
}

type currentRow struct{}

func (currentRow) find(from Node, _ bool) ([]Node, error) { return []Node{from}, nil }

// IsRow reports whether the selector is ".", which finds whatever it is given.
func (s *Selector) IsRow() bool { return s.finder == currentRow{} }

// shortcut moves at to the first match without allocating, where it applies. Only the plainest
// selectors have one, and most fields are those. A call through an interface would put at on the heap.
func (s *Selector) shortcut(at *Node) (found, applies bool) {
	if s.edit == nil {
		switch f := s.finder.(type) {
		case *css:
			return f.inOneStep(at)
		case *jsonPath:
			return f.byNames(at)
		}
	}
	return false, false
}

// Find returns the matches from a node: all of them, or with first set, at most one.
func (s *Selector) Find(from Node, first bool) (found []Node, err error) {
	// XPath functions panic on arguments of the wrong type.
	defer func() {
		if p := recover(); p != nil {
			found, err = nil, fmt.Errorf("the selector cannot be worked out: %v", p)
		}
	}()
	if s.edit != nil {
		return s.edit.find(s, from, first)
	}
	return s.finder.find(from, first)
}
