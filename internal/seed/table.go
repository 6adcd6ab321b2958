package seed

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// headerWithin is how many lines may hold titles and notes above a header.
const headerWithin = 50

// header is a row that may name a table's columns.
type header struct {
	// from is the number of lines above it, and span the number that it covers.
	from, span int
	separator  string
	cells      []string
	// matched counts the columns that the spec reads and the row names.
	matched int
}

// findHeader gives the first row that names every column, or else the nearest
// miss, which has no cells if the file has none. A separator is never guessed
// from the data: it is the one that makes the names appear.
func findHeader(l *lines, columns []schema.Text) (best header, err error) {
	separators := []string{",", "\t", ";", "|"}
	for from := range headerWithin {
		line, err := l.peek(from)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return header{}, err
		}
		if stated, ok := statedSeparator(line); ok {
			separators = []string{stated}
			continue
		}
		h, err := readHeader(l, from, separators, columns)
		if err != nil {
			return header{}, err
		}
		if len(h.cells) > 0 && h.matched == len(columns) {
			return h, nil
		}
		if h.matched > best.matched || h.matched == best.matched && len(h.cells) > len(best.cells) {
			best = h
		}
	}
	return best, nil
}

// statedSeparator reads Excel's "sep=;".
func statedSeparator(line string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `" `)), "sep=")
	_, size := utf8.DecodeRuneInString(rest)
	return rest[:size], ok && size > 0 && strings.Trim(rest[size:], ",;\t") == ""
}

// readHeader splits one row in the way that names the most columns.
func readHeader(l *lines, from int, separators []string, columns []schema.Text) (header, error) {
	var best header
	for _, separator := range separators {
		cells, span, err := l.peekCells(from, separator)
		if isQuoteError(err) {
			continue
		} else if err != nil {
			return header{}, err
		}
		cells = xslices.Map(cells, trim)
		h := header{from: from, span: span, separator: separator, cells: cells}
		for _, column := range columns {
			if len(candidates(cells, column.Value)) > 0 {
				h.matched++
			}
		}
		if h.matched > best.matched || h.matched == best.matched && len(cells) > len(best.cells) {
			best = h
		}
	}
	// With one column, commas and semicolons belong to the values, as in URLs.
	if len(best.cells) == 1 {
		best.separator = noSeparator
	}
	best.cells = trimEmpty(best.cells)
	return best, nil
}

// table reads CSV, TSV and other delimited text.
type table struct {
	lines  *lines
	header header
	// names are the header's cells as the spec spells them.
	names []string
	// readsLaterColumn says that the spec reads a column after the first.
	readsLaterColumn bool
}

func newTable(l *lines, h header, columns []schema.Text) (*table, error) {
	names, err := respell(h.cells, columns, "the header at "+place(l.name, l.number+h.from+1))
	if err != nil {
		return nil, err
	}
	l.skip(h.from + h.span)
	readsLaterColumn := slices.ContainsFunc(names[1:], func(name string) bool { return isRead(columns, name) })
	return &table{lines: l, header: h, names: names, readsLaterColumn: readsLaterColumn}, nil
}

func (t *table) row() (Row, error) {
	for {
		where := place(t.lines.name, t.lines.number+1)
		cells, span, err := t.lines.peekCells(0, t.header.separator)
		switch {
		case errors.Is(err, errAfterQuote) && span == 1:
			t.lines.skip(1)
			return Row{Where: where, Err: err}, nil
		case isQuoteError(err):
			// The lines that the quote swallowed may be rows, so none can be trusted.
			return Row{}, fmt.Errorf("%s: %w", where, err)
		case err != nil:
			return Row{}, err
		}
		t.lines.skip(span)
		alone := len(cells) == 1
		if alone && isFiller(cells[0]) {
			continue
		}
		if alone && t.readsLaterColumn {
			return Row{Where: where, Err: fmt.Errorf("the row has no %q, so it may be a note and not a row: %s", t.header.separator, excerpt(cells[0]))}, nil
		}
		if cells = trimEmpty(cells); len(cells) > 0 && !t.repeatsHeader(cells) {
			return t.rowOf(cells, where), nil
		}
	}
}

// repeatsHeader reports whether a row is the header again, as in concatenated files. A lone cell that equals its
// column's name may well be a value, unless it should be a URL.
func (t *table) repeatsHeader(cells []string) bool {
	return (len(cells) > 1 || t.names[0] == urlColumn) && slices.Equal(cells, t.header.cells)
}

// rowOf takes missing cells as empty, since spreadsheets leave them off.
func (t *table) rowOf(cells []string, where string) Row {
	if len(cells) > len(t.names) {
		return Row{Where: where, Err: fmt.Errorf("the row has %d cells and the header has %d; put quotes round a cell that holds %q",
			len(cells), len(t.names), t.header.separator)}
	}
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
	return Row{Values: values, Where: where}
}
