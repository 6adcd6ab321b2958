// Package convert turns the text of pages into numbers, dates and truth values.
//
// Nothing is guessed: text that could be read in two ways is an error. An error
// says why and what to do, and leaves it to the caller to quote the text.
package convert

import (
	"errors"
	"strings"

	"crawlrun/internal/value"
)

// Bool reads a truth value.
func Bool(val any) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value.Text(val))) {
	case "true", "yes", "y", "on", "1", "是":
		return true, nil
	case "false", "no", "n", "off", "0", "否":
		return false, nil
	}
	return false, errors.New(`it is not true, false, yes, no, on, off, 1 or 0; compare it in expr, as in value == "In stock"`)
}

// plain writes full-width forms as ASCII, and all white space as single spaces.
func plain(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case r == '−':
			return '-'
		case r == '’':
			return '\''
		case r == '\u200b', r == '\u200e', r == '\u200f', r == '\ufeff':
			return -1
		}
		return r
	}, text)), " ")
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// digitsAt counts the digits that text has from offset i.
func digitsAt(text string, i int) int {
	n := 0
	for i+n < len(text) && isDigit(text[i+n]) {
		n++
	}
	return n
}
