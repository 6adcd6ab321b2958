package eval

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"crawlrun/internal/value"
)

// number reads the argument of int or float, which may be text.
func number(v any) (any, error) {
	switch v := v.(type) {
	case string:
		n, err := value.ParseNumber(strings.TrimSpace(v))
		if err != nil {
			return nil, needs("plain digits (a field's type reads units and grouping)", v)
		}
		return n, nil
	case time.Duration:
		return int(v), nil
	}
	return v, checkNumber(v)
}

func checkNumber(v any) error {
	if kindOf(v) != kindNumber || !isFinite(v) {
		return needs("a number", v)
	}
	return nil
}

func toInt(args []any) (any, error) {
	v, err := number(args[0])
	if _, done := v.(int); done || err != nil {
		return v, err
	}
	n, err := value.ParseNumber(exact(v).Truncate(0).String())
	if _, fits := n.(int); !fits || err != nil {
		return nil, fmt.Errorf("%s does not fit 64 bits", value.Describe(v))
	}
	return n, nil
}

func parseFloat(args []any) (any, error) {
	v, err := number(args[0])
	if err != nil {
		return nil, err
	}
	return finite(toFloat(v))
}

func abs(args []any) (any, error) {
	if err := checkNumber(args[0]); err != nil || orderNumbers(args[0], 0) >= 0 {
		return args[0], err
	}
	return negate(args[0])
}

func log2(args []any) (any, error) {
	if err := checkNumber(args[0]); err != nil {
		return nil, err
	}
	return finite(math.Log2(toFloat(args[0])))
}

func rounded(v any, how func(decimal.Decimal) decimal.Decimal) (any, error) {
	if err := checkNumber(v); err != nil {
		return nil, err
	}
	return fromExact(how(exact(v)))
}

func ceil(args []any) (any, error)  { return rounded(args[0], decimal.Decimal.Ceil) }
func floor(args []any) (any, error) { return rounded(args[0], decimal.Decimal.Floor) }

// round takes halves away from zero.
func round(args []any) (any, error) {
	places := 0
	if len(args) == 2 {
		var ok bool
		if places, ok = asInt(args[1]); !ok || places > value.MaxDigits || places < -value.MaxDigits {
			return nil, needs("a small whole number of places", args[1])
		}
	}
	return rounded(args[0], func(d decimal.Decimal) decimal.Decimal { return d.Round(int32(places)) })
}

// spread lets a function take its values one by one, or in lists.
func spread(args []any) []any {
	var flat []any
	for _, arg := range args {
		if list, ok := asList(arg); ok {
			flat = append(flat, spread(list)...)
		} else {
			flat = append(flat, arg)
		}
	}
	return flat
}

// extreme gives null for an empty list.
func extreme(sign int) func([]any) (any, error) {
	return func(args []any) (any, error) {
		var best any
		for i, v := range spread(args) {
			if i == 0 {
				best = v
			} else if c, err := order(v, best); err != nil {
				return nil, err
			} else if c*sign > 0 {
				best = v
			}
		}
		return best, nil
	}
}

func sum(args []any) (total any, err error) {
	total = 0
	for _, v := range spread(args) {
		if err = checkNumber(v); err == nil {
			total, err = add(total, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}

func mean(args []any) (any, error) {
	values := spread(args)
	total, err := sum(values)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return divide(total, len(values))
}

func median(args []any) (any, error) {
	values, err := sorted(spread(args), nil, func(v any) any { return v })
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return mean(values[(len(values)-1)/2 : len(values)/2+1])
}
