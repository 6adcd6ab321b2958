package tabular

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"crawlrun/internal/value"
)

// MaxExpanded bounds what a workbook unpacks to, and the text that a table is turned into.
const MaxExpanded = 256 << 20

// ErrTooLarge is wrapped by the error for input that is past MaxExpanded.
var ErrTooLarge = fmt.Errorf("it expands to more than %d MB", MaxExpanded>>20)

// TableAsJSON gives delimited text as a list with an object for each row. A row that cannot be read is an error.
func TableAsJSON(l *Lines) (value.JSON, error) {
	h, err := GuessHeader(l)
	if err != nil {
		return value.JSON{}, err
	}
	keys, t, out := memberNames(h.Cells), NewTable(l, h), []byte{'['}
	for len(out) <= MaxExpanded {
		row, err := t.Next()
		switch {
		case errors.Is(err, io.EOF):
			return value.ReadJSON(append(out, ']'))
		case err != nil:
			return value.JSON{}, err
		case row.Err != nil:
			return value.JSON{}, fmt.Errorf("%s: %w", Place(l.name, row.Line), row.Err)
		}
		out = append(out, '{')
		for i, key := range keys {
			cell := ""
			if i < len(row.Cells) {
				cell = row.Cells[i]
			}
			out = append(value.AppendJSON(append(out, key...), cell), ',')
		}
		out = append(out, "},"...)
	}
	return value.JSON{}, fmt.Errorf("%s: %w", l.name, ErrTooLarge)
}

// memberNames writes each column's name as JSON does. One that is empty or taken gets the column's number.
func memberNames(cells []string) (keys [][]byte) {
	taken := map[string]bool{}
	for i, name := range cells {
		number := "_" + strconv.Itoa(i+1)
		if name == "" {
			name = "column" + number
		}
		for taken[name] {
			name += number
		}
		taken[name], keys = true, append(keys, append(value.AppendJSON(nil, name), ':'))
	}
	return keys
}

// LinesAsJSON gives JSON Lines as a list.
func LinesAsJSON(l *Lines) (value.JSON, error) {
	out := []byte{'['}
	for {
		line, err := l.NextNonBlank()
		if errors.Is(err, io.EOF) {
			return value.ReadJSON(append(out, ']'))
		} else if err != nil {
			return value.JSON{}, err
		}
		start := len(out)
		out = append(out, line...)
		if _, err := value.ReadJSON(out[start:]); err != nil {
			return value.JSON{}, fmt.Errorf("%s: %w", l.Where(), err)
		}
		out = append(out, "\n,"...)
	}
}
