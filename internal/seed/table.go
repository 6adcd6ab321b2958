package seed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crawlrun/internal/tabular"
	"crawlrun/schema"
)

// findHeader gives the first row that names every column, or else the nearest miss.
func findHeader(l *tabular.Lines, columns []schema.Text) (tabular.Header, error) {
	return tabular.FindHeader(l, len(columns), func(cells []string) (matched int) {
		for _, column := range columns {
			if len(candidates(cells, column.Value)) > 0 {
				matched++
			}
		}
		return matched
	})
}

// table gives the rows of delimited text under the spec's names.
type table struct {
	rows   *tabular.Table
	header tabular.Header
	file   string
	// names are the header's cells as the spec spells them.
	names []string
	// readsLaterColumn says that the spec reads a column after the first.
	readsLaterColumn bool
	// hasRows says that a row has been given.
	hasRows bool
}

func newTable(l *tabular.Lines, h tabular.Header, columns []schema.Text) (*table, error) {
	rows := tabular.NewTable(l, h)
	names, err := respell(h.Cells, columns, "the header at "+rows.Where)
	if err != nil {
		return nil, err
	}
	readsLaterColumn := slices.ContainsFunc(names[1:], func(name string) bool { return isRead(columns, name) })
	return &table{rows: rows, header: h, file: l.Name(), names: names, readsLaterColumn: readsLaterColumn}, nil
}

func (t *table) row() (Row, error) {
	for {
		row, err := t.rows.Next()
		where := tabular.Place(t.file, row.Line)
		switch {
		case err != nil:
			return Row{}, err
		case row.Err != nil:
			return Row{Where: where, Err: row.Err}, nil //nolint:nilerr // one bad row does not end the file
		case row.Alone && t.readsLaterColumn:
			return Row{Where: where, Err: fmt.Errorf("the row has no %q, so it may be a note and not a row: %s", t.header.Separator, excerpt(row.Cells[0]))}, nil
		// A lone cell that equals its column's name may well be a value, unless it should be a URL.
		case t.names[0] != urlColumn || !slices.Equal(row.Cells, t.header.Cells):
			return t.dataRow(row.Cells, where)
		}
	}
}

// dataRow refuses a last row that looks like the totals of those above it. Anywhere else, or in a
// list of one column, "Total" may well be a value.
func (t *table) dataRow(cells []string, where string) (Row, error) {
	row := Row{Values: t.values(cells), Where: where}
	if t.hasRows && len(t.names) > 1 && looksLikeTotals(cells) {
		isLast, err := t.rows.AtEnd()
		if err != nil {
			return Row{}, err
		}
		if isLast {
			row.Err = errTotals
		}
	}
	t.hasRows = true
	return row, nil
}

var errTotals = errors.New("the last row looks like a row of totals; delete it, or if it is a start row, move it up")

// totalLabels are what people and spreadsheets call a row of totals.
var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis", "totale", "totaal", "totalt", "summa",
	"total général", "total general", "total geral", "suma", "razem", "toplam", "итого", "итог", "всего", "合计", "总计", "汇总", "合計", "總計", "総計", "集計", "합계",
}

// looksLikeTotals reports whether the first cell that is filled is a word such as "Total", and no other has a letter.
func looksLikeTotals(cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	label := strings.TrimRight(cells[first], ":： ")
	return slices.ContainsFunc(totalLabels, func(word string) bool { return len(word) == len(label) && strings.EqualFold(word, label) }) &&
		!slices.ContainsFunc(cells[first+1:], func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })
}

// values takes missing cells as empty, since spreadsheets leave them off.
func (t *table) values(cells []string) map[string]any {
	values := make(map[string]any, len(t.names))
	for i, name := range slices.Backward(t.names) {
		switch {
		case name == "":
		case i < len(cells):
			values[name] = cells[i]
		default:
			values[name] = ""
		}
	}
	return values
}
