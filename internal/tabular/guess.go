package tabular

import (
	"errors"
	"io"
	"slices"

	"crawlrun/internal/xslices"
)

// guessHeader is FindHeader for a table whose columns are not known. The separator is the one that gives the most rows of
// one width, and the header is the first row that is as wide as most. It has no cells if the text has no rows.
func guessHeader(l *Lines) (Header, error) {
	if _, err := l.PeekNonBlank(); errors.Is(err, io.EOF) {
		return Header{}, nil
	} else if err != nil {
		return Header{}, err
	}
	separators := usualSeparators
	if line, _ := l.peek(0); line != "" {
		if stated, ok := statedSeparator(line); ok {
			separators = []string{stated}
			l.skip(1)
		}
	}
	var best []Header
	bestCount, bestWidth := 0, 0
	for _, separator := range separators {
		rows, err := sample(l, separator)
		if err != nil {
			return Header{}, err
		}
		width, count := usualWidth(xslices.Map(rows, func(h Header) int { return len(h.Cells) }))
		start := slices.IndexFunc(rows, func(h Header) bool { return len(h.Cells) >= width })
		split := len(slices.DeleteFunc(slices.Clone(rows), func(h Header) bool { return len(h.Cells) < 2 }))
		// A separator that few rows have is a character in the values of a single column, and so is one that only the last has.
		if width < 2 || start > 0 && (2*split <= len(rows)-start || split == 1) {
			continue
		}
		if count > bestCount || count == bestCount && width > bestWidth {
			best, bestCount, bestWidth = rows, count, width
		}
	}
	if best == nil {
		return readHeader(l, 0, []string{noSeparator}, func([]string) int { return 0 })
	}
	for i := range best {
		best[i].Cells = trimEmpty(xslices.Map(best[i].Cells, Trim))
	}
	width, _ := usualWidth(xslices.Map(best, func(h Header) int { return len(h.Cells) }))
	return best[max(0, slices.IndexFunc(best, func(h Header) bool { return len(h.Cells) >= width }))], nil
}

// sample splits the first rows that are not empty, up to one that cannot be split.
func sample(l *Lines, separator string) (rows []Header, _ error) {
	for from := 0; len(rows) < HeaderWithin && from < 20*HeaderWithin; {
		cells, span, err := l.peekCells(from, separator)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, errOpenQuote):
			return rows, nil
		case errors.Is(err, errAfterQuote):
		case err != nil:
			return nil, err
		case len(trimEmpty(cells)) > 0:
			rows = append(rows, Header{Cells: cells, Separator: separator, From: from, span: span})
		}
		from += span
	}
	return rows, nil
}

// usualWidth is the most common width above one, and how many rows have it. Of two as common, it is the first to occur.
func usualWidth(widths []int) (width, count int) {
	counts := map[int]int{}
	for _, w := range widths {
		counts[w]++
	}
	for _, w := range widths {
		if w > 1 && counts[w] > count {
			width, count = w, counts[w]
		}
	}
	return width, count
}
