package selector

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// grid is a table with its spans resolved.
type grid struct {
	rows  []gridRow
	width int
}

// gridRow has a row's cells from left to right, with those that reach into it from above.
type gridRow struct {
	node  *html.Node
	cells []gridCell
}

// gridCell covers the columns from from up to to, and the rows up to until.
type gridCell struct {
	node            *html.Node
	from, to, until int
}

var errTableTooLarge = errors.New("the table's spans cover too many cells")

// rowsOf lists a table's own rows, and not those of the tables in it.
func rowsOf(table *html.Node) (rows []*html.Node) {
	for n := table.FirstChild; n != nil; {
		switch tagOf(n) {
		case atom.Tr:
			rows = append(rows, n)
			n = nextAfter(n, table)
		case atom.Table, atom.Template:
			n = nextAfter(n, table)
		default:
			n = nextUnder(n, table)
		}
	}
	return rows
}

func isCell(n *html.Node) bool { return tagOf(n) == atom.Td || tagOf(n) == atom.Th }

// layOut places cells as a browser does. A cell counts towards the limit once for each row that it is in.
func layOut(rows []*html.Node, limit int) (*grid, error) {
	const maxColspan = 1000
	g := &grid{rows: make([]gridRow, len(rows))}
	var above []gridCell
	for y, row := range rows {
		if y > 0 && row.Parent != rows[y-1].Parent {
			above = nil
		}
		above = slices.DeleteFunc(above, func(c gridCell) bool { return c.until <= y })
		cells, rest, x := make([]gridCell, 0, len(g.rows[max(0, y-1)].cells)), above, 0
		for n := range row.ChildNodes() {
			if !isCell(n) {
				continue
			}
			for ; len(rest) > 0 && rest[0].from <= x; rest = rest[1:] {
				cells, x = append(cells, rest[0]), max(x, rest[0].to)
			}
			c := gridCell{n, x, x + min(max(1, span(n, "colspan")), maxColspan), y + cmp.Or(span(n, "rowspan"), len(rows))}
			cells, x = append(cells, c), c.to
		}
		cells = append(cells, rest...)
		if limit -= len(cells); limit < 0 {
			return nil, errTableTooLarge
		}
		g.rows[y], g.width, above = gridRow{row, cells}, max(g.width, x), append(above[:0], cells...)
	}
	return g, nil
}

// span reads the digits that an attribute begins with. Without any, it is 1.
func span(cell *html.Node, name string) int {
	text, ok := lookUpAttribute(cell, name)
	if !ok {
		return 1
	}
	text = strings.TrimSpace(text)
	n, err := strconv.ParseUint(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], 10, 24)
	if errors.Is(err, strconv.ErrSyntax) {
		return 1
	}
	return int(n)
}

// between gives the cells that reach into the columns from from up to to.
func (r gridRow) between(from, to int) []gridCell {
	byStart := func(c gridCell, x int) int { return cmp.Compare(c.from, x) }
	start, _ := slices.BinarySearchFunc(r.cells, from, byStart)
	if start > 0 && r.cells[start-1].to > from {
		start--
	}
	end, _ := slices.BinarySearchFunc(r.cells, to, byStart)
	return r.cells[start:end]
}
