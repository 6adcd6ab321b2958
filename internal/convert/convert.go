// Package convert turns the text of pages into numbers, dates, durations and truth values.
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
