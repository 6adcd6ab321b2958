package induce

import (
	"crawlrun/extract"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
)

// Page is a parsed response, with what has been worked out about it. It belongs to one goroutine.
type Page struct {
	*extract.Sample
	places map[any][]Place
}

// NewPage reads a response as a run does. encoding is the spec's, or empty.
func NewPage(resp *web.Response, encoding string) *Page {
	return &Page{Sample: extract.NewSample(resp, encoding), places: map[any][]Place{}}
}

// Scope is where a field's selector starts from: a whole page, or one row of it.
type Scope struct {
	Page *Page
	Node selector.Node
}

// Whole is the scope of an item that has no `each`.
func (p *Page) Whole() Scope { return Scope{p, p.Root()} }

// Row is the scope of one match of `each`.
func (p *Page) Row(n selector.Node) Scope { return Scope{p, n} }

// Read gives what a run would for the field, with nil for no value. An error is one that would fail the page.
func (s Scope) Read(f Field) (any, error) {
	compiled, err := extract.CompileField(f.Spec())
	if err != nil {
		return nil, err
	}
	return s.Page.Read(compiled, s.Node)
}

// Select gives every match of a chain of selectors, or none if it cannot be run.
func (s Scope) Select(steps ...string) []selector.Node {
	chain := make(selector.Chain, len(steps))
	for i, step := range steps {
		var err error
		if chain[i], err = selector.Compile(step); err != nil {
			return nil
		}
	}
	found, _ := chain.All(s.Node)
	return found
}
