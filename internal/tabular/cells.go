package tabular

import (
	"errors"
	"io"
	"strings"
)

// noSeparator makes a line one cell.
const noSeparator = "\n"

var (
	errOpenQuote  = errors.New(`a quoted cell is never closed; a " inside a quoted cell is written ""`)
	errAfterQuote = errors.New(`text follows the closing quote of a cell; a " inside a quoted cell is written ""`)
)

// peekCells splits the row that begins from lines ahead, without consuming it, and says how many
// lines it spans. Unlike encoding/csv, it takes a quote inside an unquoted cell as text (24" screen)
// yet still notices an unclosed quoted cell, and it trims only unquoted cells.
func (l *Lines) peekCells(from int, separator string) (cells []string, span int, err error) {
	rest, err := l.peek(from)
	if err != nil {
		return nil, 0, err
	}
	last := from
	pad := func(r rune) bool { return isBlank(r) && string(r) != separator }
	for more := true; more; {
		var cell string
		if quoted, ok := strings.CutPrefix(strings.TrimLeftFunc(rest, pad), `"`); ok {
			if cell, rest, err = l.peekQuoted(quoted, &last); err != nil {
				return nil, last - from + 1, err
			}
			var after string
			if after, rest, more = strings.Cut(rest, separator); Trim(after) != "" {
				return nil, last - from + 1, errAfterQuote
			}
		} else {
			cell, rest, more = strings.Cut(rest, separator)
			cell = Trim(cell)
		}
		cells = append(cells, cell)
	}
	return cells, last - from + 1, nil
}

// peekQuoted reads on to a cell's closing quote, moving last over the lines.
func (l *Lines) peekQuoted(text string, last *int) (cell, rest string, err error) {
	var b strings.Builder
	for b.Len() <= MaxRow {
		before, after, found := strings.Cut(text, `"`)
		b.WriteString(before)
		switch {
		case !found:
			b.WriteByte('\n')
			*last++
			if text, err = l.peek(*last); errors.Is(err, io.EOF) {
				return "", "", errOpenQuote
			} else if err != nil {
				return "", "", err
			}
		case strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			text = after[1:]
		default:
			return b.String(), after, nil
		}
	}
	return "", "", errOpenQuote
}

func isQuoteError(err error) bool {
	return errors.Is(err, errOpenQuote) || errors.Is(err, errAfterQuote)
}

// trimEmpty drops the empty cells at the end of a row.
func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
