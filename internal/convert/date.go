package convert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on a machine that has none installed

	"crawlrun/internal/value"
)

// Dates says how a field's dates are written. ISO 8601 and RFC 822 are read
// whatever the Formats.
type Dates struct {
	Formats []Format
	// Zone is that of text that names none. Nil is UTC, and leaves the day of
	// text that names a zone as it was written.
	Zone *time.Location
}

// NewZone finds an IANA time zone.
func NewZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; use an IANA name such as UTC, Europe/Berlin or Asia/Shanghai", name)
	}
	return zone, nil
}

// Date reads a day.
func (d Dates) Date(val any, now time.Time) (value.Date, error) {
	t, err := d.Time(val, now)
	if d.Zone != nil {
		t = t.In(d.Zone)
	}
	return value.DateOf(t), err
}

// Time reads an instant. Relative text counts from now.
func (d Dates) Time(val any, now time.Time) (time.Time, error) {
	zone := d.Zone
	if zone == nil {
		zone = time.UTC
	}
	switch v := val.(type) {
	case time.Time:
		return v, nil
	case value.Date:
		year, month, day := v.Time().Date()
		return time.Date(year, month, day, 0, 0, 0, 0, zone), nil
	}
	text := plain(value.Text(val))
	err := errNoMatch
	for _, formats := range [...][]Format{d.Formats, standardFormats} {
		for _, format := range formats {
			t, failure := format.read(text, zone, now)
			if failure == nil && (t.Year() < 1 || t.Year() > 9999) {
				failure = errRange
			}
			if failure == nil {
				return t, nil
			}
			if errors.Is(err, errNoMatch) {
				err = failure
			}
		}
	}
	return time.Time{}, d.explain(err, text)
}

var (
	errNoMatch = errors.New("no format matches")
	errNoDay   = errors.New("there is no such day or time")
	errRange   = errors.New("it is outside the years 1 to 9999; if it counts milliseconds, use format: unix_ms")
)

func (d Dates) explain(err error, text string) error {
	switch {
	case !errors.Is(err, errNoMatch):
		return err
	case len(d.Formats) > 0:
		names := make([]string, len(d.Formats))
		for i, f := range d.Formats {
			names[i] = strconv.Quote(f.name)
		}
		return fmt.Errorf("it does not match format %s; add its layout to format, or pick the date with regex", strings.Join(names, " or "))
	case digitsAt(text, 0) == len(text):
		return errors.New("it is not ISO 8601 or RFC 822; for a timestamp add format: unix or unix_ms")
	}
	return errors.New(`it is not ISO 8601 or RFC 822; give its layout, as in format: "%d/%m/%Y", or format: relative`)
}

var (
	standardFormats = []Format{{read: readISO}, {read: readRFC822}}

	iso8601 = regexp.MustCompile(`^(\d{4})(?:-(\d\d)-(\d\d)|(\d\d)(\d\d))(?:[Tt ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?([Zz]|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	rfc822  = regexp.MustCompile(`^(?:[A-Za-z]{3,9},? ?)?(\d\d?)[ -]([A-Za-z]{3,9})[ -](\d{4}|\d\d)(?: (\d\d?):(\d\d)(?::(\d\d))?(?: ?(?:GMT|UTC)?([+-]\d\d:?\d\d)| ([A-Z]{1,5}))?(?: \(.*\))?)?$`)
)

func readISO(text string, zone *time.Location, _ time.Time) (time.Time, error) {
	m := iso8601.FindStringSubmatch(text)
	// Without a time, "-05" after a date is more likely some other numbering than a zone.
	if m == nil || m[6] == "" && m[10] != "" && m[10] != "Z" && !strings.Contains(m[10], ":") {
		return time.Time{}, errNoMatch
	}
	nanos := atoi((m[9] + "000000000")[:9])
	return wallTime(atoi(m[1]), atoi(m[2]+m[4]), atoi(m[3]+m[5]), m[6:9], nanos, m[10], zone)
}

func readRFC822(text string, zone *time.Location, _ time.Time) (time.Time, error) {
	m := rfc822.FindStringSubmatch(text)
	// Without a time, either end of "03 Jan 04" may be the year.
	if m == nil || len(m[3]) == 2 && m[4] == "" {
		return time.Time{}, errNoMatch
	}
	year := atoi(m[3])
	if len(m[3]) == 2 {
		year = 1950 + (year+50)%100
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(m[2])) {
			return wallTime(year, int(month), atoi(m[1]), m[4:7], 0, m[7]+m[8], zone)
		}
	}
	return time.Time{}, errNoMatch
}

// wallTime checks a date and its clock of hour, minute and second, and places them in the named zone, if any.
func wallTime(year, month, day int, clock []string, nanos int, named string, zone *time.Location) (time.Time, error) {
	hour, minute, second := atoi(clock[0]), atoi(clock[1]), atoi(clock[2])
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	endOfDay := hour == 24 && minute+second+nanos == 0
	if int(date.Month()) != month || date.Day() != day || hour > 23 && !endOfDay || minute > 59 || second > 60 {
		return time.Time{}, errNoDay
	}
	zone, err := namedZone(named, zone, year)
	if err != nil {
		return time.Time{}, err
	}
	return time.Date(year, time.Month(month), day, hour, minute, second, nanos, zone), nil
}

// zoneHours has the abbreviations of RFC 822, and others that have one meaning.
var zoneHours = map[string]int{
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}

// namedZone reads an offset or abbreviation. The field's own zone has the first
// claim on an abbreviation, so CST is China's for Asia/Shanghai.
func namedZone(name string, own *time.Location, year int) (*time.Location, error) {
	switch {
	case name == "":
		return own, nil
	case name == "Z", name == "z", name == "UT", name == "UTC", name == "GMT":
		return time.UTC, nil
	case name[0] == '+', name[0] == '-':
		digits := strings.ReplaceAll(name[1:], ":", "") + "0000"
		hours, minutes := atoi(digits[:2]), atoi(digits[2:4])
		if hours > 23 || minutes > 59 {
			return nil, errNoDay
		}
		return time.FixedZone("", atoi(name[:1]+"60")*(hours*60+minutes)), nil
	}
	for _, month := range []time.Month{time.January, time.July} {
		if abbreviation, offset := time.Date(year, month, 1, 0, 0, 0, 0, own).Zone(); abbreviation == name {
			return time.FixedZone(name, offset), nil
		}
	}
	if hours, ok := zoneHours[name]; ok {
		return time.FixedZone(name, hours*3600), nil
	}
	return nil, fmt.Errorf("%s may be any of several zones; set zone to the one that the page means", name)
}

// atoi reads digits that a pattern has vouched for; none are 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
