package induce

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/extract"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
)

// Page is a parsed response, with what has been worked out about it. It belongs to one goroutine.
type Page struct {
	*extract.Sample
	listings map[*html.Node]listing
	selected map[selection][]selector.Node
}

// NewPage reads a response as a run does. encoding is the spec's, or empty.
func NewPage(resp *web.Response, encoding string) *Page {
	return PageOf(extract.NewSample(resp, encoding))
}

// PageOf makes a Page of a response that has been read already.
func PageOf(sample *extract.Sample) *Page {
	return &Page{Sample: sample, listings: map[*html.Node]listing{}, selected: map[selection][]selector.Node{}}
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
	found, _ := compile(steps).All(s.Node)
	return found
}

// compile gives a chain that finds nothing if a step cannot be read, as one made from an odd name of a page may not be.
func compile(steps []string) selector.Chain {
	chain := make(selector.Chain, len(steps))
	for i, step := range steps {
		var err error
		if chain[i], err = selector.Compile(step); err != nil {
			return compile([]string{matchesNothing})
		}
	}
	return chain
}

const matchesNothing = `regex=[^\s\S]`

// selectOnce is Select for a step that many places and fields ask for, in a scope that is markup.
func (s Scope) selectOnce(step string) []selector.Node {
	key := selection{s.Node.HTML(), step}
	found, ok := s.Page.selected[key]
	if !ok {
		found = s.Select(step)
		s.Page.selected[key] = found
	}
	return found
}

type selection struct {
	from *html.Node
	step string
}

// language is what the page says that it is written in, or empty.
func (p *Page) language() string {
	if root := p.Root().HTML(); root != nil {
		for e := range root.ChildNodes() {
			if e.DataAtom == atom.Html {
				return attribute(e, "lang")
			}
		}
	}
	return ""
}

// ownTexts gives the words of a value and of the scope's heading.
func (s Scope) ownTexts(value string) ownTexts {
	own := ownTexts{Words(value)}
	if s.Node.HTML() != nil {
		if found := s.selectOnce("h1"); len(found) > 0 {
			// A heading of one word may be the template's, as "Product" is.
			if text, _ := found[0].Text(); len(Words(text)) > 1 {
				own = append(own, Words(text))
			}
		}
	}
	return own
}
