package eval

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/file"
)

// Error is a mistake in an expression, found at load or in a run.
type Error struct {
	// Offset counts bytes into the text that was compiled.
	Offset int
	Err    error
	where  string
}

func (e *Error) Error() string {
	if e.where == "" {
		return e.Err.Error()
	}
	return e.where + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Err: fmt.Errorf(format, args...)}
}

// Errorf makes an error that names the expression and its place.
func (e *Expr) Errorf(format string, args ...any) error {
	return e.failure(fmt.Errorf(format, args...))
}

func (e *Expr) failure(err error) *Error {
	offset := len(e.source) - len(strings.TrimLeft(e.source, " \t\r\n"))
	if inVM, ok := err.(*file.Error); ok { //nolint:errorlint // One that is wrapped belongs to another expression.
		offset, err = byteOffset(e.source, inVM.From), explain(inVM)
	}
	out := &Error{Offset: e.base + offset, Err: fmt.Errorf("in `%s`: %w", strings.Join(strings.Fields(e.source), " "), err)}
	if e.names.Where != nil {
		out.where = e.names.Where(out.Offset)
	}
	return out
}

var (
	fetchFromNil = regexp.MustCompile(`^cannot fetch (.*) from <nil>$`)
	conversion   = regexp.MustCompile(`^interface conversion: interface \{\} is (.*), not (.*)$`)
	goTypes      = strings.NewReplacer("value.Decimal", "decimal", "value.Date", "date", "time.Time", "datetime", "<nil>", "nil",
		"map[string]interface {}", "object", "[]interface {}", "list", "float64", "float")
)

// explain puts expr-lang's failures, which speak of Go, into the user's terms.
func explain(err *file.Error) error {
	message := goTypes.Replace(err.Message)
	if m := fetchFromNil.FindStringSubmatch(err.Message); m != nil {
		return fmt.Errorf("cannot read %s from null; write ?. in place of . to get null", m[1])
	}
	if m := conversion.FindStringSubmatch(message); m != nil {
		return fmt.Errorf("got %s where %s is needed; convert it, or give a default with ??", m[1], m[2]) //nolint:staticcheck // ?? is an operator.
	}
	if err.Prev != nil {
		return err.Prev
	}
	return errors.New(message)
}

// byteOffset converts expr-lang's positions, which count characters.
func byteOffset(s string, runes int) int {
	for offset := range s {
		if runes <= 0 {
			return offset
		}
		runes--
	}
	return len(s)
}
