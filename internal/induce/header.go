package induce

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// headersOver gives the words at the top of the column that an element is in, and in the cell right above it.
func (r *router) headersOver(e *html.Node) (headers []string) {
	for e != nil && e.DataAtom != atom.Td && e.DataAtom != atom.Th {
		e = e.Parent
	}
	if e == nil || e.Parent == nil || e.Parent.Parent == nil || e.Parent.Parent.Parent == nil {
		return nil
	}
	const topRows = 3
	column, seen := slices.Index(cells(e.Parent), e), 0
	for row := range e.Parent.Parent.Parent.Descendants() {
		if row == e.Parent || seen == topRows {
			break
		}
		if row.DataAtom != atom.Tr || row.Parent.Parent != e.Parent.Parent.Parent {
			continue
		}
		seen++
		if above := cells(row); len(above) > max(1, column) && (isHeaderRow(above) || r.proven && standsOut(above, e)) {
			if text, _ := r.Node.At(above[column]).Text(); isCaption(text) && !r.own.in(text) {
				headers = append(headers, strings.TrimRight(text, " :"))
			}
		}
	}
	return headers
}

func isHeaderRow(row []*html.Node) bool {
	return !slices.ContainsFunc(row[1:], func(cell *html.Node) bool { return cell.DataAtom != atom.Th }) || row[0].Parent.Parent.DataAtom == atom.Thead
}

// standsOut reports whether a row of plain cells looks like a header to a cell below: its cells are all dressed otherwise.
func standsOut(row []*html.Node, below *html.Node) bool {
	return len(row) > 2 && !slices.ContainsFunc(row, func(cell *html.Node) bool { return showsText(cell) && dress(cell) != dress(row[1]) }) &&
		dress(row[1]) != dress(below)
}

// dress sums up how a cell is set off: by its row's class and colour, its own, and bold type.
func dress(cell *html.Node) string {
	text := attribute(cell.Parent, "class") + attribute(cell.Parent, "bgcolor") + " " + attribute(cell, "class") + attribute(cell, "bgcolor")
	for e := range cell.Descendants() {
		if e.DataAtom == atom.B || e.DataAtom == atom.Strong {
			return text + " bold"
		}
	}
	return text
}

func cells(row *html.Node) (list []*html.Node) {
	for child := range row.ChildNodes() {
		if child.DataAtom == atom.Td || child.DataAtom == atom.Th {
			list = append(list, child)
		}
	}
	return list
}

// hasHeaderRow reports whether the table of a row begins with a header over each of several columns.
func hasHeaderRow(row *html.Node) bool {
	if row.Parent != nil && row.Parent.Parent != nil {
		for e := range row.Parent.Parent.Descendants() {
			if e.DataAtom == atom.Tr {
				return len(cells(e)) > 1 && isHeaderRow(cells(e))
			}
		}
	}
	return false
}
