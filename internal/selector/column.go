package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/suggest"
)

// ErrNoColumn is wrapped by the error for a table that lacks the header that column= names.
var ErrNoColumn = errors.New("missing column")

// column finds a row's cells under a header.
type column struct {
	written string
	// whole is the folded header, and levels its parts if it is written as "2026 > Price".
	whole  string
	levels []string
}

func compileColumn(source string) (*Selector, *Error) {
	c := &column{written: strings.TrimSpace(source), whole: foldCaption(source)}
	for level := range strings.SplitSeq(source, " > ") {
		c.levels = append(c.levels, foldCaption(level))
	}
	if c.whole == "" {
		return nil, &Error{Message: "write the header's words, as in column=Price"}
	}
	return &Selector{finder: c}, nil
}

// plan gives, for each row, the header cells that name the column. A header row has none, nor has a banner.
// The nearest header above that has the name applies, since a table may begin again with other columns.
func (c *column) plan(h *headedTable) ([][]gridCell, error) {
	return cached(&h.plans, c.written, func() ([][]gridCell, error) {
		isHeader := h.isHeader
		if h.plainHeader {
			isHeader = c.plainHeaderRows(h)
		}
		plan := make([][]gridCell, len(h.rows))
		var current []gridCell
		var header gridRow
		var names []string
		for y := 0; y < len(h.rows); y++ {
			if !isHeader[y] {
				if !h.rows[y].isBannerUnder(header) {
					plan[y] = current
				}
				continue
			}
			start := y
			for y+1 < len(h.rows) && isHeader[y+1] && y+1-start < maxHeaderRows {
				y++
			}
			found, all, err := c.findHeader(h.rows[start : y+1])
			if err != nil {
				return nil, err
			}
			if names = append(names, all...); len(found) > 0 {
				current, header = found, slices.MaxFunc(h.rows[start:y+1], func(a, b gridRow) int { return len(a.cells) - len(b.cells) })
			}
		}
		if current == nil {
			return nil, c.missing(names)
		}
		return plan, nil
	})
}

func (c *column) missing(names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%w: the table has no header %q, nor any other", ErrNoColumn, c.written)
	}
	return fmt.Errorf("%w: the table has no header %q; %s", ErrNoColumn, c.written, suggest.Hint(c.written, names[:min(len(names), 200)]))
}

// plainHeaderRows marks the first row that has the name, those above it, and its repeats. Failing that, it marks the first row.
func (c *column) plainHeaderRows(h *headedTable) []bool {
	isHeader := slices.Clone(h.isHeader)
	isName := func(cell gridCell) bool {
		name := foldCaption(shortText(cell.node))
		return name == c.whole || name == c.levels[len(c.levels)-1]
	}
	at := max(0, slices.IndexFunc(h.rows[:min(len(h.rows), maxHeaderRows)], func(r gridRow) bool { return slices.ContainsFunc(r.cells, isName) }))
	for y, row := range h.rows {
		isHeader[y] = isHeader[y] || y <= at ||
			len(row.cells) > 1 && slices.EqualFunc(row.cells, h.rows[at].cells, func(a, b gridCell) bool { return shortText(a.node) == shortText(b.node) })
	}
	return isHeader
}

// findHeader gives the cells of a header that the selector names, and the names of all its cells.
func (c *column) findHeader(rows []gridRow) (found []gridCell, names []string, _ error) {
	var paths []string
	var exact []gridCell
	for y, row := range rows {
		for _, cell := range row.cells {
			name := headerText(cell.node)
			if cell.node.Parent != row.node || name == "" {
				continue
			}
			var path []string
			for _, upper := range rows[:y] {
				if over := upper.between(cell.from, cell.from+1); len(over) > 0 && over[0].node.Parent == upper.node && len(upper.cells) > 1 {
					if text := headerText(over[0].node); text != "" {
						path = append(path, text)
					}
				}
			}
			names, path = append(names, name), append(path, name)
			if c.names(path) {
				found, paths = append(found, cell), append(paths, strings.Join(path, " > "))
				if foldCaption(paths[len(paths)-1]) == c.whole {
					exact = append(exact, cell)
				}
			}
		}
	}
	// A header with nothing above it is named in full, so it is the one that is meant.
	if len(exact) > 0 {
		return exact, names, nil
	}
	if paths = slices.Compact(paths); len(paths) > 1 {
		return nil, nil, fmt.Errorf("the table has several headers %q; write column=%s or column=%s", c.written, paths[0], paths[1])
	}
	return found, names, nil
}

// names reports whether the selector stands for a header, which is given with those above it.
func (c *column) names(path []string) bool {
	if foldCaption(path[len(path)-1]) == c.whole || foldCaption(strings.Join(path, " ")) == c.whole {
		return true
	}
	return len(c.levels) <= len(path) &&
		slices.EqualFunc(path[len(path)-len(c.levels):], c.levels, func(text, level string) bool { return foldCaption(text) == level })
}

func (c *column) find(from Node, first bool) ([]Node, error) {
	if from.kind == inJSON && from.json.IsTableRow() {
		return c.inRecord(from)
	}
	t, at, err := from.treeStart(true)
	if t == nil {
		return nil, err
	}
	var tables []*html.Node
	for n := at.node; n != nil && tagOf(at.node) != atom.Tr; n = nextUnder(n, at.node) {
		if tagOf(n) == atom.Table {
			tables = append(tables, n)
		}
	}
	var cells []ref
	switch tag, section := tagOf(at.node), t.standIns[at.node]; {
	case section.first != nil && tagOf(section.first) == atom.Tr:
		cells, err = c.inRows(t, section.nodes())
	case tag == atom.Tbody || tag == atom.Tfoot:
		cells, err = c.inRows(t, rowsOf(at.node))
	case len(tables) > 0:
		cells, err = c.inTables(t, tables)
	default:
		cells, err = c.inRows(t, []*html.Node{closest(at.node, atom.Tr)})
	}
	return from.matches(t, atMostOne(cells, first)), err
}

// inRecord reads a row of as=csv or as=xlsx.
func (c *column) inRecord(row Node) ([]Node, error) {
	if cell, ok := row.json.Member(c.written); ok {
		return []Node{row.jsonNode(cell)}, nil
	}
	var names []string
	for name := range row.json.Properties() {
		names = append(names, name)
	}
	return nil, c.missing(names)
}

// inTables passes over the tables that lack the header, unless all do.
func (c *column) inTables(t *tree, tables []*html.Node) (cells []ref, missing error) {
	anyHasIt := false
	for _, element := range tables {
		more, err := c.inRows(t, rowsOf(element))
		switch {
		case err == nil:
			anyHasIt, cells = anyHasIt || len(more) > 0, append(cells, more...)
		case !errors.Is(err, ErrNoColumn):
			return nil, err
		case missing == nil:
			missing = err
		}
	}
	if anyHasIt {
		return t.sorted(cells), nil
	}
	return nil, missing
}

func (c *column) inRows(t *tree, rows []*html.Node) (cells []ref, _ error) {
	for _, row := range rows {
		laidOut, headers, err := c.headersOf(t, row)
		if err != nil {
			return nil, err
		}
		for _, header := range headers {
			for _, cell := range laidOut.between(header.from, header.to) {
				cells = append(cells, ref{node: cell.node})
			}
		}
	}
	return slices.Compact(cells), nil
}

// headersOf lays a row out, and gives the header cells that name the column for it.
func (c *column) headersOf(t *tree, row *html.Node) (gridRow, []gridCell, error) {
	element := closest(row, atom.Table)
	if element == nil {
		return gridRow{}, nil, nil
	}
	h, err := t.headed(element)
	if err != nil {
		return gridRow{}, nil, err
	}
	plan, err := c.plan(h)
	if y, ok := h.numbers[row]; ok && err == nil {
		return h.rows[y], plan[y], nil
	}
	// A table in a header or a banner, such as ASP.NET's pager, is a part of that row.
	if around := closest(element, atom.Tr); around != nil && errors.Is(err, ErrNoColumn) {
		if outer, headers, _ := c.headersOf(t, around); outer.node != nil && headers == nil {
			return outer, nil, nil
		}
	}
	return gridRow{}, nil, err
}

// IsHeaderRow reports whether the chain begins with column=, and the row is a header of its table, above one, or a banner.
func (c Chain) IsHeaderRow(row Node) bool {
	col, ok := c[0].finder.(*column)
	if !ok || row.kind != inTree || tagOf(row.node) != atom.Tr {
		return false
	}
	laidOut, headers, _ := col.headersOf(row.tree, row.node)
	return laidOut.node != nil && headers == nil
}
