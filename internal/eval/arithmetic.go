package eval

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/expr-lang/expr/vm/runtime"
	"github.com/shopspring/decimal"

	"crawlrun/internal/value"
)

const (
	// quotientDigits is how far a division that does not end is carried.
	quotientDigits = 16
	// maxText bounds a text that an expression builds.
	maxText = 256 << 20
)

var (
	errByZero   = errors.New("division by zero")
	errLongText = fmt.Errorf("the text would be longer than %d MB", maxText>>20)
)

// operators replace expr-lang's own, which know no decimals and let ints wrap round.
var operators = map[string]func(a, b any) (any, error){
	"==": func(a, b any) (any, error) { return equal(a, b) },
	"!=": func(a, b any) (any, error) { same, err := equal(a, b); return !same, err },
	"<":  comparison(func(c int) bool { return c < 0 }),
	"<=": comparison(func(c int) bool { return c <= 0 }),
	">":  comparison(func(c int) bool { return c > 0 }),
	">=": comparison(func(c int) bool { return c >= 0 }),
	"+":  add,
	"-":  subtract,
	"*":  multiply,
	"/":  divide,
	"%":  remainder,
	"**": power,
	"^":  power,
}

func numbers(a, b any) bool { return kindOf(a) == kindNumber && kindOf(b) == kindNumber }

// inexact reports whether a float takes part, which makes the result one.
func inexact(a, b any) bool {
	_, x := a.(float64)
	_, y := b.(float64)
	return x || y
}

// smallInts reports two ints whose sum, difference and product cannot overflow.
func smallInts(a, b any) (x, y int, ok bool) {
	x, okX := a.(int)
	y, okY := b.(int)
	const limit = 1 << 31
	return x, y, okX && okY && -limit < x && x < limit && -limit < y && y < limit
}

func exact(v any) decimal.Decimal {
	switch v := v.(type) {
	case int:
		return decimal.NewFromInt(int64(v))
	case float64:
		return decimal.NewFromFloat(v)
	}
	return decimal.RequireFromString(v.(value.Decimal).String())
}

// fromExact gives an int for a number with no places that fits, else a Decimal.
func fromExact(d decimal.Decimal) (any, error) {
	return value.ParseNumber(d.StringFixed(max(-d.Exponent(), 0)))
}

func toFloat(v any) float64 {
	switch v := v.(type) {
	case int:
		return float64(v)
	case value.Decimal:
		return v.Float()
	}
	return v.(float64)
}

func finite(f float64) (any, error) {
	if !isFinite(f) {
		return nil, errors.New("the result is too large, or is not a number")
	}
	return f, nil
}

// asInt reads a whole number of any type.
func asInt(v any) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case value.Decimal:
		return v.Int()
	case float64:
		return int(v), v == math.Trunc(v) && math.Abs(v) < 1<<63
	}
	return 0, false
}

func add(a, b any) (any, error) {
	if x, y, ok := smallInts(a, b); ok {
		return x + y, nil
	}
	switch {
	case kindOf(a) == kindText && kindOf(b) == kindText:
		if len(a.(string))+len(b.(string)) > maxText {
			return nil, errLongText
		}
		return a.(string) + b.(string), nil
	case !numbers(a, b):
		return onTimes("+", a, b)
	case inexact(a, b):
		return finite(toFloat(a) + toFloat(b))
	}
	return fromExact(exact(a).Add(exact(b)))
}

func subtract(a, b any) (any, error) {
	switch x, y, small := smallInts(a, b); {
	case small:
		return x - y, nil
	case !numbers(a, b):
		return onTimes("-", a, b)
	case inexact(a, b):
		return finite(toFloat(a) - toFloat(b))
	}
	return fromExact(exact(a).Sub(exact(b)))
}

func multiply(a, b any) (any, error) {
	switch x, y, small := smallInts(a, b); {
	case small:
		return x * y, nil
	case !numbers(a, b):
		return onTimes("*", a, b)
	case inexact(a, b):
		return finite(toFloat(a) * toFloat(b))
	}
	return fromExact(exact(a).Mul(exact(b)))
}

// divide keeps the dividend's places, and as many more as the quotient needs.
func divide(a, b any) (any, error) {
	switch {
	case !numbers(a, b):
		return nil, misfit("/", a, b)
	case orderNumbers(b, 0) == 0:
		return nil, errByZero
	case inexact(a, b):
		return finite(toFloat(a) / toFloat(b))
	}
	x, y := exact(a), exact(b)
	places := -x.Exponent()
	leadingZeros := max(y.NumDigits()+int(y.Exponent())-x.NumDigits()-int(x.Exponent()), 0)
	q := x.DivRound(y, max(places, quotientDigits+int32(leadingZeros)))
	if q.Equal(q.Round(places)) {
		return value.ParseNumber(q.StringFixed(places))
	}
	return value.ParseNumber(q.String())
}

func remainder(a, b any) (any, error) {
	switch x, y, small := smallInts(a, b); {
	case !numbers(a, b):
		return nil, misfit("%", a, b)
	case orderNumbers(b, 0) == 0:
		return nil, errByZero
	case small:
		return x % y, nil
	case inexact(a, b):
		return finite(math.Mod(toFloat(a), toFloat(b)))
	}
	return fromExact(exact(a).Mod(exact(b)))
}

func power(a, b any) (any, error) {
	if !numbers(a, b) {
		return nil, misfit("**", a, b)
	}
	n, whole := b.(int)
	if !whole || inexact(a, b) || n > value.MaxDigits || n < -value.MaxDigits {
		return finite(math.Pow(toFloat(a), toFloat(b)))
	}
	var result any = 1
	for range max(n, -n) {
		var err error
		if result, err = multiply(result, a); err != nil {
			return nil, err
		}
	}
	if n < 0 {
		return divide(1, result)
	}
	return result, nil
}

func negate(v any) (any, error) {
	if d, ok := v.(time.Duration); ok {
		return -d, nil
	}
	return subtract(0, v)
}

// onTimes does arithmetic on dates, times and durations. A date that moves by
// whole days stays a date.
func onTimes(op string, a, b any) (any, error) {
	x, xSpan := a.(time.Duration)
	y, ySpan := b.(time.Duration)
	switch {
	case op == "*" && xSpan && kindOf(b) == kindNumber:
		return time.Duration(float64(x) * toFloat(b)), nil
	case op == "*" && ySpan && kindOf(a) == kindNumber, op == "+" && xSpan && kindOf(b) == kindTime:
		return onTimes(op, b, a)
	case op == "-" && kindOf(a) == kindTime && kindOf(b) == kindTime:
		return asTime(a, b).Sub(asTime(b, a)), nil
	case op == "-" && ySpan && (xSpan || kindOf(a) == kindTime):
		return onTimes("+", a, -y)
	case op == "+" && ySpan && (xSpan || kindOf(a) == kindTime):
		if d, ok := a.(value.Date); ok && y%(24*time.Hour) == 0 {
			return value.DateOf(d.Time().Add(y)), nil
		} else if ok {
			a = d.Time()
		}
		return runtime.Add(a, y), nil
	}
	return nil, misfit(op, a, b)
}

func misfit(op string, a, b any) error {
	fix := fixMismatch
	switch {
	case a == nil || b == nil:
		fix = "give a default with ??"
	case kindOf(a) == kindTime || kindOf(b) == kindTime:
		fix = `move a time by duration("24h"), or write it with string()`
	}
	return fmt.Errorf("cannot use %s on %s and %s; %s", op, value.Describe(a), value.Describe(b), fix)
}
