package convert

import (
	"errors"
	"strings"
)

// writtenDay is a date as a text gives it. It may not exist.
type writtenDay struct {
	year, month, day int
	// doubt says why it cannot be used, if it can be read in two ways.
	doubt error
	// inDigits says that it begins with its day and month as numbers.
	inDigits bool
}

func (d writtenDay) same(other writtenDay) bool {
	d.inDigits = other.inDigits
	return d == other
}

var (
	errDayOrder  = errors.New(`its day and month may be either way round; set locale, such as en-US or en-GB, or give its layout, as in format: "%d/%m/%Y"`)
	errShortYear = errors.New(`its year has two digits; give its layout, as in format: "%d/%m/%y"`)
	errNotLocale = errors.New("there is no such day in the locale's order of day and month; set the page's locale, or give its layout in format")
)

const (
	dashes = "-–—‐‑"
	// linkWords stand between the parts of a date: "3 de março de 2026", "the 3rd day of June", "2026 m. kovo 3 d."
	linkWords wordList = " of day the de del d m gada năm "
)

// day takes a date that has a day, a month and a year.
func (c *cursor) day(r *reading) (writtenDay, bool) {
	if c.rest == "" {
		return writtenDay{}, false
	}
	at := *c
	var d writtenDay
	ok := false
	if digits := digitsAt(c.rest, 0); digits == 4 {
		d, ok = at.yearFirst(r.names)
	} else if digits == 0 {
		d, ok = at.monthFirst(r.names)
	} else if d, ok = at.inDigits(r.order); !ok {
		at = *c
		d, ok = at.dayFirst(r.names)
	}
	if ok {
		*c = at
	}
	return d, ok
}

// isLikelyYear tells a year from other four digits, and from one of the Thai or Persian calendar.
func isLikelyYear(year int) bool { return year >= 1500 && year <= 2400 || year == 9999 }

// links passes over what may stand between the parts of a date that names its month.
func (c *cursor) links() {
	for range 3 {
		if c.mark(".,/'॰"+dashes) == 0 && !c.word(linkWords) {
			return
		}
	}
}

// monthDay takes the day of a month, but not the hour of a time.
func (c *cursor) monthDay() (int, bool) {
	day, ok := c.number(1, 2)
	if ok {
		c.ordinal()
	}
	return day, ok && !strings.HasPrefix(c.rest, ":")
}

// yearFirst reads 2026/6/3, 2026年6月3日, 2026. március 3. and 2026. gada 3. marts.
func (c *cursor) yearFirst(names *calendar) (d writtenDay, ok bool) {
	if d.year, _ = c.number(4, 4); !isLikelyYear(d.year) {
		return d, false
	}
	at := *c
	if separator := at.mark("/.年년" + dashes); separator != 0 {
		d.month, ok = at.number(1, 2)
		isCJK := isUnspaced(separator)
		if ok && (isCJK && at.mark("月월") != 0 || !isCJK && at.mark(string(separator)) != 0) {
			d.day, ok = at.number(1, 2)
			ok = ok && (isCJK || !at.goesOn(separator))
			at.mark("日일号號")
			*c = at
			return d, ok
		}
	}
	at = *c
	c.links()
	if d.month = c.name(names.month); d.month != 0 {
		c.links()
		d.day, ok = c.monthDay()
		// In "© 2025 June 3, 2026" the year is the one that follows.
		at = *c
		_, followed := at.year()
		return d, ok && !followed
	}
	if *c = at; c.mark(".") == 0 || !c.word(" gada ") {
		return d, false
	}
	d.day, ok = c.monthDay()
	c.links()
	d.month = c.name(names.month)
	return d, ok && d.month != 0
}

// goesOn reports whether digits in groups have a further group, as a version or a serial number has.
func (c cursor) goesOn(separator rune) bool {
	rest, ok := strings.CutPrefix(c.rest, string(separator))
	digits := digitsAt(rest, 0)
	return ok && digits > 0 && !strings.HasPrefix(rest[digits:], ":")
}

// inDigits reads 3/6/2026.
func (c *cursor) inDigits(order dayOrder) (d writtenDay, ok bool) {
	first, _ := c.number(1, 2)
	separator := c.mark("/." + dashes)
	second, ok := c.number(1, 2)
	if separator == 0 || !ok || c.mark(string(separator)) == 0 {
		return d, false
	}
	if _, short := c.number(2, 2); short {
		return writtenDay{doubt: errShortYear, inDigits: true}, first > 0 && second > 0 && min(first, second) <= 12 && max(first, second) <= 31 && !c.goesOn(separator)
	}
	if d.year, _ = c.number(4, 4); !isLikelyYear(d.year) || c.goesOn(separator) {
		return d, false
	}
	d.day, d.month, d.inDigits = first, second, true
	switch {
	case order == monthFirst, order == eitherFirst && second > 12:
		d.day, d.month = second, first
	case order == eitherFirst && first <= 12 && first != second:
		d.doubt = errDayOrder
	}
	if d.month > 12 && d.day <= 12 {
		d.doubt = errNotLocale
	}
	return d, true
}

// year takes the four digits that end a date with a named month.
func (c *cursor) year() (int, bool) {
	c.links()
	year, ok := c.number(4, 4)
	return year, ok && (isLikelyYear(year) || year >= 1000 && year < 1500)
}

// dayFirst reads 3 June 2026, 03-Jun-2026, 3 de junio de 2026 and 3 tháng 6 năm 2026.
func (c *cursor) dayFirst(names *calendar) (d writtenDay, ok bool) {
	if d.day, ok = c.monthDay(); !ok {
		return d, false
	}
	if c.links(); c.word(" tháng thg ") {
		d.month, _ = c.number(1, 2)
	} else {
		d.month = c.name(names.month)
	}
	d.year, ok = c.year()
	return d, ok && d.month != 0
}

// monthFirst reads June 3rd, 2026.
func (c *cursor) monthFirst(names *calendar) (d writtenDay, ok bool) {
	if d.month = c.name(names.month); d.month == 0 {
		return d, false
	}
	c.links()
	if d.day, ok = c.monthDay(); ok {
		d.year, ok = c.year()
	}
	return d, ok
}

// dayWithoutYear takes a month and a day, in either order, which may be one end of a range.
func (c *cursor) dayWithoutYear(names *calendar) (d writtenDay, ok bool) {
	at := *c
	if digitsAt(at.rest, 0) > 0 {
		if d.day, ok = at.number(1, 2); ok && at.mark("月월") != 0 {
			d.month = d.day
			d.day, ok = at.number(1, 2)
		} else if ok {
			at.ordinal()
			at.mark(".")
			at.word(" of de ")
			// In "5 may attend", the word is no month.
			if firstWord(at.ahead()) != "may" {
				d.month = at.name(names.month)
			}
		}
	} else if d.month = at.name(names.month); d.month != 0 {
		at.mark(".")
		d.day, ok = at.monthDay()
	}
	if ok = ok && d.month != 0; ok {
		*c = at
	}
	return d, ok
}
