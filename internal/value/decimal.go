package value

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxDigits bounds the cost of arithmetic on a number from a site.
const MaxDigits = 1000

var (
	errNotANumber = errors.New("it is not a number")
	errDigits     = fmt.Errorf("the number has more than %d digits", MaxDigits)
)

// Decimal is an exact number that keeps its decimal places: 1299.00 stays
// 1299.00. It also holds integers beyond 64 bits. The zero Decimal is 0.
type Decimal struct{ digits string }

// ParseDecimal reads digits with an optional sign, point and exponent.
func ParseDecimal(s string) (Decimal, error) {
	body, negative := strings.CutPrefix(s, "-")
	if !negative {
		body = strings.TrimPrefix(body, "+")
	}
	shift := 0
	if e := strings.IndexAny(body, "eE"); e >= 0 {
		var err error
		if shift, err = strconv.Atoi(body[e+1:]); err != nil {
			return Decimal{}, errNotANumber
		}
		body = body[:e]
	}
	whole, places, _ := strings.Cut(body, ".")
	if len(whole)+len(places) == 0 || !allDigits(whole) || !allDigits(places) {
		return Decimal{}, errNotANumber
	}
	if shift > MaxDigits || shift < -MaxDigits {
		return Decimal{}, errDigits
	}
	whole, places = movePoint(whole, places, shift)
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
		negative = negative && strings.Trim(places, "0") != ""
	}
	if len(whole)+len(places) > MaxDigits {
		return Decimal{}, errDigits
	}
	sign, point := "", ""
	if negative {
		sign = "-"
	}
	if places != "" {
		point = "."
	}
	// The copy keeps a Decimal from holding on to the page that it came from.
	if sign == "" && point == "" {
		return Decimal{strings.Clone(whole)}, nil
	}
	return Decimal{sign + whole + point + places}, nil
}

// isPlainDecimal reports whether s is at least 1, and already spelt as a Decimal is.
func isPlainDecimal(s string) bool {
	whole, places, point := strings.Cut(s, ".")
	return whole != "" && whole[0] != '0' && len(s) <= MaxDigits && point == (places != "") && allDigits(whole) && allDigits(places)
}

func movePoint(whole, places string, shift int) (string, string) {
	switch {
	case shift > 0:
		places += strings.Repeat("0", max(shift-len(places), 0))
		return whole + places[:shift], places[shift:]
	case shift < 0:
		whole = strings.Repeat("0", max(-shift-len(whole), 0)) + whole
		return whole[:len(whole)+shift], whole[len(whole)+shift:] + places
	}
	return whole, places
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

// String gives plain digits, which are also a JSON number.
func (d Decimal) String() string {
	if d.digits == "" {
		return "0"
	}
	return d.digits
}

// Float is the nearest float64.
func (d Decimal) Float() float64 {
	f, _ := strconv.ParseFloat(d.String(), 64)
	return f
}

// Int reports whether d is a whole number that fits an int, and which.
func (d Decimal) Int() (int, bool) {
	digits, places, _ := strings.Cut(d.String(), ".")
	n, err := strconv.Atoi(digits)
	return n, err == nil && strings.Trim(places, "0") == ""
}

// ParseNumber reads an int where the text is one that fits, else a Decimal.
func ParseNumber(s string) (any, error) {
	if !strings.Contains(s, ".") {
		if n, err := strconv.Atoi(s); err == nil {
			return n, nil
		}
	}
	d, err := ParseDecimal(s)
	if err != nil {
		return nil, err
	}
	return d, nil
}
