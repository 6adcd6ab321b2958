package tabular

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// MaxExpanded bounds what a workbook unpacks to, and the text that a table is turned into.
const MaxExpanded = 256 << 20

// ErrTooLarge is wrapped by the error for input that is past MaxExpanded.
var ErrTooLarge = fmt.Errorf("it expands to more than %d MB", MaxExpanded>>20)

// TableAsJSON gives delimited text as a list with an object for each row. A row that cannot be read is an error.
func TableAsJSON(l *Lines) (value.JSON, error) {
	h, err := guessHeader(l)
	if err != nil {
		return value.JSON{}, err
	}
	names, t, out := memberNames(h.Cells), NewTable(l, h), []byte{'['}
	keys := xslices.Map(names, func(name string) []byte { return append(value.AppendJSON(nil, name), ':') })
	for len(out) <= MaxExpanded {
		row, err := t.Next()
		switch {
		case errors.Is(err, io.EOF):
			return value.ReadTable(append(out, ']'), headerFinder(names))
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

// headerFinder gives a function that finds the header that folds as a name does. It gives "" unless there is just one.
func headerFinder(headers []string) func(name string) string {
	byFold := map[string]string{}
	for _, header := range headers {
		folded := FoldName(header)
		if _, taken := byFold[folded]; taken {
			header = ""
		}
		byFold[folded] = header
	}
	return func(name string) string { return byFold[FoldName(name)] }
}

// memberNames gives each column's name. One that is empty or taken gets the column's number.
func memberNames(cells []string) (names []string) {
	taken := map[string]bool{}
	for i, name := range cells {
		number := "_" + strconv.Itoa(i+1)
		if name == "" {
			name = "column" + number
		}
		for taken[name] {
			name += number
		}
		taken[name], names = true, append(names, name)
	}
	return names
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
