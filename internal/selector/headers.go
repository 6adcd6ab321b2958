package selector

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/html5"
)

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
	return cached(&t.tables, element, func() (*headedTable, error) {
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

// isBannerUnder reports whether a row is one cell across all of a header's columns, as a group's title or a pager is.
func (r gridRow) isBannerUnder(header gridRow) bool {
	return len(r.cells) == 1 && len(header.cells) > 1 && r.cells[0].from == 0 && r.cells[0].to > header.cells[len(header.cells)-1].from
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
