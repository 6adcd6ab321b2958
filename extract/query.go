package extract

import (
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// query is a chain of selectors that a key of the spec holds.
type query struct {
	id    int
	owner string
	src   schema.Chain
	chain selector.Chain
}

// compileQuery gives nil for a key that is left out.
func (c *compiler) compileQuery(src schema.Chain, at setting) *query {
	if len(src) == 0 {
		return nil
	}
	q := &query{id: len(c.queries), owner: at.owner, src: src}
	c.queries = append(c.queries, q)
	c.uses |= eval.NameSelectors
	for i, step := range src {
		s, err := selector.Compile(step.Value)
		if err != nil {
			c.reportIn(step.Text, err)
			s = new(selector.Selector)
		}
		if s.Absolute && i == 0 && at.inRow {
			slash := strings.IndexByte(step.Value, '/')
			c.diags.Warnf(step.At(slash), "this XPath searches the whole page, so every row gets the same value; to search the row, write %q", step.Value[:slash]+"."+step.Value[slash:])
		}
		if s.SkipsTbody {
			c.diags.Warnf(step.Pos, `HTML puts a tbody between a table and its rows even if the page has none, so this finds nothing; write "table//tr" in XPath, or "table tr" in CSS`)
		}
		q.chain = append(q.chain, s)
	}
	return q
}

// reportIn places a mistake in a selector or pattern.
func (c *compiler) reportIn(src schema.Text, err error) {
	pos := src.Pos
	if mistake, ok := errors.AsType[*selector.Error](err); ok {
		pos = src.At(mistake.Offset)
	}
	c.diags.Errorf(pos, "%v", err)
}

func (c *compiler) compilePattern(src schema.Text) *selector.Pattern {
	if !src.IsSet() {
		return nil
	}
	pattern, err := selector.CompilePattern(src.Value)
	if err != nil {
		c.reportIn(src, err)
	}
	return pattern
}

// under is the setting of what reads the query's matches.
func (q *query) under(at setting) setting {
	if q != nil {
		for _, s := range q.chain {
			if !s.IsRow() {
				at.inRow, at.inJSON = !s.JSON && !s.Regex, s.JSON
			}
		}
	}
	return at
}

func (q *query) String() string {
	steps := make([]string, len(q.src))
	for i, s := range q.src {
		steps[i] = s.Value
	}
	if len(steps) == 1 {
		return fmt.Sprintf("%q", steps[0])
	}
	return fmt.Sprintf("%q", steps)
}

func line(pos schema.Pos) string { return fmt.Sprintf("%s:%d", pos.File, pos.Line) }

// outcome is what has come of a query on one page.
type outcome uint8

const (
	unused outcome = iota
	unmatched
	matched
)

// first runs a query on the current row.
func (p *page) first(q *query) (selector.Node, bool, error) {
	n, ok, err := q.chain.First(p.row)
	return n, ok, p.ran(q, ok && n.Exists(), err)
}

// all gives every match in the current row. A nil query gives the row itself.
func (p *page) all(q *query) ([]selector.Node, error) {
	if q == nil {
		return []selector.Node{p.row}, nil
	}
	nodes, err := q.chain.All(p.row)
	return nodes, p.ran(q, len(nodes) > 1 || len(nodes) == 1 && nodes[0].Exists(), err)
}

func (p *page) ran(q *query, found bool, err error) error {
	if found {
		p.hits++
		p.outcomes[q.id] = matched
	} else if p.outcomes[q.id] == unused {
		p.outcomes[q.id] = unmatched
	}
	p.trace.selector(p.Program, q, p.row, found)
	if err != nil {
		return &failure{reason: "unreadable page", err: fmt.Errorf("%s (%s): %s: %w", q.owner, line(q.src[0].Pos), q, err)}
	}
	return nil
}

// inRows calls do with each match of a query as the current row.
func (p *page) inRows(q *query, do func() error) error {
	rows, err := p.all(q)
	if q != nil && len(rows) == 1 && rows[0].IsJSON() {
		if value, _ := rows[0].Value(); isList(value) {
			p.wholeList = q
		}
	}
	outer := p.row
	for i := 0; i < len(rows) && err == nil; i++ {
		p.row = rows[i]
		err = do()
	}
	p.row = outer
	return err
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}
