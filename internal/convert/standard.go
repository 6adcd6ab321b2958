package convert

import (
	"regexp"
	"strings"
	"time"
)

var (
	iso8601 = regexp.MustCompile(`^(\d{4})(?:-(\d\d)-(\d\d)|(\d\d)(\d\d))(?:[Tt ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?([Zz]|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	rfc822  = regexp.MustCompile(`^(?:[A-Za-z]{3,9},? ?)?(\d\d?)[ -]([A-Za-z]{3,9})[ -](\d{4}|\d\d)(?: (\d\d?):(\d\d)(?::(\d\d))?(?: ?(?:GMT|UTC)?([+-]\d\d:?\d\d)| ([A-Z]{1,5}))?(?: \(.*\))?)?$`)
)

func readISO(text string, r *reading) (time.Time, error) {
	m := iso8601.FindStringSubmatch(text)
	// Without a time, "-05" after a date is more likely some other numbering than a zone.
	if m == nil || m[6] == "" && m[10] != "" && m[10] != "Z" && !strings.Contains(m[10], ":") {
		return time.Time{}, errNoMatch
	}
	nanos := atoi((m[9] + "000000000")[:9])
	day := writtenDay{year: atoi(m[1]), month: atoi(m[2] + m[4]), day: atoi(m[3] + m[5])}
	return wallTime(day, clock{atoi(m[6]), atoi(m[7]), atoi(m[8]), nanos, m[10]}, r.zone)
}

func readRFC822(text string, r *reading) (time.Time, error) {
	m := rfc822.FindStringSubmatch(text)
	// Without a time, either end of "03 Jan 04" may be the year.
	if m == nil || len(m[3]) == 2 && m[4] == "" {
		return time.Time{}, errNoMatch
	}
	year := atoi(m[3])
	if len(m[3]) == 2 {
		year = 1950 + (year+50)%100
	}
	day := writtenDay{year: year, month: r.names.month(m[2]), day: atoi(m[1])}
	if day.month == 0 || m[8] == "AM" || m[8] == "PM" {
		return time.Time{}, errNoMatch
	}
	return wallTime(day, clock{atoi(m[4]), atoi(m[5]), atoi(m[6]), 0, m[7] + m[8]}, r.zone)
}
