package extract

import (
	"errors"
	"fmt"

	"crawlrun/internal/selector"
)

// Exists is the function of that name in expressions, as are Text, Texts and FormOf.
func (p *page) Exists(source string) (bool, error) {
	nodes, err := p.lookUp(source, false)
	return len(nodes) > 0 && nodes[0].Exists(), err
}

func (p *page) Text(source string) (any, error) {
	texts, err := p.texts(source, false)
	if len(texts) == 0 {
		return nil, err
	}
	return texts[0], nil
}

func (p *page) Texts(source string) ([]any, error) { return p.texts(source, true) }

func (p *page) texts(source string, all bool) ([]any, error) {
	nodes, err := p.lookUp(source, all)
	texts := make([]any, len(nodes))
	for i, n := range nodes {
		if texts[i], err = n.Value(); err != nil {
			return nil, err
		}
		p.record(texts[i])
	}
	return texts, err
}

func (p *page) FormOf(source string) (map[string]any, error) {
	nodes, err := p.lookUp(source, false)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("no form matches %q", source)
	}
	return nodes[0].Form()
}

// lookUp runs a selector of an expression. Conditions ask about pages of any
// kind, so JSONPath on a page that is not JSON just finds nothing.
func (p *page) lookUp(source string, all bool) (nodes []selector.Node, err error) {
	s := p.literals[source]
	if s == nil {
		if s, err = selector.Compile(source); err != nil {
			return nil, err
		}
	}
	if chain := (selector.Chain{s}); all {
		nodes, err = chain.All(p.row)
	} else if n, ok, failure := chain.First(p.row); ok {
		nodes = []selector.Node{n}
	} else {
		err = failure
	}
	if len(nodes) > 0 && nodes[0].Exists() {
		p.hits++
	}
	if errors.Is(err, selector.ErrNotJSON) {
		return nil, nil
	}
	return nodes, err
}
