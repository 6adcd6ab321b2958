package extract

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// query is a chain of selectors that a key of the spec holds.
type query struct {
	id    int
	owner string
	src   schema.Chain
	chain selector.Chain
}

const forValue = "for its value, write `expr: %s` in a field, or `url: ${{ %[1]s }}` in a follow"

// rowName finds a row's number or key, alone or in a sum, where a selector is expected.
var rowName = regexp.MustCompile(`^row(?:no|key)(?:$| *[+*] *\S| [-/] | \?\? )`)

// compileQuery gives nil for a key that is left out.
func (c *compiler) compileQuery(src schema.Chain, at keyContext) *query {
	if len(src) == 0 {
		return nil
	}
	q := &query{id: len(c.queries), owner: at.owner, src: src}
	c.queries = append(c.queries, q)
	c.uses |= eval.NameSelectors
	for i, step := range src {
		s, err := selector.Compile(step.Value)
		switch isValue := i == 0 && (at.names.Resembles(step.Value) || rowName.MatchString(step.Value)); {
		case isValue && err == nil:
			c.diags.Errorf(step.Pos, "this is taken as a CSS selector; "+forValue+", or begin it with css= to keep the selector", step.Value)
		case isValue:
			c.diags.Errorf(step.Pos, "this is no selector; "+forValue, step.Value)
		case err != nil:
			c.reportIn(step.Text, err)
		}
		if err != nil {
			s = new(selector.Selector)
		}
		if s.Absolute && i == 0 && at.inRow {
			slash := strings.IndexByte(step.Value, '/')
			c.diags.Warnf(step.At(slash), "this XPath searches the whole page, so every row gets the same value; to search the row, write %q", relativeXPath(step.Value))
		}
		if s.SkipsTbody {
			// One that also names tbody has another way to match.
			c.diags.Doubtf(!strings.Contains(step.Value, "tbody"), step.Pos, `HTML puts a tbody between a table and its rows even if the page has none, so this finds nothing; write "table//tr"`)
		}
		q.chain = append(q.chain, s)
	}
	return q
}

// edit applies `until` and `remove` to a query, which may be nil.
func (c *compiler) edit(q *query, until schema.Selector, remove []schema.Selector) {
	if q == nil || !until.IsSet() && len(remove) == 0 {
		return
	}
	var boundary *selector.Boundary
	var removals []*selector.Selector
	var err error
	if until.IsSet() {
		if boundary, err = selector.CompileBoundary(until.Value); err != nil {
			c.reportIn(until.Text, err)
		}
	}
	for _, src := range remove {
		if s, err := selector.CompileRemoval(src.Value); err != nil {
			c.reportIn(src.Text, err)
		} else {
			removals = append(removals, s)
		}
	}
	if edited, err := q.chain.Edited(boundary, removals); err != nil {
		c.diags.Errorf(q.src[len(q.src)-1].Pos, "%v", err)
	} else {
		q.chain = edited
	}
}

// inRows is under, for a query whose matches are read one by one.
func (q *query) inRows(at keyContext) keyContext {
	if at = q.under(at); q != nil {
		if at.names.Has = at.names.Has&^eval.NameRowKey | eval.NameRowNo; at.inJSON {
			at.names.Has |= eval.NameRowKey
		}
	}
	return at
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

// under is the context of the keys that read the query's matches.
func (q *query) under(at keyContext) keyContext {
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
	steps := xslices.Map(q.src, func(s schema.Selector) string { return s.Value })
	if len(steps) == 1 {
		return fmt.Sprintf("%q", steps[0])
	}
	return fmt.Sprintf("%q", steps)
}

// noMatch is why a query found nothing in a row, formatted only if it is shown.
type noMatch struct {
	query *query
	row   selector.Node
}

func (m noMatch) String() string {
	q, row := m.query, m.row
	if first := q.chain[0]; row.IsJSON() && !first.JSON && !first.Regex && !holds[string](row) {
		return q.String() + " matched nothing; the row is JSON, so write a JSONPath, as in $.name"
	}
	return q.String() + " matched nothing"
}

func line(pos schema.Pos) string { return fmt.Sprintf("%s:%d", pos.File, pos.Line) }

// holds reports whether a match's value has the type T.
func holds[T any](n selector.Node) bool {
	v, _ := n.Value()
	_, ok := v.(T)
	return ok
}
