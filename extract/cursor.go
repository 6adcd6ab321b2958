package extract

import (
	"cmp"
	"errors"
	"fmt"

	"crawlrun/internal/selector"
)

// cursor runs selectors on the current row, and keeps count of what they
// find. It is also the eval.Document that expressions select from.
type cursor struct {
	literals    map[string]*selector.Selector
	fingerprint *fingerprint
	trace       *tracer

	position
	// linkReads counts the selectors that have started from link.
	linkReads int
	// hits counts the times that a selector has found something.
	hits int
	// outcomes is indexed by query id.
	outcomes []outcome
	// wholeList is an `each` whose one row was a JSON list, which is usually a missing [*].
	wholeList *query
}

// position is where selectors start from.
type position struct {
	// row is the page, or the match of the innermost `each` or nested field.
	row selector.Node
	// rows is nil unless row is one of several, or lies in one.
	rows *rowSet
	// link is what "." stands for in the `with` of a follow that has `select`.
	link *selector.Node
	// counted is what rowno and rowkey are about. A nested field without `all` leaves it as it is.
	counted countedRow
}

// countedRow is a match, and its number from 1.
type countedRow struct {
	node   *selector.Node
	number int
}

// RowNo and RowKey make a cursor the eval.Row of expressions.
func (c *cursor) RowNo() int { return c.counted.number }

func (c *cursor) RowKey() any {
	if c.counted.node == nil {
		return nil
	}
	key := c.counted.node.Key()
	c.fingerprint.add(key)
	return key
}

// from gives the node that a selector, or a chain that begins with it, starts from.
func (c *cursor) from(s *selector.Selector) *selector.Node {
	if c.link != nil && s.IsRow() {
		c.linkReads++
		return c.link
	}
	return &c.row
}

// outcome is what has come of a query on one page.
type outcome uint8

const (
	unused outcome = iota
	unmatched
	matched
)

// first sets n to the query's first match, and reports whether there is one.
func (c *cursor) first(q *query, n *selector.Node) (bool, error) {
	*n = *c.from(q.chain[0])
	ok, err := q.chain.Seek(n)
	return ok, c.note(q, ok && n.Exists(), false, err)
}

func (c *cursor) all(q *query) ([]selector.Node, error) {
	nodes, err := q.chain.All(*c.from(q.chain[0]))
	nodes = selector.SpreadLinkedLists(nodes)
	return nodes, c.note(q, len(nodes) > 1 || len(nodes) == 1 && nodes[0].Exists(), true, err)
}

// note records that a query ran, and adds its place in the spec to err.
func (c *cursor) note(q *query, found, all bool, err error) error {
	if found {
		c.hits++
		c.outcomes[q.id] = matched
	} else if c.outcomes[q.id] == unused {
		c.outcomes[q.id] = unmatched
	}
	// This runs for each field of each row, and a Node is too large to copy for nothing.
	if c.trace != nil {
		c.trace.selector(q, *c.from(q.chain[0]), found)
	}
	if err != nil {
		return &failure{reason: "unreadable page", err: fmt.Errorf("%s (%s): %s: %w", q.owner, line(q.src[0].Pos), q, err)}
	}
	if !q.chain[0].Absolute {
		return nil
	}
	if err := c.rows.checkAbsolute(q.chain, q.src[0].Value, c.row, all); err != nil {
		return fmt.Errorf("%s (%s): %s: %w", q.owner, line(q.src[0].Pos), q, err)
	}
	return nil
}

// eachRow calls do with each match of a query as the current row, or once if q is nil.
func (c *cursor) eachRow(q *query, do func() error) error {
	if q == nil {
		return do()
	}
	rows, err := c.all(q)
	if len(rows) == 1 && rows[0].IsJSON() && holds[[]any](rows[0]) {
		c.wholeList = q
	}
	outer := c.position
	c.rows, c.counted = c.rows.inside(rows), countedRow{}
	for i := 0; i < len(rows) && err == nil; i++ {
		c.row, c.counted = rows[i], countedRow{&rows[i], c.counted.number + 1}
		err = do()
	}
	c.position = outer
	return err
}

// Exists is the function of that name in expressions, as are Text, Texts and FormOf.
func (c *cursor) Exists(source string) (bool, error) {
	nodes, err := c.lookUp(source, false)
	if errors.Is(err, selector.ErrNoColumn) {
		return false, nil
	}
	return len(nodes) > 0 && nodes[0].Exists(), err
}

func (c *cursor) Text(source string) (any, error) {
	texts, err := c.texts(source, false)
	if len(texts) == 0 {
		return nil, err
	}
	return texts[0], nil
}

func (c *cursor) Texts(source string) ([]any, error) { return c.texts(source, true) }

func (c *cursor) texts(source string, all bool) ([]any, error) {
	nodes, err := c.lookUp(source, all)
	if all {
		nodes = selector.SpreadLinkedLists(nodes)
	}
	texts := make([]any, len(nodes))
	for i, n := range nodes {
		if texts[i], err = n.Value(); err != nil {
			return nil, err
		}
		c.fingerprint.add(texts[i])
	}
	return texts, err
}

func (c *cursor) FormOf(source string) (map[string]any, error) {
	nodes, err := c.lookUp(source, false)
	if len(nodes) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("no form matches %q", source))
	}
	return nodes[0].Form()
}

// lookUp runs a selector of an expression. Conditions ask about pages of any
// kind, so JSONPath on a page that is not JSON just finds nothing.
func (c *cursor) lookUp(source string, all bool) (nodes []selector.Node, err error) {
	s := c.literals[source]
	if s == nil {
		if s, err = selector.Compile(source); err != nil {
			return nil, err
		}
	}
	if s.Absolute {
		if err := c.rows.checkAbsolute(selector.Chain{s}, source, c.row, all); err != nil {
			return nil, err
		}
	}
	nodes, err = s.Find(*c.from(s), !all)
	if len(nodes) > 0 && nodes[0].Exists() {
		c.hits++
	}
	if errors.Is(err, selector.ErrNotJSON) {
		return nil, nil
	}
	return nodes, err
}
