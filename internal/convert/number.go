package convert

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"crawlrun/internal/value"
)

// Limits that keep a number's digits few.
const (
	maxNumberText = 1000
	maxExponent   = 400
)

var errTwoNumbers = errors.New("it holds more than one number; pick one with regex")

// Int reads a whole number.
func (l Locale) Int(value any) (int, error) {
	digits, err := l.digits(value)
	if err != nil {
		return 0, err
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	if strings.Trim(fraction, "0") != "" {
		return 0, errors.New("it is not a whole number; use type: decimal")
	}
	n, err := strconv.Atoi(whole)
	if err != nil {
		return 0, errors.New("it does not fit in 64 bits; use type: decimal or string")
	}
	return n, nil
}

// Float reads a number, to the nearest float64.
func (l Locale) Float(value any) (float64, error) {
	digits, err := l.digits(value)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return 0, errors.New("it is too large for a float; use type: decimal")
	}
	return f, nil
}

// Decimal reads a number and keeps all its digits.
func (l Locale) Decimal(val any) (value.Decimal, error) {
	digits, err := l.digits(val)
	if err != nil {
		return value.Decimal{}, err
	}
	return value.ParseDecimal(digits)
}

// digits gives a value as an optional minus, digits, and an optional fraction.
func (l Locale) digits(val any) (string, error) {
	switch v := val.(type) {
	case string:
		return l.parse(v)
	case int, float64, value.Decimal:
		// A value that is already a number was written in no locale.
		return English.parse(value.Text(v))
	}
	return "", errors.New("it is neither text nor a number")
}

func (l Locale) parse(text string) (string, error) {
	if len(text) > maxNumberText {
		return "", fmt.Errorf("it is over %d bytes long; pick the number with regex", maxNumberText)
	}
	if text != "" && text[0] != '0' && digitsAt(text, 0) == len(text) {
		return text, nil
	}
	text = plain(text)
	start := strings.IndexAny(text, "0123456789")
	// The digit in a spreadsheet's error is no value.
	if start < 0 || strings.Contains(text, "#DIV/0!") {
		return "", errors.New("it holds no number")
	}
	// The point of ".5" belongs to the number, but that of "Rs.500" to the word.
	if start > 0 && (text[start-1] == '.' || text[start-1] == ',') && !endsInWord(text[:start-1]) {
		start--
	}
	n, length, err := l.scan(text[start:])
	if err != nil {
		return "", err
	}
	prefix, suffix := text[:start], text[start+length:]
	if strings.ContainsFunc(prefix, isNumeral) || strings.ContainsFunc(suffix, isNumeral) || unicode.IsNumber(firstRune(suffix)) {
		return "", errTwoNumbers
	}
	sign := ""
	if prefix != "" || suffix != "" {
		f := figure{n, prefix, suffix}
		if sign, err = l.sign(f); err != nil {
			return "", err
		}
		power, err := l.power(f)
		if err != nil {
			return "", err
		}
		if err := l.checkPoint(f); err != nil {
			return "", err
		}
		n.exponent += power
	}
	if digits := n.String(); strings.Trim(digits, "0.") != "" {
		return sign + digits, nil
	}
	return n.String(), nil
}

// isNumeral leaves out the powers of units such as m².
func isNumeral(r rune) bool { return unicode.IsNumber(r) && r != '²' && r != '³' }

func endsInWord(text string) bool {
	r := lastRune(text)
	return unicode.IsLetter(r) || r == '.'
}

// numeral is whole.fraction times ten to the exponent.
type numeral struct {
	whole, fraction string
	exponent        int
}

// figure is a number with the text on each side of it.
type figure struct {
	numeral
	prefix, suffix string
}

// scan reads the number that text begins with, and tells its length.
func (l Locale) scan(text string) (n numeral, length int, err error) {
	i := digitsAt(text, 0)
	groups := []string{text[:i]}
	for first := i; i < len(text) && text[i] == text[first] && strings.IndexByte(l.groups, text[i]) >= 0 && digitsAt(text, i+1) > 0; {
		end := i + 1 + digitsAt(text, i+1)
		groups, i = append(groups, text[i+1:end]), end
	}
	if size := digitsAt(text, i+1); size > 0 && text[i] == l.point {
		n.fraction, i = text[i+1:i+1+size], i+1+size
	}
	if !wellGrouped(groups) || digitsAt(text, i+1) > 0 && strings.IndexByte(".,'", text[i]) >= 0 {
		return n, 0, fmt.Errorf("locale %s writes numbers as 1%c299%c50; set the page's locale, or pick one number with regex", l.name, l.groups[0], l.point)
	}
	n.whole = strings.Join(groups, "")
	if i+1 < len(text) && text[i]|0x20 == 'e' {
		digits := i + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if end := digits + digitsAt(text, digits); end > digits {
			if n.exponent, err = strconv.Atoi(text[i+1 : end]); err != nil || n.exponent > maxExponent || n.exponent < -maxExponent {
				return n, 0, fmt.Errorf("its exponent is beyond %d", maxExponent)
			}
			i = end
		}
	}
	return n, i, nil
}

// wellGrouped accepts 1,234,567 and India's 12,34,567.
func wellGrouped(groups []string) bool {
	if len(groups) == 1 {
		return true
	}
	first, size := groups[0], len(groups[1])
	if first == "" || first[0] == '0' || len(first) > size || size < 2 || size > 3 || len(groups[len(groups)-1]) != 3 {
		return false
	}
	for _, g := range groups[1 : len(groups)-1] {
		if len(g) != size {
			return false
		}
	}
	return true
}

func (n numeral) String() string {
	digits, point := n.whole+n.fraction, len(n.whole)+n.exponent
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	whole := strings.TrimLeft(digits[:point], "0")
	if whole == "" {
		whole = "0"
	}
	if point == len(digits) {
		return whole
	}
	return whole + "." + digits[point:]
}
