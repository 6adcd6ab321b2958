package convert

import (
	"fmt"
	"strings"
	"unicode"
)

// zone takes the zone after a time. A minus and a clock is an offset only in a
// time that is exact, since "9:30-11:00" is a range.
func (c *cursor) zone(exact bool) string {
	at := *c
	bracketed := at.mark("(") != 0
	name := at.zoneName()
	if name == "" || name == "GMT" || name == "UTC" {
		if offset := at.offset(exact || name != ""); offset != "" {
			name = offset
			// The name after an offset, as in "+0100 (CET)", adds nothing.
			if after := at; after.mark("(") != 0 && after.zoneName() != "" && after.mark(")") != 0 {
				at = after
			}
		}
	}
	if name == "" || bracketed && at.mark(")") == 0 {
		return ""
	}
	*c = at
	return name
}

// offset takes +02:00, -0500 or +2, and writes it as four digits with a sign.
func (c *cursor) offset(exact bool) string {
	at := *c
	sign := at.mark("+-")
	digits := digitsAt(at.rest, 0)
	if sign == 0 || digits == 0 || digits == 3 || digits > 4 || sign == '-' && !exact && digits != 4 {
		return ""
	}
	n, _ := at.number(1, 4)
	if digits < 4 {
		n *= 100
		if strings.HasPrefix(at.rest, ":") && digitsAt(at.rest, 1) == 2 {
			n, at.rest = n+atoi(at.rest[1:3]), at.rest[3:]
		}
	}
	if after := at; strings.HasPrefix(at.rest, ":") || after.half() != "" {
		return ""
	}
	*c = at
	return fmt.Sprintf("%c%04d", sign, n)
}

// zoneName takes what has the form of a zone, known or not, so that none is passed over.
func (c *cursor) zoneName() string {
	const (
		others   wordList = " Z UTC UK MSK МСК MEZ MESZ WIB WITA "
		notZones wordList = " AT COURT EAST FIRST NEXT LAST POST START EVENT NOT BUT OUT ST SAT SEPT OCT "
	)
	text := c.ahead()
	word := firstWord(text)
	if others.has(word) || len(word) >= 2 && len(word) <= 5 && strings.HasSuffix(word, "T") && word == strings.ToUpper(word) && !notZones.has(word) {
		c.rest = text[len(word):]
		return word
	}
	if c.word(" utc gmt est edt cst cdt mst mdt pst pdt cet cest ") {
		return strings.ToUpper(word)
	}
	if !unicode.IsUpper(firstRune(word)) || word == "Local" {
		return ""
	}
	// "Eastern Standard Time" is a zone, and so is "Eastern" alone, but not "Central Library".
	at := cursor{text[len(word):]}
	if _, known := zoneRegions[word]; known && firstWord(at.ahead()) == "" {
		*c = at
		return word
	}
	for range 3 {
		if at.word(" time ") {
			*c = at
			return text[:len(text)-len(at.rest)]
		}
		next := firstWord(at.ahead())
		if !unicode.IsUpper(firstRune(next)) {
			break
		}
		at.rest = at.ahead()[len(next):]
	}
	return ""
}
