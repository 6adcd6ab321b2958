package selector

import (
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// renderUndrawn is reached by a table only if the library cannot draw it.
func renderUndrawn(_ converter.Context, _ converter.Writer, n *html.Node) converter.RenderStatus {
	if n.DataAtom == atom.Table {
		undraw(n)
	}
	return converter.RenderTryNext
}

// undraw makes a block of each of a table's cells, or the library would join 1 and 2 into 12.
func undraw(table *html.Node) {
	for _, row := range rowsOf(table) {
		for cell := range row.ChildNodes() {
			if isCell(cell) {
				makeDiv(cell)
			}
		}
	}
	makeDiv(table)
}

func makeDiv(e *html.Node) { e.DataAtom, e.Data = atom.Div, "div" }

// prepareTable gives each row a cell for each column, so that the library meets no spans, which it does not
// bound. A table whose grid would be mostly padding becomes plain blocks.
func prepareTable(element *html.Node) {
	const mostPadding = 8
	rows, cells := rowsOf(element), 0
	for _, row := range rows {
		for range row.ChildNodes() {
			cells++
		}
	}
	limit := mostPadding * (cells + mostPadding)
	g, err := layOut(rows, limit)
	if err != nil || g.width*len(rows) > limit {
		undraw(element)
		return
	}
	for _, row := range g.rows {
		column := 0
		for _, c := range row.cells {
			if c.node.Parent != row.node {
				continue
			}
			for ; column < c.from; column++ {
				row.node.InsertBefore(newElement(atom.Td), c.node)
			}
			c.node.Attr = nil
			column++
		}
	}
	if len(rows) > 1 && g.width > 1 && isHeaderRow(g.rows[0]) {
		flattenCells(element)
	}
}

// flattenCells makes plain lines of the lists and headings in a table of data, since the library draws no table that
// has them. One that holds a table or a block of code cannot be drawn anyway, and is left as it is.
func flattenCells(table *html.Node) {
	var blocks []*html.Node
	for e := range table.Descendants() {
		switch e.DataAtom {
		case atom.Table, atom.Pre:
			return
		case atom.Ul, atom.Ol, atom.Li, atom.Blockquote, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			blocks = append(blocks, e)
		}
	}
	for _, e := range blocks {
		makeDiv(e)
	}
}
