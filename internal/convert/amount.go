package convert

import (
	"errors"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
)

// amount takes a number and its unit, which it gives in seconds. Last is the unit before, or 0.
func (d Durations) amount(c *cursor, last decimal.Decimal) (count, unit decimal.Decimal, err error) {
	if size := digitsAt(c.rest, 0); size > 0 && digitsAt(c.rest, size+1) > 0 && c.rest[size] == ':' {
		return d.clock(c)
	}
	twoDigits := digitsAt(c.rest, 0) == 2
	if count, err = d.count(c); err != nil {
		return count, unit, err
	}
	if c.phrase("ms", "msec", "millisecond", "milliseconds") {
		return count, decimal.New(1, -3), nil
	}
	length, found := c.unit()
	// Pages often give the unit twice, once for screen readers: "20 minutes mins".
	next := *c
	if again, ok := next.unit(); found && ok && again == length {
		*c = next
	}
	switch seconds := length.days*86400 + length.seconds; {
	case length.months > 0:
		return count, unit, errCalendarUnit
	case found:
		return count, decimal.NewFromInt(int64(seconds)), nil
	case strings.ContainsFunc(c.rest, unicode.IsNumber):
		return count, unit, errTwoDurations
	case strings.ContainsFunc(c.rest, unicode.IsLetter):
	case twoDigits && (last.IntPart() == 3600 || last.IntPart() == 60) && count.IntPart() < 60:
		// The 30 of "1h30" is in the next unit down.
		return count, decimal.NewFromInt(last.IntPart() / 60), nil
	case last.IsZero() && (d.bare > 0 || count.IsZero()):
		return count, decimal.NewFromInt(int64(max(1, d.bare))), nil
	case last.IsZero():
		return count, unit, errors.New(`it has no unit; say which with format: "%S", "%M" or "%H"`)
	}
	return count, unit, errNoDuration
}

// unit takes a word such as "min".
func (c *cursor) unit() (span, bool) {
	switch {
	case c.phrase("''", `"`, "″"):
		return span{seconds: 1}, true
	case c.mark("'′") != 0:
		return span{seconds: 60}, true
	}
	at := *c
	at.mark("-个個")
	text := at.ahead()
	size := len(firstWord(text))
	// A unit of a script without spaces may have two characters.
	if isUnspaced(firstRune(text)) && isUnspaced(firstRune(text[size:])) {
		both := size + len(firstWord(text[size:]))
		if length, ok := unitNamed(text[:both]); ok {
			c.rest = text[both:]
			return length, true
		}
	}
	length, ok := unitNamed(text[:size])
	if ok {
		c.rest = text[size:]
	}
	return length, ok
}

// count takes 90, 1.5, 1,5, 1½ or 1 1/2.
func (d Durations) count(c *cursor) (decimal.Decimal, error) {
	if part, ok := c.fraction(); ok {
		return part, nil
	}
	l := d.Locale
	// A mark before one or two digits is a decimal point in any locale.
	if size := digitsAt(c.rest, 0); size < len(c.rest) && strings.IndexByte(".,", c.rest[size]) >= 0 && digitsAt(c.rest, size+1) < 3 {
		l.point, l.groups = c.rest[size], " "
	}
	digits, _, _ := strings.Cut(c.rest, "'")
	digits, _, _ = strings.Cut(digits, " ")
	n, size, err := l.scan(digits)
	if size == 0 && err == nil {
		err = errNoDuration
	}
	if err != nil {
		return decimal.Zero, err
	}
	c.rest = c.rest[size:]
	count, err := decimal.NewFromString(n.String())
	part, _ := c.fraction()
	return count.Add(part), err
}

// fraction takes ½ or 1/2.
func (c *cursor) fraction() (decimal.Decimal, bool) {
	at := *c
	over, under := 0, 0
	if r := at.mark("½⅓⅔¼¾"); r != 0 {
		parts := map[rune][2]int{'½': {1, 2}, '⅓': {1, 3}, '⅔': {2, 3}, '¼': {1, 4}, '¾': {3, 4}}[r]
		over, under = parts[0], parts[1]
	} else if over, _ = at.number(1, 1); at.mark("/⁄") != 0 {
		under, _ = at.number(1, 1)
	}
	// "5/6 minutes" is more likely a range.
	if over == 0 || over >= under || under > 4 {
		return decimal.Zero, false
	}
	*c = at
	return decimal.NewFromInt(int64(over)).DivRound(decimal.NewFromInt(int64(under)), 20), true
}

// clock takes 1:02:03, or 1:30 where a unit, a fraction or the format tells hours from minutes.
func (d Durations) clock(c *cursor) (count, unit decimal.Decimal, err error) {
	first, _ := c.number(1, 9)
	count = decimal.NewFromInt(int64(first))
	parts := 1
	for ; strings.HasPrefix(c.rest, ":"); parts++ {
		c.mark(":")
		n, ok := c.number(2, 2)
		if !ok || n > 59 || parts == 3 {
			return count, unit, errNoDuration
		}
		count = times(count, 60).Add(decimal.NewFromInt(int64(n)))
	}
	lead := d.pair
	if size := digitsAt(c.rest, 1); size > 0 && (c.rest[0] == '.' || c.rest[0] == ',') {
		count, c.rest, lead = count.Add(decimal.RequireFromString("0."+c.rest[1:1+size])), c.rest[1+size:], 60
	}
	if length, ok := c.unit(); ok {
		lead = length.seconds
	}
	switch {
	case parts == 1:
		return count, unit, errNoDuration
	case parts == 3, lead == 60, count.IsZero():
		return count, decimal.NewFromInt(1), nil
	case lead == 3600:
		return count, decimal.NewFromInt(60), nil
	}
	return count, unit, errors.New(`it may be hours and minutes, or minutes and seconds; say which with format: "%H:%M" or "%M:%S"`)
}
