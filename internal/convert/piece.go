package convert

import (
	"strconv"
	"strings"
)

// ending passes over what may follow a directive's text: the dot of "Sept.", or the "rd" of "3rd".
func (c *cursor) ending(directive byte) {
	switch directive {
	case 'B', 'b', 'h':
		c.mark(".")
	case 'A', 'a':
		c.phrase(".", "-feira")
	case 'd', 'e':
		if !strings.HasPrefix(c.rest, " ") || wordList(" st nd rd th ").has(firstWord(c.ahead())) {
			c.ordinal()
		}
	}
}

// piece takes the text of one directive, and gives it as timefmt reads it, or "".
func (c *cursor) piece(directive byte, names *calendar) string {
	text, least, most := c.ahead(), 1, 2
	switch directive {
	case 'B', 'b', 'h':
		if month := c.name(names.month); month != 0 {
			return strconv.Itoa(month)
		}
		return ""
	case 'A', 'a':
		return c.weekdayPiece(names)
	case 'P', 'p':
		return c.half()
	case 'Z':
		return c.take(len(text) - len(strings.TrimLeft(text[len(firstWord(text)):], "+-0123456789")))
	case 'z':
		if strings.HasPrefix(text, "Z") {
			return c.take(1)
		}
		return c.take(offsetLength(text))
	case 's':
		sign := len(text) - len(strings.TrimPrefix(text, "-"))
		return c.take(sign + digitsAt(text, sign))
	case 'Y', 'G':
		least, most = 4, 4
	case 'w', 'u':
		most = 1
	case 'j':
		most = 3
	case 'f':
		most = 6
	}
	size := min(digitsAt(text, 0), most)
	if size < least {
		return ""
	}
	return c.take(size)
}

// take gives the next size bytes after an optional space.
func (c *cursor) take(size int) string {
	text := c.ahead()
	c.rest = text[size:]
	return text[:size]
}

// offsetLength measures +08, +0800 or +08:00 at the start of a text.
func offsetLength(text string) int {
	size := min(1, len(text))
	for range 3 {
		colon := len(text[size:]) - len(strings.TrimPrefix(text[size:], ":"))
		if digitsAt(text, size+colon) < 2 || size > 3 && colon == 0 {
			break
		}
		size += colon + 2
	}
	return size
}

// weekdayPiece gives 0 for Sunday. Only a layout with a week number uses the
// day, so a name that two days share, such as Turkish "paz", passes as Sunday.
func (c *cursor) weekdayPiece(names *calendar) string {
	n := c.name(names.weekday)
	if n == 0 {
		return ""
	}
	return strconv.Itoa(max(n, 1) - 1)
}
