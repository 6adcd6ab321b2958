package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/html5"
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

// headedTable is a grid that knows which of its rows are headers.
type headedTable struct {
	*grid
	numbers  map[*html.Node]int
	isHeader []bool
	// plainHeader says that the top row is not marked as a header, so that the row with the wanted name is taken for it.
	plainHeader bool
	// plans has, for each column that was asked for, where each row has it.
	plans map[string]*lazy[[][]gridCell]
}

// maxHeaderRows is how many levels a header may have, and how far down a header of plain cells may be.
const maxHeaderRows = 8

func (t *tree) headed(element *html.Node) (*headedTable, error) {
	if t.tables[element] == nil {
		put(&t.tables, element, &lazy[*headedTable]{})
	}
	return t.tables[element].get(func() (*headedTable, error) {
		g, err := layOut(rowsOf(element), html5.MaxNodes)
		if err != nil {
			return nil, err
		}
		h := &headedTable{grid: g, numbers: make(map[*html.Node]int, len(g.rows)), isHeader: make([]bool, len(g.rows))}
		for y, row := range g.rows {
			h.numbers[row.node], h.isHeader[y] = y, isHeaderRow(row)
		}
		// A title across the whole table names no column.
		top := slices.IndexFunc(g.rows, func(r gridRow) bool { return len(r.cells) >= min(2, g.width) })
		h.plainHeader = top < 0 || !h.isHeader[top]
		return h, nil
	})
}

// isHeaderRow reports whether a row is in a thead, or has only th. The corner may be an empty td.
func isHeaderRow(row gridRow) bool {
	if tagOf(row.node.Parent) == atom.Thead {
		return true
	}
	headers, blanks := 0, 0
	for i, c := range row.cells {
		scope := attribute(c.node, "scope")
		switch {
		case tagOf(c.node) == atom.Th && scope != "row":
			headers++
		case hasText(c.node):
			return false
		case i > 0:
			blanks++
		}
	}
	// One th and then empty cells is a row's name, with no data.
	return headers > 1 || headers == 1 && blanks == 0 && (len(row.cells) == 1 || tagOf(row.cells[0].node) != atom.Th)
}

// plan gives, for each row, the header cells that name the column. A header row has none.
// The nearest header above that has the name applies, since a table may begin again with other columns.
func (c *column) plan(h *headedTable) ([][]gridCell, error) {
	if h.plans[c.written] == nil {
		put(&h.plans, c.written, &lazy[[][]gridCell]{})
	}
	return h.plans[c.written].get(func() ([][]gridCell, error) {
		isHeader := h.isHeader
		if h.plainHeader {
			isHeader = c.plainHeaderRows(h)
		}
		plan := make([][]gridCell, len(h.rows))
		var current []gridCell
		var names []string
		for y := 0; y < len(h.rows); y++ {
			if !isHeader[y] {
				plan[y] = current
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
				current = found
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

// headerText is the cell's text or, for an icon, its description.
func headerText(cell *html.Node) string {
	text := shortText(cell)
	for n := cell; n != nil && text == ""; n = nextUnder(n, cell) {
		for _, name := range [...]string{"aria-label", "alt", "title"} {
			if description := attribute(n, name); text == "" {
				text = strings.TrimSpace(description[:min(len(description), maxCaption)])
			}
		}
	}
	return text
}

func closest(n *html.Node, tag atom.Atom) *html.Node {
	for n != nil && tagOf(n) != tag {
		n = n.Parent
	}
	return n
}

func (c *column) find(from Node, first bool) ([]Node, error) {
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
	return gridRow{}, nil, err
}

// IsHeaderRow reports whether the chain begins with column=, and the row is a header of its table, or above one.
func (c Chain) IsHeaderRow(row Node) bool {
	col, ok := c[0].finder.(*column)
	if !ok || row.kind != inTree || tagOf(row.node) != atom.Tr {
		return false
	}
	laidOut, headers, _ := col.headersOf(row.tree, row.node)
	return laidOut.node != nil && headers == nil
}
