package eval

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/value"
)

// sequence is values that follow a rule, so that none is stored.
type sequence struct {
	count int
	at    func(index int) any
}

// rangeOf gives from..to: whole numbers, or the days between two dates. With a
// width, the numbers are text with zeros in front.
func rangeOf(a, b any, width int) (sequence, error) {
	if first, err := asDay(a); err == nil {
		last, err := asDay(b)
		if err != nil {
			return sequence{}, fmt.Errorf("the range begins with a date, so for its end %w", err)
		}
		return datesBetween(first, last, calendarStep{days: 1}), nil
	}
	from, count, err := numberRange(a, b)
	if width > 0 {
		return sequence{count, func(i int) any { return fmt.Sprintf("%0*d", width, from+i) }}, err
	}
	return sequence{count, func(i int) any { return from + i }}, err
}

// numberRange gives the first number of a..b, and how many there are.
func numberRange(a, b any) (from, count int, err error) {
	from, okFrom := asInt(a)
	to, okTo := asInt(b)
	switch {
	case !okFrom || !okTo:
		return 0, 0, fmt.Errorf("a range needs whole numbers or dates, not %s and %s; use int() or ceil(), or write a date as 2026-03-04", value.Describe(a), value.Describe(b))
	case to < from:
		return from, 0, nil
	case to-from+1 <= 0:
		return 0, 0, errors.New("the range is too long to count")
	}
	return from, to - from + 1, nil
}

// rangeNode compiles a range that becomes a list.
func (c *compilation) rangeNode(n *ast.BinaryNode) ast.Node {
	width := c.rangeWidth(n)
	return c.listOf(n, c.call(n, func(args []any) (any, error) { return rangeOf(args[0], args[1], width) }, c.rewrite(n.Left), c.rewrite(n.Right)))
}

// rangeWidth is the length of an end that is written with a zero in front, or 0.
// It refuses ends such as 2026-01, which would be subtractions.
func (c *compilation) rangeWidth(n *ast.BinaryNode) (width int) {
	for _, end := range [...]ast.Node{n.Left, n.Right} {
		text := c.written(end)
		if _, ok := end.(*ast.IntegerNode); ok && len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == "" {
			width = max(width, len(text))
		}
		if bareMonth.MatchString(text) {
			c.errorf(end, `this is a subtraction; for months, write dates(from, to, "1mo"), with dates such as %s-01`, text)
			break
		}
	}
	return width
}

// written is the source of whole numbers with minus signs between them, and "" for any other node.
func (c *compilation) written(node ast.Node) string {
	first, last := node, node
	for n, ok := first.(*ast.BinaryNode); ok; n, ok = first.(*ast.BinaryNode) {
		if _, isNumber := n.Right.(*ast.IntegerNode); !isNumber || n.Operator != "-" {
			return ""
		}
		if first == node {
			last = n.Right
		}
		first = n.Left
	}
	if _, ok := first.(*ast.IntegerNode); !ok {
		return ""
	}
	return c.source[byteOffset(c.source, first.Location().From):byteOffset(c.source, last.Location().To)]
}

var (
	bareDate  = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?$`)
	bareMonth = regexp.MustCompile(`^(19|20)\d\d-\d\d$`)
)

// dateLiteral compiles 2026-03-04, which the parser has read as two subtractions.
func (c *compilation) dateLiteral(n *ast.BinaryNode) (ast.Node, bool) {
	text := c.written(n)
	if !bareDate.MatchString(text) {
		return nil, false
	}
	day, err := asDay(text)
	if err != nil {
		return c.errorf(n, "there is no such day as %s", text), true
	}
	return c.call(n, func([]any) (any, error) { return day, nil }), true
}

// asDay reads a date, the day of a time, or a date in ISO 8601.
func asDay(v any) (value.Date, error) {
	switch v := v.(type) {
	case value.Date:
		return v, nil
	case time.Time:
		return value.DateOf(v), nil
	case string:
		if t, err := time.Parse("2006-1-2", v); err == nil {
			return value.DateOf(t), nil
		}
	}
	return value.Date{}, needs("a date such as 2026-03-04", v)
}

// calendarStep is some days, or else some months.
type calendarStep struct{ days, months int }

func parseStep(v any) (calendarStep, error) {
	if d, ok := v.(time.Duration); ok && d > 0 && d%(24*time.Hour) == 0 {
		return calendarStep{days: int(d / (24 * time.Hour))}, nil
	}
	text, _ := v.(string)
	unit := strings.TrimLeft(text, "0123456789")
	if n, err := strconv.Atoi(text[:len(text)-len(unit)]); err == nil && n > 0 && n < 1e6 {
		switch strings.TrimSpace(unit) {
		case "d", "day", "days":
			return calendarStep{days: n}, nil
		case "w", "week", "weeks":
			return calendarStep{days: 7 * n}, nil
		case "mo", "month", "months":
			return calendarStep{months: n}, nil
		case "y", "year", "years":
			return calendarStep{months: 12 * n}, nil
		}
	}
	return calendarStep{}, needs(`a step of days, weeks, months or years, such as "1d", "2w", "1mo" or "1y"`, v)
}

// datesBetween counts each step from the first date, so that a short month
// does not move the day of those after it: 31 January, 28 February, 31 March.
func datesBetween(first, last value.Date, step calendarStep) sequence {
	from, to := first.Time(), last.Time()
	at := func(i int) time.Time {
		t := from.AddDate(0, i*step.months, i*step.days)
		if step.months > 0 && t.Day() != from.Day() {
			return t.AddDate(0, 0, -t.Day())
		}
		return t
	}
	steps := 0
	switch {
	case to.Before(from):
		return sequence{}
	case step.days > 0:
		steps = int((to.Unix()-from.Unix())/(24*60*60)) / step.days
	default:
		if steps = (12*(to.Year()-from.Year()) + int(to.Month()-from.Month())) / step.months; at(steps).After(to) {
			steps--
		}
	}
	return sequence{steps + 1, func(i int) any { return value.DateOf(at(i)) }}
}

// bindDates checks the arguments of dates() that are known at load. The call gives a sequence.
func bindDates(c *compilation, args []ast.Node) func([]any) (any, error) {
	for _, end := range args[:2] {
		c.checkConstant(end, func(v any) error { _, err := asDay(v); return err })
	}
	if len(args) > 2 {
		c.checkConstant(args[2], func(v any) error { _, err := parseStep(v); return err })
	}
	return func(args []any) (any, error) {
		first, err := asDay(args[0])
		if err != nil {
			return nil, err
		}
		last, err := asDay(args[1])
		step := calendarStep{days: 1}
		if err == nil && len(args) > 2 {
			step, err = parseStep(args[2])
		}
		if err != nil {
			return nil, err
		}
		return datesBetween(first, last, step), nil
	}
}
