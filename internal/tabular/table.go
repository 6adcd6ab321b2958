package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Table reads the rows under a header, in CSV, TSV and other delimited text.
type Table struct {
	lines  *Lines
	header Header
	// Where names the header's line.
	Where string
}

// Row is a row of a Table, or what is wrong with it.
type Row struct {
	// Cells has no empty ones at the end, since spreadsheets may leave them off.
	Cells []string
	// Line is the number of the line that it begins on.
	Line int
	// Alone says that the line has no separator, so that it may be a note.
	Alone bool
	Err   error
}

// NewTable consumes the header, and all above it.
func NewTable(l *Lines, h Header) *Table {
	// A header that could not be split has no separator, and cutting at "" would never end.
	h.Separator = cmp.Or(h.Separator, noSeparator)
	t := &Table{lines: l, header: h, Where: Place(l.name, l.number+h.From+1)}
	l.skip(h.From + h.span)
	return t
}

// Next passes over empty rows, and repeats of a header of several cells, as in files
// that were joined. At the end it returns io.EOF. After any error, no row can be trusted.
func (t *Table) Next() (Row, error) {
	for {
		row := Row{Line: t.lines.number + 1}
		cells, span, err := t.lines.peekCells(0, t.header.Separator)
		switch {
		case errors.Is(err, errAfterQuote) && span == 1:
			t.lines.skip(1)
			row.Err = err
			return row, nil
		case isQuoteError(err):
			// The lines that the quote swallowed may be rows.
			return Row{}, fmt.Errorf("%s: %w", Place(t.lines.name, row.Line), err)
		case err != nil:
			return Row{}, err
		}
		t.lines.skip(span)
		row.Cells, row.Alone = trimEmpty(cells), len(cells) == 1
		if isEmptyRow(cells) || len(row.Cells) > 1 && slices.Equal(row.Cells, t.header.Cells) {
			continue
		}
		if len(row.Cells) > len(t.header.Cells) {
			row.Err = fmt.Errorf("the row has %d cells and the header has %d; put quotes round a cell that holds %q",
				len(row.Cells), len(t.header.Cells), t.header.Separator)
		}
		return row, nil
	}
}

// AtEnd passes over empty rows, and reports whether nothing else is left. On a pipe it waits to find out.
func (t *Table) AtEnd() (bool, error) {
	for {
		cells, span, err := t.lines.peekCells(0, t.header.Separator)
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case isQuoteError(err):
			// Next reports it, with its line.
			return false, nil
		case err != nil || !isEmptyRow(cells):
			return false, err
		}
		t.lines.skip(span)
	}
}

func isEmptyRow(cells []string) bool {
	return len(trimEmpty(cells)) == 0 || len(cells) == 1 && IsFiller(cells[0])
}
