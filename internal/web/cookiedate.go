package web

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// dateParts match the clock, day, month and year of a cookie's date, in the order that they are tried.
var dateParts = [...]*regexp.Regexp{
	regexp.MustCompile(`^(\d\d?):(\d\d?):(\d\d?)(?:\D|$)`),
	regexp.MustCompile(`^(\d\d?)(?:\D|$)`),
	regexp.MustCompile(`^(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`),
	regexp.MustCompile(`^(\d{2,4})(?:\D|$)`),
}

// parseCookieDate follows RFC 6265, section 5.1.1: the parts come in any order, and the zone is always UTC.
func parseCookieDate(text string) (time.Time, bool) {
	var found [len(dateParts)][]string
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= ' ' && r <= '~' && r != ':' && !isAlnum(byte(r)) }) {
		for i, part := range dateParts {
			if found[i] != nil {
				continue
			}
			if found[i] = part.FindStringSubmatch(token); found[i] != nil {
				break
			}
		}
	}
	clock, day, month, digits := found[0], found[1], found[2], found[3]
	if clock == nil || day == nil || month == nil || digits == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(digits[1]) // the pattern took only digits
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	at, err := time.Parse("2006 Jan 2 15 4 5", strings.Join([]string{strconv.Itoa(year), month[1], day[1], clock[1], clock[2], clock[3]}, " "))
	return at, err == nil && year > 1600
}
