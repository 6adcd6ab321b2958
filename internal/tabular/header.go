package tabular

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"crawlrun/internal/xslices"
)

// HeaderWithin is how many lines may hold titles and notes above a header.
const HeaderWithin = 50

var usualSeparators = []string{",", "\t", ";", "|"}

// Header is a row that may name a table's columns.
type Header struct {
	Cells     []string
	Separator string
	// From is the number of lines above it, and span the number that it covers.
	From, span int
	// Matched counts the wanted columns that the row names.
	Matched int
}

// FindHeader gives the first row in which count finds all the wanted columns, or else the nearest
// miss, which has no cells if the file has none. A separator is never guessed
// from the data: it is the one that makes the names appear.
func FindHeader(l *Lines, wanted int, count func(cells []string) int) (best Header, err error) {
	separators := usualSeparators
	for from := range HeaderWithin {
		line, err := l.peek(from)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Header{}, err
		}
		if stated, ok := statedSeparator(line); ok {
			separators = []string{stated}
			continue
		}
		h, err := readHeader(l, from, separators, count)
		if err != nil {
			return Header{}, err
		}
		if len(h.Cells) > 0 && h.Matched == wanted {
			return h, nil
		}
		if h.Matched > best.Matched || h.Matched == best.Matched && len(h.Cells) > len(best.Cells) {
			best = h
		}
	}
	return best, nil
}

// FoldName makes "Product ID", "product-id" and "productId" match product_id.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if isBlank(r) || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// statedSeparator reads Excel's "sep=;".
func statedSeparator(line string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `" `)), "sep=")
	_, size := utf8.DecodeRuneInString(rest)
	return rest[:size], ok && size > 0 && strings.Trim(rest[size:], ",;\t") == ""
}

// readHeader splits one row in the way that names the most columns.
func readHeader(l *Lines, from int, separators []string, count func([]string) int) (Header, error) {
	var best Header
	for _, separator := range separators {
		cells, span, err := l.peekCells(from, separator)
		if isQuoteError(err) {
			continue
		} else if err != nil {
			return Header{}, err
		}
		cells = xslices.Map(cells, Trim)
		h := Header{From: from, span: span, Separator: separator, Cells: cells, Matched: count(cells)}
		if h.Matched > best.Matched || h.Matched == best.Matched && len(cells) > len(best.Cells) {
			best = h
		}
	}
	// With one column, commas and semicolons belong to the values, as in URLs.
	if len(best.Cells) == 1 {
		best.Separator = noSeparator
	}
	best.Cells = trimEmpty(best.Cells)
	return best, nil
}
